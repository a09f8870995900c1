"""A subscriber's connection to one node."""

import logging
import time
from contextlib import suppress

import msgspec
import zmq

from streamer.errors import StreamerError
from streamer.events import MALFORMED, Event, Status, Unknown, decode, decode_known
from streamer.messages.notices import Gap, Link, Notice
from streamer.messages.protocol import Page, Replay, decode_reply
from streamer.net.connect import Dialler
from streamer.subscriber.sequence import Sequence

logger = logging.getLogger(__name__)

REPLY_S = 3.0
REPLAY_TRIES = 3
_OVERLAP_S = 0.2  # of an old link and a new, so that no event falls between them
_BURST = 1000  # messages read from one node before the others get their turn

_decode_replayed = msgspec.json.Decoder(Event | Gap).decode


class Feed:
    def __init__(self, dialler: Dialler, since: int | None, quiet_s: float) -> None:
        self.node: str | None = None
        self.dialler = dialler
        self._sequence = Sequence(since)
        self._quiet_s = quiet_s
        self._events = dialler.events()
        self._spare: zmq.Socket | None = None
        self._heard = self._dialled = time.monotonic()
        self._quiet = self._warned = False
        self._status: Status | None = None
        self._replay: zmq.Socket | None = None
        self._asked: float | None = None
        self._request = Replay(0)
        self._failures = 0

    def sockets(self) -> list[zmq.Socket]:
        return [self._events, self._replay] if self._replay and self._asked else [self._events]

    def advance(self) -> list[Event | Notice]:
        """Read what has arrived, and ask for what has not. Never blocks."""
        return [*self._read_events(), *self._read_replay(), *self._watch_link()]

    def close(self) -> None:
        self._events.close()
        if self._spare:
            self._spare.close()
        self._hang_up()

    def _read_events(self) -> list[Event | Notice]:
        items: list[Event | Notice] = []
        for _ in range(_BURST):
            try:
                event = self._decode(self._events.recv_multipart(zmq.NOBLOCK)[-1])
            except zmq.Again:
                break
            if event is None:
                continue
            self.node, self._heard = event.node, time.monotonic()
            if self._quiet:
                self._quiet = False
                items.append(Link(self.node, str(self.dialler.endpoint), "back"))
            if isinstance(event, Status) and event.log_id:
                if self._status and event.control_port != self._status.control_port:
                    self._hang_up()
                    self._failures = 0
                self._status = event
            items += self._sequence.live(event)
        return items

    def _decode(self, body: bytes) -> Event | Unknown | None:
        try:
            return decode(body)
        except MALFORMED as error:
            if not self._warned:
                logger.warning(
                    "skipping what this version cannot read from %s: %s",
                    self.dialler.endpoint,
                    error,
                )
            self._warned = True
        with suppress(*MALFORMED):
            return msgspec.json.decode(body, type=Unknown)
        return None

    def _read_replay(self) -> list[Event | Gap]:
        items: list[Event | Gap] = []
        if self._replay and self._asked:
            if page := self._reply(self._replay):
                items = self._sequence.replayed(self._request, page)
                self._asked, self._failures = None, 0
            elif time.monotonic() - self._asked > REPLY_S:
                # A node that is down will answer when it is back; one that talks never will.
                self._failures = self._failures + 1 if self._heard > self._asked + 1 else 0
                self._hang_up()
                if self._failures >= REPLAY_TRIES:
                    items, self._failures = self._sequence.give_up(), 0
        if not (wanted := self._sequence.missing()):
            self._hang_up()
        elif self._status and not self._asked:
            self._replay = self._replay or self.dialler.control(self._status.control_port)
            self._replay.send(msgspec.json.encode(wanted))
            self._request, self._asked = wanted, time.monotonic()
        return items

    def _reply(self, socket: zmq.Socket) -> Page[Event | Gap] | None:
        try:
            if socket.poll(0):
                page = decode_reply(socket.recv_multipart()[-1], Page[msgspec.Raw])
                items: list[Event | Gap] = [*decode_known(page.items, _decode_replayed)]
                return Page(items, page.through, page.last_seq, page.log_id)
        except StreamerError as error:
            logger.warning("cannot replay from %s: %s", self.dialler.endpoint, error)
        return None

    def _watch_link(self) -> list[Link]:
        """A link that died without a goodbye looks open for ever, so silence earns a new one."""
        now = time.monotonic()
        if self._spare and self._heard > self._dialled:
            self._spare.close()
            self._spare = None
        elif self._spare and now - self._dialled > _OVERLAP_S:
            self._events.close()
            self._events, self._spare = self._spare, None
        if self._spare or now - max(self._heard, self._dialled) < self._quiet_s:
            return []
        self._spare, self._dialled = self.dialler.events(), now
        was_quiet, self._quiet = self._quiet, True
        return [] if was_quiet else [Link(self.node, str(self.dialler.endpoint), "quiet")]

    def _hang_up(self) -> None:
        if self._replay:
            self._replay.close()
        self._replay = self._asked = None
