"""Decides from a source's state which of its faults hold."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from streamer.monitor.source_state import SourceState

WHOLE_FOR_S = 60.0  # of sound with nothing missed, after which `sound_lost` clears
SILENT_S, GATED_SILENT_S = 120.0, 12 * 3600.0  # unless the source sets its own
STUCK_S = 5.0

_LONGEST_TICK_S = 1.5  # any longer, and the node was starting or held up, not listening
_FORGIVENESS = 0.25  # of deafness a second, so that an input which keeps dropping out alerts too


class Verdict(NamedTuple):
    reason: str
    holds: bool
    detail: str | None = None


class SourceFaults:
    """Follows one source. Call `judge` each second, and at each change of its status.

    A fault with no verdict stays as it is, so an alert from before a restart stands until there
    is proof that the fault is over.
    """

    def __init__(self, room: SourceState, input_lost_s: float) -> None:
        self._room, self._input_lost_s = room, input_lost_s
        self._judged = time.monotonic()
        self._deaf_s = 0.0
        self._input_lost = False
        self._failures = 0
        self._whole_s = 0.0  # heard since sound was last missed
        self._seen_s = self._excused_s = (0.0, 0.0)  # the room's `lost_s` and `late_s`

    def judge(self) -> list[Verdict]:
        now = time.monotonic()
        elapsed_s, self._judged = now - self._judged, now
        return [
            *self._sound(elapsed_s),
            *self._input(elapsed_s),
            *self._signal(),
            *self._analysis(),
        ]

    def _input(self, elapsed_s: float) -> Iterator[Verdict]:
        room = self._room
        unheard = room.deaf and not room.paused
        self._deaf_s = max(0, self._deaf_s + elapsed_s * (1 if unheard else -_FORGIVENESS))
        if room.receiving:
            if self._input_lost:  # that alert has told of the gap
                self._deaf_s, self._input_lost = 0, False
                self._excused_s = room.lost_s, room.late_s
            yield Verdict("input_lost", False)
        elif unheard and self._deaf_s >= self._input_lost_s:
            self._input_lost = True
            yield Verdict("input_lost", True, room.problem)

    def _sound(self, elapsed_s: float) -> Iterator[Verdict]:
        room = self._room
        seen_s, self._seen_s = self._seen_s, (room.lost_s, room.late_s)
        stuck = not (room.hurried or room.paused) and room.stuck_s > STUCK_S
        if stuck or seen_s != self._seen_s:
            self._whole_s = 0
        elif room.receiving:
            self._whole_s += min(elapsed_s, _LONGEST_TICK_S)
        lost_s, late_s = room.lost_s - self._excused_s[0], room.late_s - self._excused_s[1]
        if self._input_lost:
            return
        if self._whole_s >= WHOLE_FOR_S:
            self._excused_s = self._seen_s
            yield Verdict("sound_lost", False)
        elif lost_s >= room.settings.sound_lost_s:
            yield Verdict("sound_lost", True, f"{lost_s:.0f} s of sound were lost.")
        elif stuck or late_s >= room.settings.sound_lost_s:
            yield Verdict("sound_lost", True, "sound is heard late.")

    def _signal(self) -> Iterator[Verdict]:
        room, minutes = self._room, self._room.settings.silent_alert_minutes
        limit_s = 60 * minutes if minutes else GATED_SILENT_S if room.gates else SILENT_S
        if room.dead_s >= limit_s:
            yield Verdict("silent", True, room.dead_signal)
        elif room.has_sounded and not room.dead_s:
            yield Verdict("silent", False)

    def _analysis(self) -> Iterator[Verdict]:
        """Only an utterance proves that analysis works, since silence needs little of it."""
        room = self._room
        seen, self._failures = self._failures, room.failures
        if self._failures > seen:
            yield Verdict("analysis_failed", True, room.failure)
        elif room.analysis_works:
            yield Verdict("analysis_failed", False)
