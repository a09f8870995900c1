"""The life of an alert: raised, repeated, acknowledged, cleared."""

import os
import time
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from streamer.events import Alert, Reason, utc
from streamer.log.journal import Journal


class Alerts:
    """At most one is open for each source and reason. Open ones are kept across restarts."""

    def __init__(self, journal: Journal, repeat_s: float, emit: Callable[[Alert], Alert]) -> None:
        self._journal, self._repeat_s, self._emit = journal, repeat_s, emit
        self._open = {(a.source, a.reason): a for a in journal.recall_all("alert ", Alert)}
        # Whoever was told before a restart may have been told in vain, so it is said again soon.
        self._due = dict.fromkeys(self._open, time.monotonic() + min(repeat_s, 2))

    def open(self) -> list[Alert]:
        return list(self._open.values())

    def is_open(self, source: str, reason: Reason) -> bool:
        return (source, reason) in self._open

    def sound(self, source: str, reason: Reason, **facts: Any) -> None:
        """Raise an alert, or join the one that is open."""
        if alert := self._open.get((source, reason)):
            self._tell(alert, state="raised", repeat=alert.repeat + 1, **facts)
        else:
            now = utc(time.time())
            new = {"id": os.urandom(6).hex(), "raised_at": now, "repeat": 0, **facts}
            self._tell(
                Alert(node="", seq=0, time=now, source=source, reason=reason, state="raised", **new)
            )

    def track(self, source: str, reason: Reason, holds: bool, detail: str | None = None) -> None:
        """Keep an alert open for as long as a fault holds."""
        alert = self._open.get((source, reason))
        if holds and not alert:
            self.sound(source, reason, detail=detail)
        elif alert and not holds:
            self._tell(alert, state="cleared")

    def acknowledge(self, alert: Alert, by: str) -> Alert:
        return self._tell(alert, state="acknowledged", by=by) if alert.state == "raised" else alert

    def repeat_due(self) -> None:
        for key, alert in list(self._open.items()):
            if alert.state == "raised" and time.monotonic() >= self._due[key]:
                self.sound(*key)

    def _tell(self, alert: Alert, **changes: Any) -> Alert:
        alert = self._emit(replace(alert, time=utc(time.time()), **changes))
        key = alert.source, alert.reason
        if alert.is_open:
            self._open[key], self._due[key] = alert, time.monotonic() + self._repeat_s
        else:
            del self._open[key], self._due[key]
        kept = alert if alert.is_open else None
        self._journal.note(f"alert {alert.id}", kept, source=alert.source)
        return alert
