"""Which sources are paused, and for how much longer."""

import math
import time
from datetime import datetime

from streamer.events import utc
from streamer.log.journal import Journal
from streamer.monitor.source_state import SourceState

_SAVE_EVERY_S = 10


class Pauses:
    """The time that is left is what survives a restart, because the clock at boot may be wrong."""

    def __init__(self, journal: Journal, rooms: dict[str, SourceState]) -> None:
        self._journal, self._rooms = journal, rooms
        self._ends: dict[str, float] = {}
        self._saved = time.monotonic()
        for source, left_s in journal.recall_all("pause ", tuple[str, float | None]):
            if source in rooms:
                self.begin(source, left_s)

    def begin(self, source: str, seconds: float | None) -> None:
        self._ends[source] = math.inf if seconds is None else time.monotonic() + seconds
        self._rooms[source].paused = True
        self.save()

    def end(self, source: str) -> None:
        self._ends.pop(source, None)
        self._rooms[source].paused = False
        self._journal.note(f"pause {source}", None)

    def until(self, source: str) -> datetime | None:
        left_s = self._left_s(source)
        return None if left_s is None else utc(round(time.time() + left_s))

    def end_due(self) -> None:
        for source in [name for name, end in self._ends.items() if end <= time.monotonic()]:
            self.end(source)
        if time.monotonic() - self._saved >= _SAVE_EVERY_S:
            self.save()

    def save(self) -> None:
        self._saved = time.monotonic()
        for source in self._ends:
            self._journal.note(f"pause {source}", (source, self._left_s(source)))

    def _left_s(self, source: str) -> float | None:
        end = self._ends.get(source, math.inf)
        return None if end == math.inf else max(0, end - time.monotonic())
