"""The life of an alert: raised, raised again, acknowledged, cleared, and what was found."""

import time
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from streamer.events import Alert, Cause, new_alert, utc
from streamer.log.journal import Journal
from streamer.messages.reasons import reason_of
from streamer.settings import Settings

_AFTER_RESTART_S = 2


class Alerts:
    """At most one is open for each source, reason and part. Open ones outlive a restart."""

    def __init__(
        self, settings: Settings, journal: Journal, emit: Callable[[Alert], Alert]
    ) -> None:
        self._journal, self._emit = journal, emit
        self._node, self._repeat_s = settings.node, settings.alerts.repeat_s
        self._places = {source.name: source.display_name for source in settings.sources}
        kept = sorted(journal.recall_all("alert ", Alert), key=lambda alert: alert.seq)
        self._open = {_key(alert): alert for alert in kept}
        self._due = {key: self._due_after_restart(alert) for key, alert in self._open.items()}

    def open(self) -> list[Alert]:
        return list(self._open.values())

    def is_open(self, source: str, reason: str) -> bool:
        return (source, reason, None) in self._open

    def raise_or_join(
        self, source: str, reason: str, part: str | None = None, **facts: Any
    ) -> Alert:
        if alert := self._open.get((source, reason, part)):
            return self._raise_again(alert, "more", **facts)
        place = self._places.get(source) or source or self._node
        summary = reason_of(reason).summary.format(place=place)
        alert = new_alert(self._node, reason, source, part=part, summary=summary)
        return self._publish(alert, cause="new", **facts)

    def track(
        self,
        source: str,
        reason: str,
        holds: bool,
        detail: str | None = None,
        part: str | None = None,
    ) -> None:
        """Keep an alert open for as long as a fault holds."""
        alert = self._open.get((source, reason, part))
        if holds and not alert:
            self.raise_or_join(source, reason, part, detail=detail)
        elif alert and not holds:
            self.clear(alert)

    def clear(self, alert: Alert) -> Alert:
        return self._publish(alert, state="cleared")

    def clear_all(self, source: str) -> None:
        for alert in self.open():
            if alert.source == source:
                self.clear(alert)

    def escalate(self, alert_id: str) -> None:
        for alert in self.open():
            if alert.id == alert_id and alert.state == "raised":
                self._raise_again(alert, "escalated")

    def answer(self, alert: Alert, by: str, outcome: str | None, note: str | None) -> Alert:
        """Acknowledge it unless someone has, and record what was found if that is news."""
        found = {"outcome": outcome or alert.outcome, "note": alert.note if note is None else note}
        found = {name: new or None for name, new in found.items()}
        news = {name: new for name, new in found.items() if new != getattr(alert, name)}
        changes: dict[str, Any] = news | {"noted_by": by} if news else {}
        if alert.state != "raised":
            return self._publish(alert, **changes) if changes else alert
        now = utc(time.time())
        alert = self._publish(alert, state="acknowledged", by=by, answered_at=now, **changes)
        if not alert.is_call and not alert.is_open:  # readers expect every fault to clear
            self.clear(alert)
        return alert

    def remind_due(self) -> None:
        for key, alert in list(self._open.items()):
            if time.monotonic() >= self._due[key]:
                self._raise_again(alert, "reminder")

    def _interval_s(self, alert: Alert) -> float:
        """A fault that someone knows of is brought up far less often."""
        return (alert.by and alert.policy.reminder_s) or self._repeat_s

    def _due_after_restart(self, alert: Alert) -> float:
        """Whoever was told before a restart may have been told in vain, so that is said soon."""
        age_s = max(0, time.time() - alert.time.timestamp())
        left_s = self._interval_s(alert) - age_s if alert.by else 0
        return time.monotonic() + max(left_s, min(self._repeat_s, _AFTER_RESTART_S))

    def _raise_again(self, alert: Alert, cause: Cause, **facts: Any) -> Alert:
        return self._publish(alert, state="raised", cause=cause, repeat=alert.repeat + 1, **facts)

    def _publish(self, alert: Alert, cause: Cause | None = None, **changes: Any) -> Alert:
        alert = self._emit(replace(alert, time=utc(time.time()), cause=cause, **changes))
        key = _key(alert)
        if alert.is_open:
            self._open[key], self._due[key] = alert, time.monotonic() + self._interval_s(alert)
        elif key in self._open and self._open[key].id == alert.id:
            del self._open[key], self._due[key]
        kept = alert if alert.is_open else None
        self._journal.note(f"alert {alert.id}", kept, source=alert.source)
        return alert


def _key(alert: Alert) -> tuple[str, str, str | None]:
    return alert.source, alert.reason, alert.part
