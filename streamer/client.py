"""Asks a node about itself, and gives it commands."""

import time
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec
import zmq
from msgspec.structs import replace

from streamer.errors import NoAnswer, NotUnderstood, StreamerError
from streamer.events import MALFORMED, Alert, Event, Status, decode, decode_known
from streamer.messages import protocol
from streamer.net.connect import Dialler

if TYPE_CHECKING:
    from streamer.wellbeing.day import Day

_CONNECT_S = 0.5  # before suspecting that the node has restarted on another control port
_CURVE_BYTES = 64  # that encryption adds to a frame, at most


class Client:
    """Each call blocks on a socket of its own, so threads may share a client."""

    def __init__(
        self, endpoint: str, *, data_dir: Path | None = None, timeout_s: float = 5.0
    ) -> None:
        self._dialler = Dialler(endpoint, data_dir)
        self._timeout_s = timeout_s
        self._status: Status | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """There is nothing to release: no socket outlives its call."""

    def state(self) -> protocol.NodeState:
        return self._ask(protocol.GetState(), protocol.NodeState)

    def acknowledge(
        self,
        target: str,
        by: str | None = None,
        outcome: str | None = None,
        note: str | None = None,
    ) -> list[Alert]:
        """Answer the alert with this id, or all those of this source, and return them.

        One that was answered already keeps, in `by`, whoever answered first.
        """
        return self._ask(protocol.Acknowledge(target, by, outcome, note), list[Alert])

    def record_outcome(
        self,
        alert_id: str,
        by: str | None = None,
        outcome: str | None = None,
        note: str | None = None,
    ) -> Alert:
        """Say what was found, at any time. What is left out stays; an empty note removes one."""
        return self._ask(protocol.RecordOutcome(alert_id, by, outcome, note), Alert)

    def pause(
        self, source: str, seconds: float | None = protocol.PAUSE_S, by: str | None = None
    ) -> None:
        """With `seconds=None`, the pause has no end."""
        protocol.check_pause(seconds)
        self._ask(protocol.Pause(source, seconds, by), dict)

    def resume(self, source: str, by: str | None = None) -> None:
        self._ask(protocol.Resume(source, by), dict)

    def set_sensitivity(self, source: str, level: str, by: str | None = None) -> None:
        """`low`, `normal` or `high`. It is kept across restarts."""
        self._ask(protocol.SetSensitivity(source, level, by), dict)

    def teach_loudspeaker(self, source: str, by: str | None = None, forget: bool = False) -> None:
        """Say that what the room hears now is its television; or forget what it knows of one.

        Raises StreamerError if the room could not learn it.
        """
        self._ask(protocol.TeachLoudspeaker(source, by, forget), dict)

    def forget(self, source: str) -> None:
        """Have the node drop what it holds in memory on a source. `quaver erase` does the rest."""
        self._ask(protocol.Forget(source), dict)

    def history(
        self,
        type: str,
        source: str | None = None,
        before_seq: int | None = None,
        limit: int = 100,
        *,
        since: datetime | None = None,
        before: datetime | None = None,
    ) -> list[Event]:
        """The newest events of one type, newest first, with `since <= time < before`."""
        request = protocol.History(type, source, before_seq, limit, since, before)
        return decode_known(self._ask(request, list[msgspec.Raw]))

    def days(self, source: str | None = None, since: date | None = None) -> "list[Day]":
        from streamer.wellbeing.day import Day

        return self._ask(protocol.Days(source, since), list[Day])

    def _ask(self, request: protocol.Request, reply: type[protocol.Reply]) -> protocol.Reply:
        deadline = time.monotonic() + self._timeout_s
        with self._connect(deadline) as socket:
            socket.send(_encode(self._fitted(request)))
            if not socket.poll(_ms_until(deadline)):
                raise NoAnswer(f"the node at {self._dialler.endpoint} did not answer in time.")
            frame = socket.recv()
        try:
            return protocol.decode_reply(frame, reply)
        except NotUnderstood:
            if not self._is_older:
                raise
            raise StreamerError(
                "this node runs Quaver 0.1.0, which cannot do that. Upgrade it."
            ) from None

    @property
    def _is_older(self) -> bool:
        """Whether the node runs 0.1.0."""
        return bool(self._status and not self._status.run_id)

    def _fitted(self, request: protocol.Request) -> protocol.Request:
        """Desks are upgraded first, and a node of 0.1.0 refuses a pause or resume with a name."""
        if self._is_older and isinstance(request, protocol.Pause | protocol.Resume):
            return replace(request, by=None)
        return request

    def _connect(self, deadline: float) -> zmq.Socket:
        if (known := self._status) and (socket := self._dial(known, time.monotonic() + _CONNECT_S)):
            return socket
        self._status = None
        self._status = status = self._await_status(deadline)
        if socket := self._dial(status, deadline):
            return socket
        raise NoAnswer(
            f"the node at {self._dialler.endpoint} is running, but its control port "
            f"{status.control_port} cannot be reached. Set `control_port` and open it."
        )

    def _dial(self, status: Status, deadline: float) -> zmq.Socket | None:
        socket = self._dialler.control(status.control_port, when_connected=True)
        if socket.poll(_ms_until(deadline), zmq.POLLOUT):
            return socket
        socket.close()
        return None

    def _await_status(self, deadline: float) -> Status:
        """A periodic status names the control port, and each new subscriber is sent one."""
        with self._dialler.events(b"status/") as socket:
            while time.monotonic() < deadline and socket.poll(_ms_until(deadline)):
                with suppress(*MALFORMED):
                    event = decode(socket.recv_multipart()[-1])
                    if isinstance(event, Status) and event.log_id:
                        return event
        raise NoAnswer(f"no node answers at {self._dialler.endpoint}. {self._dialler.advice()}")


def _encode(request: protocol.Request) -> bytes:
    try:
        frame = msgspec.json.encode(request)
    except UnicodeError:
        raise StreamerError("a name or a note is not valid text.") from None
    if len(frame) > protocol.LARGEST_REQUEST_BYTES - _CURVE_BYTES:
        raise StreamerError("a name or a note is too long.")
    return frame


def _ms_until(deadline: float) -> int:
    return max(0, round(1000 * (deadline - time.monotonic())))
