"""Whether a source's sound arrives: whole, in time and alive."""

import time

from streamer.analysis.dead_signal import DeadSignal
from streamer.events import State
from streamer.monitor.source_state import WAKE_S, SourceState
from streamer.sources.pump import Pump
from streamer.sources.ring import Chunk
from streamer.sources.sound import Block

LOST_AFTER_S = 1.1
START_WITHIN_S = 3.0
SILENT_AFTER_S = 60
LATE_S = 5.0
_BURST_MARGIN = 1.5  # a segment of HLS may come this many of its lengths after the last


class InputHealth:
    """Keeps the source's clock, and writes what it finds into the source's state."""

    def __init__(self, room: SourceState, pump: Pump) -> None:
        self.position_s = 0.0  # counted in samples, so the wall clock may jump
        self._room, self._pump = room, pump
        self._ring = pump.rings[room.settings.name]
        self._signal = DeadSignal()
        self._captured_at = 0.0  # when the sample at that position was made
        self._waited_s = LOST_AFTER_S - START_WITHIN_S
        self._hush_s = 0.0  # of a dead signal, but only since the last interruption

    def arrive(self, chunk: Chunk) -> float:
        """Count a chunk and the gap before it, and return where it starts."""
        room, pump = self._room, self._pump
        start_s = self.position_s + chunk.lost / chunk.rate
        self.position_s = start_s + chunk.seconds
        behind_s = self._ring.backlog_s + pump.lag_s
        self._captured_at, self._waited_s = time.monotonic() - behind_s, 0
        room.lag_s = 0 if pump.unclocked else chunk.seconds + behind_s
        room.lost_samples += chunk.lost
        if not room.paused:
            room.lost_s += chunk.lost / chunk.rate
            excess_s = room.lag_s - LATE_S - _BURST_MARGIN * pump.burst_s
            room.late_s += min(max(excess_s, 0), chunk.seconds)
        room.receiving, room.deaf = True, False
        return start_s

    def judge(self, samples: Block, rate: int) -> State:
        room, signal = self._room, self._signal
        signal.feed(samples, rate)
        room.dead_s, room.has_sounded, room.gates = signal.seconds, signal.has_sounded, signal.gates
        self._hush_s = min(self._hush_s + len(samples) / rate, signal.seconds)
        room.dead_signal = f"the microphone gives nothing but {signal.kind}."
        silent = self._hush_s >= SILENT_AFTER_S
        room.problem = room.dead_signal if silent else None
        return "silent" if silent else "listening"

    def wait_in_vain(self) -> bool:
        """Note a wait that brought no samples, and tell whether the input is lost.

        Waits are counted, not timed, so a node that was itself held up blames no input.
        """
        room, pump = self._room, self._pump
        self._waited_s += WAKE_S
        patience_s = (0 if pump.problem else LOST_AFTER_S) + _BURST_MARGIN * pump.burst_s
        if self._waited_s > patience_s and (pump.problem or not pump.hurried):
            room.problem = pump.problem or "no samples are arriving."
            room.receiving, room.deaf, room.lag_s = False, True, 0
        return room.deaf

    def interrupt(self) -> None:
        self._hush_s = 0

    def wall_time(self, at_s: float) -> float:
        """The Unix time of a moment in the source's sound. A hurried file has only the present."""
        age_s = time.monotonic() - self._captured_at + self.position_s - at_s
        return time.time() - (0 if self._pump.hurried else age_s)
