"""Cuts frames into voiced utterances."""

from typing import NamedTuple

import numpy as np

from dsp import columns
from dsp.jit import kernel
from dsp.units import FRAME_S, Floats, Frames, Vector

PAUSE = 28  # frames of quiet that end an utterance; shorter pauses stay inside
LONGEST = 780  # with the pitch tracker's latency, no decision waits more than 8 s
_EARLIEST_SPLIT = 300
_LEAD, _TAIL = 5, 3  # frames kept around the speech
_LONGEST_LEAD = 30  # the gate may need this long to be sure of a voiced sound
_OPEN, _STAY_OPEN = 0.5, 0.3  # the gate's probability
_ABOVE_FLOOR_DB = 1.0
_SHORTEST, _FEWEST_VOICED = 22, 8
_SURE, _FEWEST_SURE = 0.85, 8


class Segment(NamedTuple):
    first_frame: int
    frames: Frames

    @property
    def end_frame(self) -> int:
        return self.first_frame + len(self.frames)

    @property
    def start_s(self) -> float:
        return self.first_frame * FRAME_S

    @property
    def end_s(self) -> float:
        return self.end_frame * FRAME_S


_NOW, _START, _LAST_ACTIVE, _SPLIT, _SPLIT_DEPTH, _DEPTH, _FREE, _ONSET = range(8)
_CLOSED = -1


class Segmenter:
    def __init__(self) -> None:
        self._state = np.zeros(8)
        self._state[_START] = _CLOSED
        self._kept: list[Frames] = []  # the open utterance so far, or enough for its lead
        self._first_kept = 0

    @property
    def is_open(self) -> bool:
        return bool(self._state[_START] != _CLOSED)

    def open_segment(self, longest: int) -> Segment | None:
        """The last `longest` frames of the open utterance, if there is one."""
        if not self.is_open:
            return None
        now = int(self._state[_NOW])
        start = max(int(self._state[_START]), now - longest)
        return Segment(start, self._frames(start, now))

    def feed(self, frames: Frames, speech: Floats) -> list[Segment]:
        """Take frames and their probabilities of speech; return the utterances that they end."""
        frames[:, columns.SPEECH] = speech
        self._kept.append(frames)
        spans = np.empty((len(frames) // PAUSE + 2, 2))
        count = _scan(frames, self._state, spans)
        utterances = self._cut(spans[:count]) if count else []
        start = self._state[_START]
        needed = self._state[_NOW] - _LONGEST_LEAD if start == _CLOSED else start
        while self._kept and self._first_kept + len(self._kept[0]) <= needed:
            self._first_kept += len(self._kept.pop(0))
        return utterances

    def flush(self) -> list[Segment]:
        """End the open utterance, if there is one."""
        start, end = self._state[_START], self._state[_LAST_ACTIVE] + 1 + _TAIL
        self._state[_START] = _CLOSED
        return [] if start == _CLOSED else self._cut(np.array([[start, end]]))

    def _cut(self, spans: Vector) -> list[Segment]:
        cuts = [Segment(a, self._frames(a, b)) for a, b in spans.astype(int).tolist()]
        return [cut for cut in cuts if _is_speech(cut.frames)]

    def _frames(self, start: int, end: int) -> Frames:
        parts, first = [], self._first_kept
        for chunk in self._kept:
            parts.append(chunk[max(start - first, 0) : max(end - first, 0)])
            first += len(chunk)
        return np.concatenate(parts)


def _is_speech(frames: Frames) -> bool:
    voiced = frames[:, columns.F0] > 0
    sure = frames[:, columns.SPEECH] > _SURE
    return bool(
        len(frames) >= _SHORTEST
        and np.count_nonzero(voiced) >= _FEWEST_VOICED
        and np.count_nonzero(sure) >= _FEWEST_SURE
    )


@kernel
def _scan(frames: Frames, state: Vector, spans: Vector) -> int:
    """Write the first and past-the-last frame of each stretch that ends; return their count."""
    count = 0
    for row in range(len(frames)):
        now, frame, is_open = state[_NOW], frames[row], state[_START] != _CLOSED
        state[_NOW] += 1
        audible = frame[columns.LEVEL] > frame[columns.FLOOR] + _ABOVE_FLOOR_DB
        if frame[columns.F0] == 0:
            state[_ONSET] = now - 2
        likely = frame[columns.SPEECH] > (_STAY_OPEN if is_open else _OPEN)
        if likely and (audible or frame[columns.F0] > 0):
            state[_LAST_ACTIVE] = now
            if not is_open:
                onset = max(min(now - _LEAD, state[_ONSET]), now - _LONGEST_LEAD)
                state[_START], state[_SPLIT_DEPTH] = max(onset, state[_FREE]), np.inf
        # The deepest pause so far is where long speech will be split.
        depth = max(frame[columns.LEVEL], frame[columns.FLOOR]) + 20 * frame[columns.SPEECH]
        state[_DEPTH] += 0.2 * (depth - state[_DEPTH])
        if not is_open:
            continue
        if now - state[_START] >= _EARLIEST_SPLIT and state[_DEPTH] < state[_SPLIT_DEPTH]:
            state[_SPLIT], state[_SPLIT_DEPTH] = now - 2, state[_DEPTH]
        if now - state[_LAST_ACTIVE] >= PAUSE:
            end, next_start = state[_LAST_ACTIVE] + 1 + _TAIL, float(_CLOSED)
        elif now - state[_START] >= LONGEST - 1:
            end = next_start = state[_SPLIT]
            state[_SPLIT_DEPTH] = np.inf
        else:
            continue
        spans[count, 0], spans[count, 1] = state[_START], end
        state[_START], state[_FREE] = next_start, end
        count += 1
    return count
