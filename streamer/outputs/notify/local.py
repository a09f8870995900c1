"""Escalation on a node, over its own alerts."""

import time

from streamer.events import Alert, utc
from streamer.log.journal import Journal
from streamer.monitor.loop import Monitor
from streamer.outputs.notify.escalation import Escalation
from streamer.outputs.notify.tier import Tier
from streamer.settings import Settings


def build_tiers(settings: Settings, journal: Journal, monitor: Monitor) -> list[Tier]:
    escalation = Escalation(settings, journal)
    display_names = {source.name: source.display_name for source in settings.sources}

    def take(alert: Alert) -> None:
        escalation.take(alert, display_names.get(alert.source), utc(time.time()))

    for alert in monitor.state.alerts:  # a tier that is new hears of these too
        take(alert)
    escalation.drop(*escalation.open_alerts().keys() - {a.id for a in monitor.state.alerts})
    monitor.on_alert.append(take)
    monitor.on_erase.append(escalation.erase)
    for tier in escalation.tiers:
        tier.on_escalation = monitor.escalate
    return escalation.tiers
