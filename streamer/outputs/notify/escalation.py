"""All the tiers of one settings file."""

from datetime import datetime

from streamer.events import Alert
from streamer.outputs.notify.case import Case
from streamer.outputs.notify.escalation_notes import Notes
from streamer.outputs.notify.tier import Tier, labelled
from streamer.settings import Settings


class Escalation:
    """Its owner starts and stops the `tiers`, and hands it every alert event."""

    def __init__(self, settings: Settings, notes: Notes) -> None:
        self.tiers = [Tier(*item, settings, notes) for item in labelled(settings).items()]
        keys = {tier.key for tier in self.tiers}
        for case in notes.recall_all("case ", Case):
            if case.tier not in keys:
                notes.note(f"case {case.tier} {case.alert.id}", None)

    def take(self, alert: Alert, display_name: str | None, now: datetime, origin: str = "") -> None:
        """`now` is by the clock of the alert's node."""
        place = display_name or alert.source or alert.node
        waited_s = max(0, (now - alert.raised_at).total_seconds())
        for tier in self.tiers:
            tier.take(alert, place, waited_s, origin)

    def cases(self) -> list[Case]:
        return [case for tier in self.tiers for case in tier.cases()]

    def open_alerts(self, origin: str = "") -> dict[str, Alert]:
        """By id, those that the tiers believe to be open."""
        alerts = (case.alert for case in self.cases() if case.origin == origin)
        return {alert.id: alert for alert in alerts if alert.is_open}

    def drop(self, *alert_ids: str) -> None:
        """Forget these without a word."""
        for tier in self.tiers:
            for alert_id in alert_ids:
                tier.drop(alert_id)

    def erase(self, source: str) -> None:
        self.drop(*(case.alert.id for case in self.cases() if case.alert.source == source))
