"""Cuts frames into voiced utterances."""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsp import columns
from dsp.jit import kernel
from dsp.records import Box, layout, new_box
from dsp.units import FRAME_S, HOP, Floats, Frames, Samples
from dsp.vectors import dot

# A pause ends an utterance after the shorter time if no new sound is on its way, else the longer.
_SHORTEST_PAUSE, LONGEST_PAUSE = 18, 34  # frames
_SWELL, _SWELL_SMOOTHING = 2.0, 0.3  # a new sound has this many times the recent power
_JUDGED_AFTER = 12  # frames from a sound's first hop until the gate has had its say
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


_CLOSED = -1
_STATE = layout(  # times are frame numbers
    now=int,
    start=int,  # of the open utterance, or _CLOSED
    last_active=int,
    onset=int,  # of the latest voiced sound
    free=int,  # the end of the last utterance
    split=int,  # the deepest pause so far, where long speech will be split
    split_depth=float,
    depth=float,
    power=float,  # of the latest hops
    swell=int,  # when a new sound last came in them
)


class Segmenter:
    def __init__(self) -> None:
        self._state = new_box(_STATE)
        self._state["start"] = _CLOSED
        self._kept: deque[Frames] = deque()  # the open utterance so far, or enough for its lead
        self._first_kept, self._now, self._start = 0, 0, _CLOSED
        self.frames_to_end = 1  # no utterance or scrap ends with fewer new frames
        self.scraps: list[Segment] = []  # what the last call ended, but found too faint or short

    @property
    def is_open(self) -> bool:
        return self._start != _CLOSED

    def open_segment(self, longest: int) -> Segment | None:
        """The last `longest` frames of the open utterance, if there is one."""
        if not self.is_open:
            return None
        start = max(self._start, self._now - longest)
        return Segment(start, self._frames(start, self._now))

    def feed(self, frames: Frames, speech: Floats, ahead: Samples) -> list[Segment]:
        """Take frames and their probabilities of speech; return the utterances that they end.

        `ahead`, shaped (frames, HOP), holds the newest hop that had come as each was settled.
        """
        self._kept.append(frames)
        spans = np.empty((len(frames) // _SHORTEST_PAUSE + 2, 2), np.int64)
        count, self._now, self._start, self.frames_to_end = _scan(
            frames, speech, ahead, self._state, spans
        )
        self.scraps = []
        utterances = self._cut(spans[:count].tolist()) if count else []
        needed = self._now - _LONGEST_LEAD if self._start == _CLOSED else self._start
        while self._kept and self._first_kept + len(self._kept[0]) <= needed:
            self._first_kept += len(self._kept.popleft())
        return utterances

    def flush(self) -> list[Segment]:
        """End the open utterance, if there is one."""
        start, end = self._start, self._state["last_active"].item() + 1 + _TAIL
        self._state["start"] = self._start = _CLOSED
        return self._cut([] if start == _CLOSED else [(start, end)])

    def _cut(self, spans: list[tuple[int, int]]) -> list[Segment]:
        utterances: list[Segment] = []
        self.scraps = []
        for start, end in spans:
            cut = Segment(start, self._frames(start, end))
            (utterances if _is_speech(cut.frames) else self.scraps).append(cut)
        return utterances

    def _frames(self, start: int, end: int) -> Frames:
        parts, first = [], self._first_kept
        for chunk in self._kept:
            stop = first + len(chunk)
            is_inside = start <= first and stop <= end
            parts.append(chunk if is_inside else chunk[max(start - first, 0) : max(end - first, 0)])
            first = stop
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
def _scan(
    frames: Frames, speech: Floats, ahead: Samples, box: Box, spans: NDArray[np.int64]
) -> tuple[int, int, int, int]:
    """Write the first and past-the-last frame of each stretch that ends.

    Returns their count, the state's `now` and `start`, and the fewest frames until the next end.
    """
    state, count = box[0], 0
    for row in range(len(frames)):
        now, frame, is_open = state.now, frames[row], state.start != _CLOSED
        state.now += 1
        frame[columns.SPEECH] = speech[row]
        audible = frame[columns.LEVEL] > frame[columns.FLOOR] + _ABOVE_FLOOR_DB
        if frame[columns.F0] == 0:
            state.onset = now - 2
        likely = frame[columns.SPEECH] > (_STAY_OPEN if is_open else _OPEN)
        if likely and (audible or frame[columns.F0] > 0):
            state.last_active = now
            if not is_open:
                onset = max(min(now - _LEAD, state.onset), now - _LONGEST_LEAD)
                state.start, state.split_depth = max(onset, state.free), np.inf
        depth = max(frame[columns.LEVEL], frame[columns.FLOOR]) + 20 * frame[columns.SPEECH]
        state.depth += 0.2 * (depth - state.depth)
        if not is_open:
            continue
        if now - state.start >= _EARLIEST_SPLIT and state.depth < state.split_depth:
            state.split, state.split_depth = now - 2, state.depth
        power = dot(ahead[row], 0, ahead[row], 0, HOP)
        if power > _SWELL * state.power:
            state.swell = now
        state.power += _SWELL_SMOOTHING * (power - state.power)
        pause = _SHORTEST_PAUSE if now - state.swell >= _JUDGED_AFTER else LONGEST_PAUSE
        if now - state.last_active >= pause:
            end, next_start = state.last_active + 1 + _TAIL, _CLOSED
        elif now - state.start >= LONGEST - 1:
            end = next_start = state.split
            state.split_depth = np.inf
        else:
            continue
        spans[count, 0], spans[count, 1] = state.start, end
        state.start, state.free = next_start, end
        count += 1
    next_end = state.now + _SHORTEST_PAUSE
    if state.start != _CLOSED:
        next_end = min(state.last_active + _SHORTEST_PAUSE, state.start + LONGEST - 1)
    return count, state.now, state.start, max(next_end + 1 - state.now, 1)
