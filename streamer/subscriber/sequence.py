"""Puts one node's events in order, and knows which are missing. No sockets, no clock."""

from collections import deque

from streamer.events import Event, Status, Unknown
from streamer.messages.notices import Gap
from streamer.messages.protocol import Page, Replay

_MOST_HELD = 10_000  # beyond this the oldest are dropped, and replayed later


class Sequence:
    def __init__(self, since: int | None) -> None:
        self.cursor = since  # the last `seq` handed on
        self._log_id: str | None = None
        self._periodic: Status | None = None
        self._in_doubt = False  # numbers have gone back, and the next periodic status will say why
        self._held: deque[Event | Unknown] = deque(maxlen=_MOST_HELD)

    def live(self, event: Event | Unknown) -> list[Event | Gap]:
        """Take an event as published; return those that can now be handed on."""
        if event.seq is None:
            if not isinstance(event, Status) or event.last_seq is None or event.log_id is None:
                return []  # it has no place in the order
            if self._recognise(event.log_id):
                self._rewind_if_restored(event)
            self._periodic, self._in_doubt = event, False
        elif self.cursor is not None and _preceding(event) < self.cursor:
            self._in_doubt = True
        self._held.append(event)
        return self._release()

    def missing(self) -> Replay | None:
        """What keeps the held events back. Replay stops there, so it never overtakes them."""
        if self._held and self.cursor is not None and not self._in_doubt:
            return Replay(self.cursor, _preceding(self._held[0]))
        return None

    def replayed(self, asked: Replay, page: Page[Event | Gap]) -> list[Event | Gap]:
        if not self._recognise(page.log_id) or asked.since != self.cursor:
            return []
        if page.through <= asked.since:
            self._held.clear()  # the node has no such events, so those held were never its own
            return []
        self.cursor = page.through
        return page.items + self._release()

    def give_up(self) -> list[Event | Gap]:
        """Stop waiting for replay, because a held alert matters more than an old event."""
        if (wanted := self.missing()) is None or wanted.until is None:
            return []
        self.cursor = wanted.until
        gap = Gap(self._held[0].node, wanted.since + 1, wanted.until, "unreachable")
        return [gap, *self._release()]

    def _recognise(self, log_id: str) -> bool:
        """False if the node's data folder was replaced, and so counts from 1 again."""
        known, self._log_id = self._log_id, log_id
        if known in (None, log_id):
            return True
        self.cursor = 0
        self._held.clear()
        return False

    def _rewind_if_restored(self, status: Status) -> None:
        """A log restored from a backup gives new events numbers that have been handed on."""
        known, first_seq = self._periodic, status.first_seq
        if not (known and first_seq and self.cursor) or known.run_id == status.run_id:
            return
        if first_seq <= (known.last_seq or 0):
            self.cursor = min(self.cursor, first_seq - 1)

    def _release(self) -> list[Event | Gap]:
        ready: list[Event | Gap] = []
        while self._held and not self._in_doubt:
            preceding = _preceding(event := self._held[0])
            if self.cursor is not None and preceding > self.cursor:
                break
            self._held.popleft()
            if event.seq is None:
                # Lower than the cursor only if the log was restored from a backup.
                self.cursor = preceding
            elif self.cursor is None or event.seq > self.cursor:
                self.cursor = event.seq
            else:
                continue
            if not isinstance(event, Unknown):
                ready.append(event)
        return ready


def _preceding(event: Event | Unknown) -> int:
    """The last `seq` that was published before this event."""
    if isinstance(event, Status) and event.seq is None:
        return event.last_seq or 0
    return max((event.seq or 0) - 1, 0)
