"""The level and pitch that a source shows."""

from collections import deque

from streamer.monitor.source_state import SourceState

_PEAK_S = 1.0


class Meters:
    def __init__(self, room: SourceState) -> None:
        self._room = room
        self._peaks: deque[tuple[float, float]] = deque()  # time and level, falling

    def show(self, at_s: float, level_db: float, f0_hz: float) -> None:
        room, peaks = self._room, self._peaks
        room.level_db, room.f0_hz = round(float(level_db), 1), float(f0_hz)
        while peaks and peaks[-1][1] <= room.level_db:
            peaks.pop()
        peaks.append((at_s, room.level_db))
        while peaks[0][0] < at_s - _PEAK_S:
            peaks.popleft()
        room.peak_db = peaks[0][1]

    def blank(self) -> None:
        self._room.level_db = self._room.peak_db = None
        self._room.f0_hz = 0
