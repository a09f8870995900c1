"""Which sources are paused: by a person, or because it is outside their listening hours."""

import time
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from streamer.events import utc
from streamer.log.journal import Journal
from streamer.monitor.source_state import SourceState
from streamer.settings.hours import is_within

_SAVE_EVERY_S = 10


class _Note(Struct, array_like=True):
    """Lengths of time are what survive a restart, because the clock at boot may be wrong."""

    source: str
    left_s: float | None
    by: str | None = None
    lasted_s: float = 0


@dataclass
class _Pause:
    began: float  # by the monotonic clock
    ends: float | None
    by: str | None


class Pauses:
    def __init__(
        self, journal: Journal, rooms: dict[str, SourceState], timezone: str | None
    ) -> None:
        self._journal, self._rooms, self._timezone = journal, rooms, timezone
        self._pauses: dict[str, _Pause] = {}
        self._saved = time.monotonic()
        for note in journal.recall_all("pause ", _Note):
            if note.source in rooms:
                self.begin(note.source, note.left_s, note.by, note.lasted_s)
        self.update()

    def __contains__(self, source: str) -> bool:
        """Whether a person has paused it."""
        return source in self._pauses

    def begin(
        self, source: str, seconds: float | None, by: str | None, lasted_s: float = 0
    ) -> None:
        """Pausing again moves the end, and leaves the beginning."""
        now = time.monotonic()
        began = now - (lasted_s or self.lasted_s(source))
        self._pauses[source] = _Pause(began, None if seconds is None else now + seconds, by)
        self._rooms[source].paused = True
        self.save()

    def end(self, source: str) -> None:
        self._pauses.pop(source)
        forget_pause(self._journal, source)
        self._rooms[source].paused = self.is_off_hours(source)

    def is_off_hours(self, source: str) -> bool:
        return not is_within(self._rooms[source].settings.hours, self._timezone)

    def lasted_s(self, source: str) -> float:
        return time.monotonic() - self._pauses[source].began if source in self else 0

    def facts(self, source: str) -> dict[str, Any]:
        """The fields of a paused source's status."""
        if not (pause := self._pauses.get(source)):
            return {"off_hours": self.is_off_hours(source)}
        to_wall_s = time.time() - time.monotonic()
        return {
            "paused_since": utc(round(pause.began + to_wall_s)),
            "paused_until": None if pause.ends is None else utc(round(pause.ends + to_wall_s)),
            "by": pause.by,
        }

    def update(self) -> list[str]:
        """Follow the hours, and end the pauses whose time is up. Return the sources of those."""
        now = time.monotonic()
        over = [name for name, p in self._pauses.items() if p.ends is not None and p.ends <= now]
        for source in over:
            self.end(source)
        for source, room in self._rooms.items():
            room.paused = source in self or self.is_off_hours(source)
        if now - self._saved >= _SAVE_EVERY_S:
            self.save()
        return over

    def save(self) -> None:
        self._saved = now = time.monotonic()
        for source, pause in self._pauses.items():
            left_s = None if pause.ends is None else max(0, pause.ends - now)
            note = _Note(source, left_s, pause.by, now - pause.began)
            self._journal.note(f"pause {source}", note)


def forget_pause(journal: Journal, source: str) -> None:
    journal.note(f"pause {source}", None)
