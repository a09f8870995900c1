"""A pitch contour and the statistics that several feature sets take from it."""

from typing import NamedTuple

import numpy as np

from dsp.jit import kernel
from dsp.units import FRAME_S, Vector


class Summary(NamedTuple):
    """All 0 for an empty series. Positions run from 0 at its start to 1 at its end."""

    mean: float
    variance: float
    max: float
    min: float
    max_position: float
    min_position: float
    median: float


def summarise(series: Vector) -> Summary:
    if not len(series):
        return Summary(0, 0, 0, 0, 0, 0, 0)
    return Summary(*_summarise(series, np.sort(series)))


@kernel
def _summarise(
    series: Vector, ordered: Vector
) -> tuple[float, float, float, float, float, float, float]:
    count = len(series)
    total = spread = 0.0
    highest = lowest = 0
    for i in range(count):
        total += series[i]
        highest = i if series[i] > series[highest] else highest
        lowest = i if series[i] < series[lowest] else lowest
    for i in range(count):
        spread += (series[i] - total / count) ** 2
    median = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2
    last = max(count - 1, 1)
    extremes = series[highest], series[lowest], highest / last, lowest / last
    return total / count, spread / count, *extremes, median


class Contour:
    """Pitch for each frame, with at least one voiced. Derivatives stay within voiced regions."""

    def __init__(self, f0_hz: Vector) -> None:
        self.f0_hz = f0_hz
        self.is_voiced = f0_hz > 0
        self.voiced_hz = f0_hz[self.is_voiced]
        padded = np.concatenate([[False], self.is_voiced, [False]])
        edges = (padded[1:] != padded[:-1]).nonzero()[0]
        self.region_lengths = edges[1::2] - edges[::2]

        steps = (f0_hz[1:] - f0_hz[:-1]) / FRAME_S
        paired = self.is_voiced[1:] & self.is_voiced[:-1]
        tripled = paired[1:] & paired[:-1]
        into, out_of = steps[:-1][tripled], steps[1:][tripled]
        self.velocity = steps[paired]  # Hz/s
        self.acceleration = (out_of - into) / FRAME_S  # Hz/s²
        self.peaks = np.count_nonzero((into > 0) & (out_of < 0))
        self.troughs = np.count_nonzero((into < 0) & (out_of > 0))
        self.pitch = summarise(self.voiced_hz)
        self.voiced_st = 12 * np.log2(self.voiced_hz / 100)  # semitones above 100 Hz
        self.semitones = summarise(self.voiced_st)
        self.derivative = summarise(self.velocity)
