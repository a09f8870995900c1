"""What is known of one node right now, and how fresh that is."""

import math
import time
from dataclasses import dataclass
from datetime import datetime, timedelta

from streamer.events import Alert, Event, Status, Utterance
from streamer.messages.notices import Gap
from streamer.messages.protocol import NodeState

QUIET_S = 5.0  # each room reports every second
PATCHY_S = 10.0


@dataclass
class Room:
    status: Status
    heard_at: float
    spoke: Utterance | None = None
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


class Watch:
    """Freshness is worked out when asked, so no failure can leave a room looking alive."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rooms: dict[str, Room] = {}
        self.alerts: dict[str, Alert] = {}  # open ones, by id
        self.alerts_known = False  # or only those raised since the node was last heard
        self.last_alert: Alert | None = None
        self.may_control = True
        self._heard_at: float | None = None
        self._log_id: str | None = None
        self._unconfirmed: dict[str, Alert] = {}  # events newer than the node's last answer, by id

    @property
    def is_quiet(self) -> bool:
        return self._heard_at is None or time.monotonic() - self._heard_at > QUIET_S

    def take(self, event: Event | Gap) -> None:
        if isinstance(event, Gap):  # which may have held an alert
            self.alerts_known = False
            return
        log_id = isinstance(event, Status) and event.log_id
        if self.is_quiet or (log_id and log_id != self._log_id):
            self.alerts_known, self._unconfirmed = False, {}  # `seq` may have started again
        self._log_id = log_id or self._log_id
        self.name, self._heard_at = event.node, time.monotonic()
        if isinstance(event, Alert):
            self.last_alert = self._unconfirmed[event.id] = event
            self._take_alert(event)
        elif isinstance(event, Status):
            room = self.rooms.setdefault(event.source, Room(event, self._heard_at))
            if event.lost_samples > room.status.lost_samples:
                room.lost_at = self._heard_at
            room.status, room.heard_at = event, self._heard_at
        elif spoken_in := self.rooms.get(event.source):
            spoken_in.spoke, spoken_in.spoke_known = event, True

    def take_state(self, state: NodeState) -> None:
        """Events may have overtaken the answer, and then they stand."""
        self.alerts = {alert.id: alert for alert in state.alerts}
        newer = [alert for alert in self._unconfirmed.values() if alert.seq > state.last_seq]
        self._unconfirmed = {alert.id: alert for alert in newer}
        for alert in newer:
            self._take_alert(alert)
        sources = {status.source for status in state.sources}
        self.rooms = {
            name: room for name, room in self.rooms.items() if name in sources or not room.is_quiet
        }
        self.alerts_known, self.may_control = True, state.may_control

    def _take_alert(self, alert: Alert) -> None:
        if alert.is_open:
            self.alerts[alert.id] = alert
        else:
            self.alerts.pop(alert.id, None)
