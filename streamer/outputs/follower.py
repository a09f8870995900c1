"""An output that reads the log."""

import time

from streamer.events import Event
from streamer.log.journal import Journal
from streamer.log.reader import LogReader
from streamer.outputs.output import Output


class Follower(Output):
    """Delivers each event at least once and in order, and keeps its place across restarts."""

    batch = 1  # events that are delivered, and retried, together
    keeps_place = True  # otherwise it starts from now

    def __init__(self, name: str, journal: Journal) -> None:
        super().__init__(name)
        self._journal = journal
        self._reader = LogReader(journal.data_dir, journal)
        place = journal.recall(f"place {name}", int)
        self._advance(journal.last_seq if place is None else min(place, journal.last_seq))

    @property
    def behind(self) -> int:
        return self._journal.last_seq - self.cursor

    def prepare(self) -> None:
        """Called before each round, on the output's own thread. Raise to be called again."""

    def deliver(self, events: list[Event]) -> None:
        """Return once the events are safely there, or raise to be called with them again."""
        raise NotImplementedError

    def keep_up(self) -> str | None:
        """Called after each round, and at least once a second. Returns as `work` does."""
        return None

    def work(self) -> str | None:
        self.prepare()
        self._catch_up()
        return self.keep_up()

    def _await_work(self, timeout_s: float) -> None:
        with self._journal.grown:
            self._journal.grown.wait_for(
                lambda: self._journal.last_seq > self.cursor or self._woken.is_set(), timeout_s
            )

    def wake(self) -> None:
        super().wake()
        with self._journal.grown:
            self._journal.grown.notify_all()

    def _catch_up(self) -> None:
        goal = self._journal.last_seq
        while self.cursor < goal:
            events, through = self._reader.events(self.cursor, goal)
            for start in range(0, len(events), self.batch):
                batch = events[start : start + self.batch]
                self.deliver(batch)
                self._advance(batch[-1].seq or self.cursor)
            self._advance(through)
            time.sleep(0)  # a long catch-up must not keep the GIL from analysis

    def _advance(self, seq: int) -> None:
        self.cursor = seq
        if self.keeps_place:
            self._journal.note(f"place {self.name}", seq)


def forget_place(name: str, journal: Journal) -> None:
    journal.note(f"place {name}", None)
