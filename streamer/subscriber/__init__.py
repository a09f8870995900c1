"""Follows one or many nodes. Imports neither `dsp` nor `models`."""

import math
import time
from collections import deque
from pathlib import Path
from typing import Self

import zmq

from streamer.errors import StreamerError
from streamer.events import Event, Status
from streamer.messages.notices import Notice
from streamer.net.connect import Dialler
from streamer.net.endpoints import DEFAULT_ENDPOINT, distinct_endpoints
from streamer.subscriber.feed import Feed

_WAKE_S = 0.25  # how soon `stop` and a quiet node are noticed


class Subscription:
    """An iterator of events and notices. Use it from one thread; `stop` from any."""

    def __init__(self, feeds: list[Feed], *, periodic: bool, notices: bool) -> None:
        self._feeds = feeds
        self._periodic = periodic
        self._notices = notices
        self._ready: deque[Event | Notice] = deque()
        self._stopped = False

    @property
    def nodes(self) -> dict[str, str]:
        """The endpoint of each node that has been heard."""
        return {feed.node: str(feed.dialler.endpoint) for feed in self._feeds if feed.node}

    def receive(self, timeout_s: float | None = None) -> Event | Notice | None:
        """The next item, or None once the time is up or the subscription is stopped."""
        if self._ready and not self._stopped:
            return self._ready.popleft()
        deadline = math.inf if timeout_s is None else time.monotonic() + timeout_s
        while not self._stopped:
            wait_s = min(max(deadline - time.monotonic(), 0), _WAKE_S)
            zmq.zmq_poll(
                [(socket, zmq.POLLIN) for feed in self._feeds for socket in feed.sockets()],
                math.ceil(1000 * wait_s),
            )
            for feed in self._feeds:
                self._ready.extend(filter(self._wanted, feed.advance()))
            if self._ready:
                return self._ready.popleft()
            if time.monotonic() >= deadline:
                break
        return None

    @property
    def has_more(self) -> bool:
        """Whether `receive` has an item at hand, so that output need not be flushed yet."""
        return bool(self._ready)

    def stop(self) -> None:
        self._stopped = True

    def close(self) -> None:
        self.stop()
        for feed in self._feeds:
            feed.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event | Notice:
        if (item := self.receive()) is None:
            raise StopIteration
        return item

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _wanted(self, item: Event | Notice) -> bool:
        if isinstance(item, Status):
            return self._periodic or item.seq is not None
        return self._notices or not isinstance(item, Notice)


def subscribe(
    *endpoints: str,
    since: int | None = None,
    data_dir: Path | None = None,
    periodic: bool = True,
    notices: bool = True,
    quiet_s: float = 5.0,
) -> Subscription:
    """Follow nodes, and get each one's numbered events once and in order.

    Whatever is missed, by a stall, a lost link or a node's restart, is replayed unasked.

    Args:
        endpoints: Where the nodes publish; by default, `tcp://127.0.0.1:5556`.
        since: First replay the events after this `seq`; 0 is the whole log.
        data_dir: Where `quaver keys` keeps this machine's keys, if not in the default folder.
        periodic: Include the status that each source sends every second.
        notices: Include a `Gap` for events that cannot be had, and a `Link` when a node has
            said nothing for `quiet_s` seconds and when it is back.

    Example:
        for event in subscribe("tcp://127.0.0.1:5556"):
            if event.type == "utterance":
                print(event.source, event.fear.probability)
    """
    if since is not None and not 0 <= since <= 2**53:
        raise StreamerError("`since` is the last `seq` that you have, or 0 for the whole log.")
    diallers = [Dialler(e, data_dir) for e in distinct_endpoints(endpoints or [DEFAULT_ENDPOINT])]
    feeds = [Feed(dialler, since, quiet_s) for dialler in diallers]
    return Subscription(feeds, periodic=periodic, notices=notices)
