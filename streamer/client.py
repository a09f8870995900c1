"""Asks a node about itself, and tells it to pause, resume or acknowledge."""

import time
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec
import zmq

from streamer.errors import NoAnswer, StreamerError
from streamer.events import MALFORMED, Alert, Event, Status, decode
from streamer.messages import protocol
from streamer.net.connect import Dialler

if TYPE_CHECKING:
    from streamer.wellbeing.day import Day

_CONNECT_S = 0.5  # before suspecting that the node has restarted on another control port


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
        self.close()

    def close(self) -> None:
        self._status = None

    def state(self) -> protocol.NodeState:
        return self._ask(protocol.GetState(), protocol.NodeState)

    def acknowledge(self, target: str, by: str | None = None) -> list[Alert]:
        """Acknowledge the alert with this id, or all those of this source."""
        return self._ask(protocol.Acknowledge(target, by), list[Alert])

    def pause(self, source: str, seconds: float | None = protocol.PAUSE_S) -> None:
        """With `seconds=None`, the pause has no end."""
        if seconds is not None and not 0 < seconds <= protocol.LONGEST_PAUSE_S:
            raise StreamerError("a pause lasts more than no time, and at most a year.")
        self._ask(protocol.Pause(source, seconds), dict)

    def resume(self, source: str) -> None:
        self._ask(protocol.Resume(source), dict)

    def history(
        self, type: Any, source: str | None = None, before_seq: int | None = None, limit: int = 100
    ) -> list[Event]:
        """The newest events of one type, newest first."""
        return self._ask(protocol.History(type, source, before_seq, limit), list[Event])

    def days(self, source: str | None = None, since: date | None = None) -> "list[Day]":
        from streamer.wellbeing.day import Day

        return self._ask(protocol.Days(source, since), list[Day])

    def _ask(self, request: protocol.Request, reply: type[protocol.Reply]) -> protocol.Reply:
        try:
            frame = msgspec.json.encode(request)
        except UnicodeError:
            raise StreamerError("a name is not valid text.") from None
        if len(frame) > protocol.LARGEST_REQUEST_BYTES // 2:
            raise StreamerError("a name is too long.")
        deadline = time.monotonic() + self._timeout_s
        with self._connect(deadline) as socket:
            socket.send(frame)
            if not socket.poll(_ms_until(deadline)):
                raise NoAnswer(f"the node at {self._dialler.endpoint} did not answer in time.")
            return protocol.decode_reply(socket.recv(), reply)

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


def _ms_until(deadline: float) -> int:
    return max(0, round(1000 * (deadline - time.monotonic())))
