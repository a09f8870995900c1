"""Samples in, spoken utterances out: the front of the one analysis path."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dsp import columns
from dsp.frames import FrameTracker
from dsp.pitch import LATENCY
from dsp.preprocess import Preprocessor
from dsp.segmenter import Segment, Segmenter
from dsp.units import RATE, Samples
from models.networks.gate import Gate

SILENCE_DB = -120.0


class UtteranceFinder:
    """One unbroken stretch of sound. `f0_hz` and `level_db` are for meters."""

    def __init__(self, rate: int = RATE, channels: int = 1) -> None:
        self._hops, self._tracker = Preprocessor(rate, channels), FrameTracker()
        self._gate, self._segmenter = Gate(), Segmenter()
        self.f0_hz, self.level_db = 0.0, SILENCE_DB

    @property
    def speaking(self) -> bool:
        return self._segmenter.is_open

    def feed(self, samples: NDArray[np.number]) -> Iterator[Segment]:
        for hops in self._hops.feed(samples):
            yield from self._advance(hops)

    def flush(self) -> Iterator[Segment]:
        yield from self._advance(self._hops.flush(LATENCY))
        yield from self._segmenter.flush()

    def _advance(self, hops: Samples) -> list[Segment]:
        frames = self._tracker.feed(hops)
        if len(frames):
            self.f0_hz = float(frames[-1, columns.F0])
            self.level_db = max(float(frames[:, columns.LEVEL].max()), SILENCE_DB)
        return self._segmenter.feed(frames, self._gate.score(frames))


def find_utterances(samples: Samples) -> list[Segment]:
    """The utterances of a 16 kHz mono recording."""
    finder = UtteranceFinder()
    return [*finder.feed(samples), *finder.flush()]
