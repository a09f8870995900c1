"""Turns what happens in the rooms into numbered events. No threads and no sockets."""

import time
from typing import Any, TypeVar

from msgspec.structs import replace

from streamer.errors import StreamerError
from streamer.events import NODE_ITSELF, Alert, Event, State, Status, Utterance, utc
from streamer.log.journal import Journal
from streamer.messages.protocol import NodeState
from streamer.monitor.alerts import Alerts
from streamer.monitor.pauses import Pauses
from streamer.monitor.source_state import SourceState
from streamer.names import suggest
from streamer.settings import Settings

Numbered = TypeVar("Numbered", Utterance, Status, Alert)

_FORGIVENESS = 0.25  # of deafness a second, so that an input which keeps dropping out alerts too


class Sequencer:
    def __init__(self, settings: Settings, journal: Journal, control_port: int | None) -> None:
        self.rooms = {source.name: SourceState(source) for source in settings.sources}
        self.new_events: list[Event] = []
        self._settings, self._journal, self._control_port = settings, journal, control_port
        self._seq = journal.last_seq
        self._states: dict[str, State] = {}
        self._deaf_s = dict.fromkeys(self.rooms, 0.0)
        self._ticked = time.monotonic()
        self._pauses = Pauses(journal, self.rooms)
        self._alerts = Alerts(journal, settings.alerts.repeat_s, self._emit)
        for alert in self._alerts.open():
            if alert.reason in ("input_lost", "silent") and alert.source not in self.rooms:
                self._alerts.track(alert.source, alert.reason, False)

    def hear(self, utterance: Utterance, alarming: bool) -> None:
        utterance = self._emit(utterance)
        if alarming:
            self._alerts.sound(utterance.source, "fear", utterance_seq=utterance.seq)

    def change(self, source: str, state: State) -> None:
        if state != self._states.get(source):
            self._states[source] = state
            self._emit(self._status(source))
            self._check_input(source)

    def acknowledge(self, target: str, by: str) -> list[Alert]:
        alerts = [alert for alert in self._alerts.open() if target in (alert.id, alert.source)]
        if not alerts and target not in self.rooms:
            raise StreamerError(
                f'"{target}" is neither an open alert nor a source. '
                "It may have been acknowledged already."
            )
        return [self._alerts.acknowledge(alert, by) for alert in alerts]

    def pause(self, source: str, seconds: float | None) -> None:
        self._pauses.begin(self._known(source), seconds)
        if self._states.get(source) == "paused":
            self._emit(self._status(source))  # its end has changed

    def resume(self, source: str) -> None:
        self._pauses.end(self._known(source))

    def tick(self) -> None:
        """Do what time has made due."""
        elapsed, self._ticked = time.monotonic() - self._ticked, time.monotonic()
        self._pauses.end_due()
        for source, room in self.rooms.items():
            change = elapsed if room.deaf and not room.paused else -_FORGIVENESS * elapsed
            self._deaf_s[source] = max(0, self._deaf_s[source] + change)
            self._check_input(source)
        fault, damaged = self._journal.fault, self._journal.damaged
        self._alerts.track(NODE_ITSELF, "disk_full", fault is not None, fault)
        if damaged:
            self._journal.damaged = None
            self._alerts.sound(NODE_ITSELF, "log_damaged", detail=f"it is kept as {damaged.name}")
        self._alerts.repeat_due()

    def stop(self) -> None:
        for source in self.rooms:
            self.change(source, "stopped")
        self._pauses.save()

    def snapshot(self) -> NodeState:
        periodic = {
            "last_seq": self._seq,
            "log_id": self._journal.log_id,
            "control_port": self._control_port,
        }
        statuses = [self._status(name, **periodic) for name in self.rooms if name in self._states]
        return NodeState(self._settings.node, self._seq, statuses, self._alerts.open())

    def _check_input(self, source: str) -> None:
        """An alert from before a restart stands until there is proof that the fault is over."""
        room, alerts = self.rooms[source], self._alerts
        overdue = self._deaf_s[source] >= self._settings.alerts.input_lost_s
        if room.receiving and alerts.is_open(source, "input_lost"):
            self._deaf_s[source] = 0
            alerts.track(source, "input_lost", False)
        elif overdue and room.deaf and self._states.get(source) == "input_lost":
            alerts.track(source, "input_lost", True, room.problem)
        if room.zeros_s >= 60 * room.settings.silent_alert_minutes:
            alerts.track(source, "silent", True, "the microphone gives nothing but zeros.")
        elif room.has_sounded:
            alerts.track(source, "silent", False)

    def _status(self, source: str, **periodic: Any) -> Status:
        room, state = self.rooms[source], self._states[source]
        return Status(
            node=self._settings.node,
            source=source,
            time=utc(time.time()),
            state=state,
            level_db=room.peak_db if state in ("listening", "silent") else None,
            lag_s=round(room.lag_s + room.stuck_s, 2),
            lost_samples=room.lost_samples,
            paused_until=self._pauses.until(source) if state == "paused" else None,
            detail=room.problem if state == "input_lost" else None,
            **periodic,
        )

    def _known(self, source: str) -> str:
        if source not in self.rooms:
            raise StreamerError(f'no source is named "{source}". {suggest(source, self.rooms)}')
        return source

    def _emit(self, event: Numbered) -> Numbered:
        self._seq += 1
        event = replace(event, node=self._settings.node, seq=self._seq)
        self.new_events.append(event)
        return event
