"""The socket that events go out on."""

import logging
import time

import zmq

from streamer.net.auth import Guard, bind
from streamer.net.endpoints import Endpoint

logger = logging.getLogger(__name__)

BACKLOG = 10_000  # events kept for a stalled subscriber; it replays the rest
_MOST_TOPICS = 2000
_LARGEST_TOPIC_BYTES = 600  # also fits the CURVE handshake
_SUBSCRIBE, _UNSUBSCRIBE = b"\x01", b"\x00"
_RECONNECT_S = 0.3  # a waiting subscriber retries every 0.1 to 0.2 s


class Publisher:
    def __init__(self, guard: Guard, endpoint: Endpoint) -> None:
        self._guard = guard
        self._revocations = 0
        self.socket = self._open()
        self.endpoint = bind(self.socket, endpoint)
        self._bound = time.monotonic()

    def await_subscribers(self) -> None:
        """Give those who were already waiting the time to connect."""
        time.sleep(max(0, self._bound + _RECONNECT_S - time.monotonic()))

    def has_newcomer(self) -> bool:
        found = False
        for _ in range(1000):
            if not self.socket.poll(0):
                break
            message = self.socket.recv()
            if message.startswith(_SUBSCRIBE):
                self._topics.add(message[1:])
                found = True
            elif message.startswith(_UNSUBSCRIBE):
                self._topics.discard(message[1:])
        if len(self._topics) > _MOST_TOPICS:  # ZeroMQ would keep any number, each at some cost
            logger.warning("subscribers asked for over %d topics, and were cut off", _MOST_TOPICS)
            self._drop_everyone()
        return found

    def send(self, messages: list[tuple[bytes, bytes]]) -> None:
        if (revocations := self._guard.revocations()) != self._revocations:
            self._revocations = revocations
            self._drop_everyone()
        for topic, body in messages:
            self.socket.send(topic, zmq.SNDMORE)
            self.socket.send(body)

    def _drop_everyone(self) -> None:
        """ZeroMQ cannot drop one peer. Those still allowed come back and replay what they miss."""
        self.socket.close(linger=0)
        self.socket = self._open()
        bind(self.socket, self.endpoint, patience_s=2)

    def _open(self) -> zmq.Socket:
        socket = self._guard.socket(zmq.XPUB, backlog=BACKLOG, linger_ms=300)
        socket.maxmsgsize = _LARGEST_TOPIC_BYTES
        self._topics: set[bytes] = set()
        socket.xpub_verbose = True  # report each subscriber, not only a topic's first
        return socket
