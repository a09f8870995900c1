"""Finds the alerts that staff mean, open or long closed, and records their answer."""

import logging
from collections import deque
from concurrent.futures import Future
from functools import partial

from streamer.errors import StreamerError
from streamer.events import Alert, Event, decode_known, encode
from streamer.log.reader import LogReader
from streamer.messages.protocol import History, check_finding
from streamer.monitor.alerts import Alerts
from streamer.monitor.source_state import Lesson, SourceState
from streamer.names import suggest

logger = logging.getLogger(__name__)


class Answers:
    def __init__(
        self,
        alerts: Alerts,
        rooms: dict[str, SourceState],
        reader: LogReader,
        new_events: list[Event],
    ) -> None:
        """`new_events` are those numbered and not yet in the log."""
        self.calls_of_this_run: deque[str] = deque(maxlen=10_000)  # `at_s` restarts with the node
        self._alerts, self._rooms = alerts, rooms
        self._reader, self._new_events = reader, new_events

    def acknowledge(
        self, target: str, by: str, outcome: str | None = None, note: str | None = None
    ) -> list[Alert]:
        alerts = [alert for alert in self._alerts.open() if alert.source == target]
        if not alerts and target not in self._rooms:
            return [self.record_outcome(target, by, outcome, note)]
        # What was found in a room is about its open calls, or else about its last.
        found = [alert for alert in alerts if alert.is_call]
        if not found and (outcome or (note and not alerts)):
            found = [self._last_call(target)]
        found = found or alerts
        answered = [self._answer(alert, by, outcome, note) for alert in found]
        return answered + [self._answer(alert, by) for alert in alerts if alert not in found]

    def record_outcome(
        self, alert_id: str, by: str, outcome: str | None = None, note: str | None = None
    ) -> Alert:
        return self._answer(self._find(alert_id), by, outcome, note)

    def _answer(
        self, alert: Alert, by: str, outcome: str | None = None, note: str | None = None
    ) -> Alert:
        check_finding(outcome, note)
        if outcome == "television" != alert.outcome and alert.id in self.calls_of_this_run:
            lesson = Lesson(at_s=alert.at_s)
            lesson.learnt.add_done_callback(partial(_log_if_unlearnt, alert.source))
            self._rooms[alert.source].lessons.put(lesson)
        return self._alerts.answer(alert, by, outcome, note)

    def _find(self, alert_id: str) -> Alert:
        still_open = (alert for alert in self._alerts.open() if alert.id == alert_id)
        if alert := next(still_open, None) or self._latest(None, id=alert_id):
            return alert
        raise StreamerError(
            f'"{alert_id}" is neither an alert nor a source. {suggest(alert_id, self._rooms)}'
        )

    def _last_call(self, source: str) -> Alert:
        if raised := self._latest(source, category="call", state="raised"):
            return self._find(raised.id)
        raise StreamerError(f'"{source}" has had no call to say that of.')

    def _latest(self, source: str | None, **fields: str) -> Alert | None:
        """The last alert event with these fields, which must be neighbours in its JSON."""
        text = encode(fields)[1:-1]
        alerts = (event for event in reversed(self._new_events) if isinstance(event, Alert))
        for alert in alerts:
            if source in (None, alert.source) and text in encode(alert):
                return alert
        stored = decode_known(self._reader.bodies(History("alert", source, limit=1), text))
        return next((event for event in stored if isinstance(event, Alert)), None)


def _log_if_unlearnt(source: str, learnt: Future[bool]) -> None:
    """An answer never waits for a listener, and stands whether or not the room learns from it."""
    if not learnt.result():
        logger.warning("%s: too little of that call was heard to learn the television.", source)
