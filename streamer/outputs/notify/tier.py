"""One `[[notify]]` table: people who hear of an alert once it has waited for long enough."""

import copy
import hashlib
import threading
import time
from collections.abc import Callable

from streamer.events import Alert, encode
from streamer.outputs.notify.case import Case
from streamer.outputs.notify.escalation_notes import Notes
from streamer.outputs.notify.service import Service
from streamer.outputs.notify.wording import Wording
from streamer.outputs.output import Output
from streamer.settings import Settings
from streamer.settings.hours import is_within
from streamer.settings.output_tables import NotifySettings

_FAULTS_A_MESSAGE = 8  # so that one dead switch does not send a message for each room


def labelled(settings: Settings) -> dict[str, NotifySettings]:
    """The tables by what they are called in messages, which may show nothing of their URLs."""
    return {
        f"notify {number}" + (f" ({table.name})" if table.name else ""): table
        for number, table in enumerate(settings.notify, 1)
    }


class Tier(Output):
    """Any thread may hand it alerts. Its own sends the messages."""

    def __init__(self, label: str, table: NotifySettings, settings: Settings, notes: Notes) -> None:
        super().__init__(label)
        self._table, self._timezone, self._notes = table, settings.timezone, notes
        self._service, self._wording = Service(table.url, label), Wording(settings)
        self.on_escalation: Callable[[str], None] = lambda alert_id: None
        # Not its place in the file, or a new table would pass for one that has been told.
        identity = encode((table.url, table.after_s, table.only, table.hours))
        self.key = hashlib.sha256(identity).hexdigest()[:12]
        self._lock = threading.RLock()
        self._escalated: list[str] = []
        self._cases = {case.alert.id: case for case in notes.recall_all(f"case {self.key} ", Case)}
        for case in self._cases.values():  # the time while nothing ran counts too
            case.waited_s = max(case.waited_s, time.time() - case.alert.raised_at.timestamp())

    @property
    def behind(self) -> int:
        on_duty = self._is_on_duty()
        return sum(case.has_news(self._table, on_duty) for case in self.cases())

    def cases(self) -> list[Case]:
        with self._lock:
            return list(self._cases.values())

    def take(self, alert: Alert, place: str, waited_s: float, origin: str) -> None:
        if self._table.only == ("faults" if alert.is_call else "calls"):
            return
        with self._lock:
            case = self._cases.get(alert.id)
            if case is None and alert.is_open:
                case = self._cases[alert.id] = Case(self.key, origin, place, alert, waited_s)
            elif case is None or case.alert == alert:
                return
            self._ripen(case)  # it may have fallen due while a request hung
            case.update(alert)
            self._ripen(case)
            self._store(case)
        self.wake()

    def drop(self, alert_id: str) -> None:
        with self._lock:
            self._cases.pop(alert_id, None)
            self._notes.note(f"case {self.key} {alert_id}", None)

    def work(self) -> None:
        while cases := self._next_news():
            told = [copy.copy(case) for case in cases]  # they may change meanwhile
            try:
                self._service.send(self._wording.compose(told))
            except Exception:
                for case in cases:
                    case.failures += 1
                raise
            with self._lock:
                for case, then in zip(cases, told, strict=True):
                    case.mark_told(then.alert.state)
                    if case.alert.id in self._cases:
                        self._store(case)

    def _next_news(self) -> list[Case]:
        """Open calls go first, and a message that keeps failing holds back no other."""
        news, on_duty = [], self._is_on_duty()
        with self._lock:
            for case in self.cases():
                self._ripen(case)
                if case.has_news(self._table, on_duty):
                    news.append(case)
                elif not case.alert.is_open:
                    self.drop(case.alert.id)
            escalated, self._escalated = self._escalated, []
        for alert_id in escalated:
            self.on_escalation(alert_id)
        news.sort(key=lambda case: (case.failures, not case.alert.is_open, not case.alert.is_call))
        if not news or news[0].alert.is_call:
            return news[:1]
        kind = news[0].alert.reason, news[0].alert.state
        return [c for c in news if (c.alert.reason, c.alert.state) == kind][:_FAULTS_A_MESSAGE]

    def _ripen(self, case: Case) -> None:
        case.count_time()
        unanswered = case.alert.state == "raised" and not case.alert.by
        overdue = unanswered and case.waited_s >= self._table.after_s
        if overdue and not case.due and self._is_on_duty():
            case.due = True
            self._store(case)
            if self._table.after_s:
                self._escalated.append(case.alert.id)

    def _is_on_duty(self) -> bool:
        return is_within(self._table.hours, self._timezone)

    def _store(self, case: Case) -> None:
        self._notes.note(f"case {self.key} {case.alert.id}", case, source=case.alert.source)
