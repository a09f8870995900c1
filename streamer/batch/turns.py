"""Cuts utterances where the speaker changes."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from dsp import columns
from dsp.segmenter import LONGEST_PAUSE, Segment
from dsp.units import FRAME_S
from streamer.batch.praat import Interval

_SHORTEST, _FEWEST_VOICED = 22, 8  # frames; less is the edge of another speaker's word


class _Stretch(NamedTuple):
    first_frame: int
    end_frame: int
    speaker: str


class Turns:
    """One recording's turns. Where several speak at once, the sound is nobody's."""

    def __init__(self, turns: Iterable[Interval]) -> None:
        spans = [_Stretch(round(a / FRAME_S), round(b / FRAME_S), who) for a, b, who in turns]
        self.speakers = sorted({span.speaker for span in spans})
        self._alone = list(_alone(spans))

    def split(self, utterance: Segment) -> Iterator[tuple[str, Segment]]:
        """The parts of an utterance in which one speaker has the floor, each with the name."""
        first, end = utterance.first_frame, utterance.first_frame + len(utterance.frames)
        for index in range(
            bisect_right(self._alone, first, key=lambda stretch: stretch.end_frame),
            bisect_right(self._alone, end, key=lambda stretch: stretch.first_frame),
        ):
            stretch = self._alone[index]
            start = max(stretch.first_frame, first)
            frames = utterance.frames[start - first : stretch.end_frame - first]
            voiced = np.count_nonzero(frames[:, columns.F0])
            if len(frames) >= _SHORTEST and voiced >= _FEWEST_VOICED:
                yield stretch.speaker, Segment(start, frames)


def _alone(spans: list[_Stretch]) -> Iterator[_Stretch]:
    """The stretches with exactly one speaker, joined over pauses that may end no utterance."""
    changes = sorted(
        (frame, span.speaker, step)
        for span in spans
        if span.end_frame > span.first_frame
        for frame, step in ((span.first_frame, 1), (span.end_frame, -1))
    )
    talking: Counter[str] = Counter()
    stretches = []
    for (frame, speaker, step), (next_frame, _, _) in pairwise(changes):
        talking += Counter({speaker: step})  # which drops a count of zero
        if next_frame - frame >= (1 if talking else LONGEST_PAUSE):
            stretches.append(_Stretch(frame, next_frame, min(talking) if len(talking) == 1 else ""))
    for speaker, run in groupby(stretches, key=lambda stretch: stretch.speaker):
        joined = list(run)
        if speaker:
            yield _Stretch(joined[0].first_frame, joined[-1].end_frame, speaker)
