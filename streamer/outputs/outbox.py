"""The alert events that an output has yet to deliver."""

import threading

from streamer.events import Alert
from streamer.log.journal import Journal

FULL_EVENTS = 1000


class Outbox:
    """Kept in the journal's notes, which outlive a full disk, a damaged log and retention.

    Only a reminder is ever dropped, once a later event of its alert says as much.
    """

    def __init__(self, name: str, journal: Journal) -> None:
        self._prefix, self._journal = f"outbox {name} ", journal
        self._lock = threading.RLock()
        self._alerts = {alert.seq: alert for alert in journal.recall_all(self._prefix, Alert)}
        self._reminders = {a.id: a for a in self._alerts.values() if a.cause == "reminder"}

    @property
    def is_full(self) -> bool:
        """Notes are copied whole at each change, so in a long outage the rest stay in the log."""
        return len(self._alerts) >= FULL_EVENTS

    def waiting(self) -> list[Alert]:
        """Oldest first."""
        with self._lock:
            return [self._alerts[seq] for seq in sorted(self._alerts)]

    def add(self, alert: Alert) -> None:
        with self._lock:
            if stale := self._reminders.get(alert.id):
                self.remove(stale)
            if alert.cause == "reminder":
                self._reminders[alert.id] = alert
            self._alerts[alert.seq] = alert
            self._journal.note(f"{self._prefix}{alert.seq}", alert, source=alert.source)

    def remove(self, alert: Alert) -> None:
        with self._lock:
            if self._alerts.pop(alert.seq, None):
                self._journal.note(f"{self._prefix}{alert.seq}", None)
            if self._reminders.get(alert.id) == alert:
                del self._reminders[alert.id]

    def erase(self, source: str | None = None) -> None:
        """Drop one source's events, or all."""
        for alert in self.waiting():
            if source in (None, alert.source):
                self.remove(alert)
