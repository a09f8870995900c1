"""Answers replays, questions and commands, on a thread of its own."""

import logging
import os
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
import zmq
from msgspec.structs import replace

from streamer.datadir.keys import Grant
from streamer.errors import StreamerError
from streamer.events import MALFORMED, encode
from streamer.log.reader import LogReader
from streamer.messages import protocol
from streamer.messages.protocol import Refusal
from streamer.net.auth import LOCAL_USER, OTHER_USER, Guard, bind
from streamer.net.endpoints import Endpoint

if TYPE_CHECKING:
    from streamer.monitor.loop import Monitor

logger = logging.getLogger(__name__)

_MOST_FRAMES = 3  # the sender's address, the empty one that a REQ socket adds, and the request
_ONLY_KEY = "this key may only read. On the node, allow it with `quaver keys allow --control`."
_ONLY_USER = (
    "this user may only read. Give the command as the user that runs the node, or set "
    "`keys = true` and allow this user's key with `quaver keys allow --control`."
)

_decode = msgspec.json.Decoder(protocol.Request).decode


class ControlServer:
    def __init__(self, guard: Guard, endpoint: Endpoint) -> None:
        self._guard = guard
        self._socket = guard.socket(zmq.ROUTER, backlog=4, linger_ms=100)
        self._socket.router_mandatory = True  # so that a reply to nobody fails
        self.endpoint = bind(self._socket, endpoint)
        self._thread: threading.Thread | None = None
        self._deadline = 0.0

    def start(self, monitor: "Monitor", reader: LogReader) -> None:
        self._monitor, self._reader = monitor, reader
        self._closing = os.eventfd(0)  # ends the wait for requests
        self._thread = threading.Thread(target=self._serve, name="control", daemon=True)
        self._thread.start()

    def close(self, deadline: float = 0) -> None:
        """Until the deadline, go on for as long as subscribers are catching up."""
        self._deadline = deadline
        if thread := self._thread:
            self._thread = None
            os.eventfd_write(self._closing, 1)
            thread.join()
            os.close(self._closing)

    def _serve(self) -> None:
        while self._closing not in zmq.select([self._socket, self._closing], [], [])[0]:
            self._take_request()
        while time.monotonic() < self._deadline and self._socket.poll(100):
            self._take_request()

    def _take_request(self) -> None:
        try:
            self._exchange()
        except Exception as error:  # no request may end the service
            logger.error("a request could not be read: %s", error)

    def _exchange(self) -> None:
        """Take one message and answer it, unless its sender has gone."""
        frames = [self._socket.recv(copy=False)]
        while frames[-1].more and len(frames) < _MOST_FRAMES:
            frames.append(self._socket.recv(copy=False))
        while self._socket.rcvmore:
            self._socket.recv()
        *envelope, frame = frames
        admitted = self._admit(frame)
        # A user is known by a descriptor, which may be someone else's once the sender has gone.
        self._socket.get(zmq.EVENTS)  # takes in the news of who has
        with suppress(zmq.ZMQError):
            for part in envelope:
                self._socket.send(part, zmq.SNDMORE | zmq.NOBLOCK)
            reply = encode(admitted) if isinstance(admitted, Refusal) else self._answer(*admitted)
            self._socket.send(reply)

    def _admit(self, frame: zmq.Frame) -> tuple[protocol.Request, Grant] | Refusal:
        if frame.more:
            return Refusal("a request is one frame of JSON.", "malformed")
        try:
            request = _decode(frame.bytes)
        except MALFORMED as error:
            return Refusal(f"malformed request: {error}", "malformed")
        if isinstance(request, protocol.Query) and not self._guard.uses_keys:
            return request, OTHER_USER  # anyone may read, and finding the user takes a while
        if not (grant := self._guard.grant(frame)):
            return Refusal("this key is not allowed.", "not_allowed")
        if isinstance(request, protocol.Command) and not grant.control:
            return Refusal(_ONLY_USER if grant is OTHER_USER else _ONLY_KEY, "not_allowed")
        if isinstance(request, protocol.Forget) and grant is not LOCAL_USER:
            return Refusal("only the node's own user may erase.", "not_allowed")
        return request, grant

    def _answer(self, request: protocol.Request, grant: Grant) -> bytes:
        try:
            return self._carry_out(request, grant)
        except StreamerError as error:
            return encode(Refusal(str(error), "failed"))
        except Exception as error:
            logger.error("a request failed: %s", error)
            return encode(Refusal(f"the node failed: {error}", "failed"))

    def _carry_out(self, request: protocol.Request, grant: Grant) -> bytes:
        monitor, reader = self._monitor, self._reader
        match request:
            case protocol.Replay(since, until):
                return msgspec.json.encode(reader.page(since, until))
            case protocol.History():
                return msgspec.json.encode(reader.bodies(request))
            case protocol.Days(source, since):
                from streamer.wellbeing.store import days_as_json

                return days_as_json(reader.data_dir, source, since)
            case protocol.GetState():
                return encode(replace(monitor.state, may_control=grant.control))
            case protocol.Acknowledge(target, by, outcome, note):
                return encode(monitor.acknowledge(target, _signed(by, grant), outcome, note))
            case protocol.RecordOutcome(alert_id, by, outcome, note):
                return encode(monitor.record_outcome(alert_id, _signed(by, grant), outcome, note))
            case protocol.Pause(source, seconds, by):
                monitor.pause(source, seconds, _signed(by, grant))
            case protocol.Resume(source, by):
                monitor.resume(source, _signed(by, grant))
            case protocol.SetSensitivity(source, level, by):
                monitor.set_sensitivity(source, level, _signed(by, grant))
            case protocol.TeachLoudspeaker(source, by, forget):
                monitor.teach_loudspeaker(source, _signed(by, grant), forget)
            case protocol.Forget(source):
                monitor.forget(source)
        return b"{}"


def _signed(by: str | None, grant: Grant) -> str:
    """A key's name is the part that can be trusted, so it is always there."""
    if not (by := (by or "").strip()):
        return grant.name
    return by if grant is LOCAL_USER else f"{by} ({grant.name})"
