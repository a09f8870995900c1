"""Escalation from a dashboard, over nodes elsewhere. Only that can tell of a node's death."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Self

from msgspec.structs import replace

from streamer.client import Client
from streamer.errors import StreamerError
from streamer.events import NODE_ITSELF, Alert, Status, new_alert, utc
from streamer.net.endpoints import distinct_endpoints
from streamer.outputs.notify.escalation import Escalation
from streamer.outputs.notify.escalation_notes import FileNotes
from streamer.outputs.output import Output
from streamer.settings import Settings
from streamer.subscriber import subscribe

LOST_S = 30.0  # a node that restarts is back sooner
CHECK_EVERY_S = 10.0
_ROUND_S = 0.25


class RemoteEscalation:
    def __init__(self, settings: Settings, endpoints: Sequence[str]) -> None:
        notes = FileNotes(settings.data_dir / "escalation.json")
        escalation = Escalation(settings, notes)
        distinct = distinct_endpoints(endpoints)
        self._threads: list[Output] = [*escalation.tiers]
        if escalation.tiers:
            self._threads += (_Relay(each, settings, escalation, notes) for each in distinct)
        escalation.drop(*(c.alert.id for c in escalation.cases() if c.origin not in distinct))

    @property
    def trouble(self) -> str | None:
        """A sentence for each tier that cannot be reached."""
        return " ".join(filter(None, (thread.trouble for thread in self._threads))) or None

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        for thread in self._threads:
            thread.stop()
        deadline = time.monotonic() + 1
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))


class _Relay(Output):
    """Hands one node's alerts to the tiers, and makes one of its silence."""

    def __init__(
        self, endpoint: str, settings: Settings, escalation: Escalation, notes: FileNotes
    ) -> None:
        super().__init__(f"escalation for {endpoint}")
        self._endpoint, self._escalation, self._notes = endpoint, escalation, notes
        # A node that runs from this very file tells the tiers itself.
        self._own_node = settings.node if settings.sources else None
        self._events = subscribe(endpoint, data_dir=settings.data_dir, notices=False)
        self._client = Client(endpoint, data_dir=settings.data_dir, timeout_s=2)
        self._node = next(iter(notes.recall_all(f"node {endpoint} ", str)), endpoint)
        self._display_names: dict[str, str | None] = {NODE_ITSELF: None}
        self._clock_ahead = timedelta()
        self._heard_at = self._check_due = time.monotonic()
        believed = escalation.open_alerts(endpoint).values()
        self._loss = next((alert for alert in believed if alert.reason == "node_lost"), None)

    def work(self) -> None:
        event = self._events.receive(_ROUND_S)
        if isinstance(event, Alert):
            if event.source not in self._display_names:  # it has come before the first status
                with suppress(StreamerError):
                    self._learn(*self._client.state().sources)
            self._take(event)
        elif isinstance(event, Status) and event.seq is None:
            self._hear(event)
        elif event is None and not self._loss and time.monotonic() - self._heard_at >= LOST_S:
            self._report(new_alert(self._node, "node_lost"))

    def rest(self) -> None:
        """`work` has waited."""

    def finish(self) -> None:
        self._events.close()

    def _hear(self, status: Status) -> None:
        self._heard_at, self._node = time.monotonic(), status.node
        self._notes.note(f"node {self._endpoint} ", status.node)
        self._learn(status)
        if self._loss:
            self._report(replace(self._loss, state="cleared", cause=None, time=utc(time.time())))
        if time.monotonic() >= self._check_due:
            self._check_due = time.monotonic() + CHECK_EVERY_S
            with suppress(StreamerError):  # its reminders bring the open alerts too
                self._reconcile()

    def _learn(self, *statuses: Status) -> None:
        for status in statuses:
            self._display_names[status.source] = status.display_name
            self._clock_ahead = status.time - utc(time.time())

    def _report(self, loss: Alert) -> None:
        self._loss = loss if loss.is_open else None
        self._escalation.take(loss, None, loss.time, self._endpoint)

    def _reconcile(self) -> None:
        """Learn what was raised, answered or erased while this dashboard was not listening."""
        state = self._client.state()
        self._learn(*state.sources)
        for alert in state.alerts:
            self._take(alert)
        believed = self._escalation.open_alerts(self._endpoint)
        for ended in believed.keys() - {alert.id for alert in state.alerts}:
            history = self._client.history("alert", believed[ended].source, limit=1000)
            last = next((e for e in history if isinstance(e, Alert) and e.id == ended), None)
            if last and not last.is_open:
                self._take(last)
            else:
                self._escalation.drop(ended)

    def _take(self, alert: Alert) -> None:
        if alert.node != self._own_node:
            now = utc(time.time()) + self._clock_ahead
            name = self._display_names.get(alert.source)
            self._escalation.take(alert, name, now, self._endpoint)
