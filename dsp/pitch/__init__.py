"""Pitch by RAPT, from 50 to 1000 Hz, every 10 ms."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsp.pitch.evidence import EvidenceFinder
from dsp.pitch.path import LOOK_BACK, PitchPath
from dsp.preprocess import Preprocessor
from dsp.units import FRAME_S, HOP, MARGIN, RATE, Floats, Samples, Vector

LATENCY = MARGIN // HOP + LOOK_BACK  # frames between a hop going in and its pitch coming out


class Pitch(NamedTuple):
    time_s: Vector  # frame centres
    f0_hz: Floats  # 0 where unvoiced


class PitchTracker:
    """Takes whole hops and gives each frame's pitch, LATENCY frames later."""

    def __init__(self) -> None:
        self._evidence, self._path, self._too_early = EvidenceFinder(), PitchPath(), LATENCY

    def feed(self, hops: Samples) -> tuple[Floats, Floats]:
        """Return the pitch in Hz and the best correlation of each frame that is now settled."""
        f0_hz, periodicity = self._path.feed(self._evidence.feed(hops))
        if skipped := min(self._too_early, len(f0_hz)):
            self._too_early -= skipped
            return f0_hz[skipped:], periodicity[skipped:]
        return f0_hz, periodicity


class PitchStream:
    """Takes samples shaped (n,) or (n, channels), as floats or integers, in any chunks."""

    def __init__(self, rate: int = RATE, channels: int = 1) -> None:
        self._hops, self._tracker, self._done = Preprocessor(rate, channels), PitchTracker(), 0

    def feed(self, samples: NDArray[np.number]) -> Iterator[Pitch]:
        return map(self._track, self._hops.feed(samples))

    def flush(self) -> Iterator[Pitch]:
        yield self._track(self._hops.flush(LATENCY))

    def _track(self, hops: Samples) -> Pitch:
        f0_hz, _ = self._tracker.feed(hops)
        first, self._done = self._done, self._done + len(f0_hz)
        return Pitch(np.arange(first, self._done, dtype=np.float64) * FRAME_S, f0_hz)


def track_pitch(samples: NDArray[np.number], *, rate: int = RATE) -> Pitch:
    """The pitch of samples shaped (n,) or (n, channels), as floats or integers."""
    stream = PitchStream(rate, samples.shape[1] if samples.ndim > 1 else 1)
    return Pitch(*map(np.concatenate, zip(*stream.feed(samples), *stream.flush(), strict=True)))
