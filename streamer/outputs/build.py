"""Makes the outputs that a node's settings ask for."""

from streamer.log.journal import Journal
from streamer.monitor.loop import Monitor
from streamer.outputs.follower import Follower, forget_place
from streamer.outputs.summaries import Summaries
from streamer.settings import Settings


def build_outputs(settings: Settings, journal: Journal, monitor: Monitor) -> list[Follower]:
    """Checked, and not yet started. Each is imported only if it is wanted."""
    summaries = Summaries(settings, journal)
    monitor.on_status.append(summaries.add_periodic)
    outputs: list[Follower] = []
    for name in ("webhook", "mqtt"):
        if not getattr(settings, name):  # if it is switched on again, the past is no news
            forget_place(name, journal)
    if settings.webhook:
        from streamer.outputs.webhook import Webhook

        outputs.append(Webhook(settings.webhook, journal))
    if settings.mqtt:
        from streamer.outputs.mqtt import Mqtt

        outputs.append(Mqtt(settings.mqtt, settings.node, journal, monitor))
    if settings.metrics:
        from streamer.outputs.metrics import Metrics

        outputs.append(Metrics(settings.metrics, journal, monitor, list(outputs)))
    return [summaries, *outputs]
