"""Makes the outputs that a node's settings ask for."""

from streamer.events import NODE_ITSELF
from streamer.log.journal import Journal
from streamer.monitor.loop import Monitor
from streamer.outputs.follower import forget_place
from streamer.outputs.health import Health
from streamer.outputs.notify.local import build_tiers
from streamer.outputs.outbox import Outbox
from streamer.outputs.output import Output
from streamer.outputs.summaries import Summaries
from streamer.settings import Settings


def build_outputs(settings: Settings, journal: Journal, monitor: Monitor) -> list[Output]:
    """Checked, and not yet started. Their libraries are imported only if they are wanted."""
    summaries = Summaries(settings, journal)
    monitor.on_status.append(summaries.add_periodic)
    monitor.on_erase.append(summaries.forget)
    outputs: list[Output] = [*build_tiers(settings, journal, monitor)]
    for name in ("webhook", "mqtt"):
        if not getattr(settings, name):  # if it is switched on again, the past is no news
            forget_place(name, journal)
            Outbox(name, journal).erase()
    if settings.webhook:
        from streamer.outputs.webhook import Webhook

        outputs.append(Webhook(settings.webhook, journal, monitor))
    if settings.mqtt:
        from streamer.outputs.mqtt.event_publisher import Mqtt

        outputs.append(Mqtt(settings.mqtt, settings, journal, monitor))
    else:
        monitor.track_fault(NODE_ITSELF, "node_clash", False)  # only a broker shows one
    watchers: list[Output] = [Health(outputs, monitor)]
    if settings.metrics:
        from streamer.outputs.metrics import Metrics

        watchers.append(Metrics(settings.metrics, journal, monitor, outputs))
    return [summaries, *outputs, *watchers]
