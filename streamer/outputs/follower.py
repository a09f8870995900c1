"""What the outputs share: a thread, a place in the log, and patience."""

import logging
import threading
import time

from msgspec import Raw

from streamer.events import Event, decode
from streamer.log.journal import Journal
from streamer.log.reader import LogReader

logger = logging.getLogger(__name__)

FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 10.0


class Follower(threading.Thread):
    """Delivers each event at least once and in order, and keeps its place across restarts."""

    batch = 1  # events that are delivered, and retried, together
    keeps_place = True  # otherwise it starts from now

    def __init__(self, name: str, journal: Journal) -> None:
        super().__init__(name=name, daemon=True)
        self._journal = journal
        self._reader = LogReader(journal.data_dir, journal)
        self._stopping = threading.Event()
        place = journal.recall(f"place {name}", int)
        self._advance(journal.last_seq if place is None else min(place, journal.last_seq))

    def prepare(self) -> None:
        """Called before each round, on the output's own thread. Raise to be called again."""

    def wants(self, event: Event) -> bool:
        return True

    def deliver(self, events: list[Event]) -> None:
        """Return once the events are safely there, or raise to be called with them again."""
        raise NotImplementedError

    def keep_up(self) -> None:
        """Called after each round, and at least once a second."""

    def rest(self) -> None:
        """Wait for something to do."""
        with self._journal.grown:
            self._journal.grown.wait_for(
                lambda: self._journal.last_seq > self.cursor or self._stopping.is_set(), 1
            )

    def finish(self) -> None:
        """Called last, on the output's own thread."""

    def stop(self) -> None:
        """Ask for one more round. Whatever that leaves is delivered after the next start."""
        self._stopping.set()
        with self._journal.grown:
            self._journal.grown.notify_all()

    def run(self) -> None:
        retry_s = FIRST_RETRY_S
        while True:
            last_round = self._stopping.is_set()
            try:
                self.prepare()
                self._catch_up()
                self.keep_up()
            except Exception as error:  # an output may fail in any way, and must come back
                if retry_s == FIRST_RETRY_S:
                    when = " at the next start" if self._stopping.is_set() else ""
                    cause = str(error).rstrip(".")
                    logger.warning("%s: %s. Trying again%s.", self.name, cause, when)
                self._stopping.wait(retry_s)
                retry_s = min(2 * retry_s, LONGEST_RETRY_S)
            else:
                if retry_s != FIRST_RETRY_S:
                    logger.info("%s: working again", self.name)
                retry_s = FIRST_RETRY_S
                self.rest()
            if last_round:
                return self.finish()

    def _catch_up(self) -> None:
        goal = self._journal.last_seq
        while self.cursor < goal:
            page = self._reader.page(self.cursor, goal)
            stored = (decode(item) for item in page.items if isinstance(item, Raw))
            events = list(filter(self.wants, stored))
            for start in range(0, len(events), self.batch):
                batch = events[start : start + self.batch]
                self.deliver(batch)
                self._advance(batch[-1].seq or self.cursor)
            self._advance(page.through)
            time.sleep(0)  # a long catch-up must not keep the GIL from analysis

    def _advance(self, seq: int) -> None:
        self.cursor = seq
        if self.keeps_place:
            self._journal.note(f"place {self.name}", seq)


def forget_place(name: str, journal: Journal) -> None:
    journal.note(f"place {name}", None)
