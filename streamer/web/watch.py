"""What is known of one node right now, and how fresh that is."""

import math
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from streamer.events import Alert, Event, Status, Utterance
from streamer.messages.notices import Gap
from streamer.messages.protocol import NodeState

QUIET_S = 5.0  # each room reports every second
PATCHY_S = 10.0
ASK_OUTCOME = timedelta(minutes=20)  # for so long after a call was answered


@dataclass
class RoomWatch:
    status: Status
    heard_at: float
    utterance_seq: int = 0  # of the latest, a television's too
    spoke: Utterance | None = None  # the latest by someone in the room
    spoke_known: bool = False
    lost_at: float = -math.inf  # when its count of lost samples last rose

    @property
    def is_quiet(self) -> bool:
        return time.monotonic() - self.heard_at > QUIET_S

    @property
    def is_patchy(self) -> bool:
        return time.monotonic() - self.lost_at < PATCHY_S

    @property
    def now(self) -> datetime:
        """By the node's clock, which may differ from this machine's."""
        return self.status.time + timedelta(seconds=time.monotonic() - self.heard_at)


class NodeWatch:
    """Freshness is worked out when asked, so no failure can leave a room looking alive."""

    def __init__(self, name: str, display_names: dict[str, str]) -> None:
        self.name = name
        self.display_names = display_names  # by source, of every room that it should be hearing
        self.rooms: dict[str, RoomWatch] = {}
        self.alerts: dict[str, Alert] = {}  # open ones, by id
        self.alerts_known = False  # or only those raised since the node was last heard
        self.may_control = True
        self.epoch = 0  # moves on whenever what was read from the node may no longer hold
        self.changes = 0  # counts alerts and changes of status
        self._heard_at: float | None = None
        self._run: tuple[str, str | None] | None = None
        self._erasures = 0
        self._answered: dict[str, Alert] = {}  # calls, by id
        self._unconfirmed: dict[str, Alert] = {}  # events newer than the node's last answer, by id

    @property
    def is_quiet(self) -> bool:
        return self._heard_at is None or time.monotonic() - self._heard_at > QUIET_S

    @property
    def now(self) -> datetime:
        return next((room.now for room in self.rooms.values()), None) or datetime.now(UTC)

    @property
    def awaiting_outcome(self) -> list[Alert]:
        """Calls that were answered lately, of which nobody has said what was found."""
        since = self.now - ASK_OUTCOME
        self._answered = {key: call for key, call in self._answered.items() if call.time > since}
        return list(self._answered.values())

    def display_name(self, source: str) -> str:
        """That of the node, for an alert that concerns no one room."""
        return self.display_names.get(source, source) or self.name

    def take(self, event: Event | Gap) -> None:
        if isinstance(event, Gap):  # which may have held an alert
            self._doubt()
            return
        if self.is_quiet:
            self._doubt()
        self.name, self._heard_at = event.node, time.monotonic()
        if isinstance(event, Alert):
            self._unconfirmed[event.id] = event
            self._take_alert(event)
        elif isinstance(event, Status):
            self._take_status(event, self._heard_at)
        elif room := self.rooms.get(event.source):
            room.utterance_seq = event.seq
            if event.origin != "loudspeaker":
                room.spoke, room.spoke_known = event, True

    def take_state(self, state: NodeState) -> None:
        """Events may have overtaken the answer, and then they stand."""
        self.alerts = {alert.id: alert for alert in state.alerts}
        newer = [alert for alert in self._unconfirmed.values() if alert.seq > state.last_seq]
        self._unconfirmed = {alert.id: alert for alert in newer}
        for alert in newer:
            self._take_alert(alert)
        self.display_names = {s.source: s.display_name or s.source for s in state.sources}
        self.rooms = {name: room for name, room in self.rooms.items() if name in self.display_names}
        self.alerts_known, self.may_control = True, state.may_control

    def _take_status(self, status: Status, heard_at: float) -> None:
        self.changes += status.seq is not None
        if status.log_id:
            if (run := (status.log_id, status.run_id)) != self._run:
                self._doubt()
            elif status.erasures != self._erasures:
                self._forget()
            self._run, self._erasures = run, status.erasures
        self.display_names[status.source] = status.display_name or status.source
        room = self.rooms.setdefault(status.source, RoomWatch(status, heard_at))
        if status.lost_samples > room.status.lost_samples:
            room.lost_at = heard_at
        room.status, room.heard_at = status, heard_at

    def _take_alert(self, alert: Alert) -> None:
        self.changes += 1
        self.alerts.pop(alert.id, None)
        self._answered.pop(alert.id, None)
        if alert.is_open:
            self.alerts[alert.id] = alert
        elif alert.is_call and alert.state == "acknowledged" and not alert.outcome:
            self._answered[alert.id] = alert

    def _doubt(self) -> None:
        """Anything may have happened meanwhile, and `seq` may have started again."""
        self.alerts_known, self._unconfirmed = False, {}
        self._forget()

    def _forget(self) -> None:
        self.epoch += 1
        self._answered = {}
        for room in self.rooms.values():
            room.spoke, room.spoke_known = None, False
