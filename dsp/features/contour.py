"""A pitch contour and the statistics that several feature sets take from it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsp.jit import kernel
from dsp.units import FRAME_S, Vector

_HZ, _SEMITONES, _VELOCITY, _ACCELERATION = range(4)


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
    ordered = series.copy()
    ordered.sort()
    return Summary(*_summarise(series, ordered))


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
        series, lengths = np.empty((4, len(f0_hz))), np.zeros(len(f0_hz), np.int64)
        voiced, regions, bends, self.peaks, self.troughs = _trace(f0_hz, series, lengths)
        self.region_lengths = lengths[:regions]
        self.voiced_hz = series[_HZ, :voiced]
        self.voiced_st = series[_SEMITONES, :voiced]  # above 100 Hz
        self.velocity = series[_VELOCITY, : voiced - regions]  # Hz/s
        self.acceleration = series[_ACCELERATION, :bends]  # Hz/s²
        self.pitch = summarise(self.voiced_hz)
        self.semitones = summarise(self.voiced_st)
        self.derivative = summarise(self.velocity)


@kernel
def _trace(
    f0_hz: Vector, series: Vector, lengths: NDArray[np.int64]
) -> tuple[int, int, int, int, int]:
    """Fill in each series and the regions' lengths.

    Returns the number of voiced frames, regions, accelerations, peaks and troughs.
    """
    voiced = regions = bends = peaks = troughs = run = 0
    into = 0.0
    for frame in range(len(f0_hz)):
        hz = f0_hz[frame]
        run = run + 1 if hz > 0 else 0
        if run == 0:
            continue
        regions += run == 1
        lengths[regions - 1] = run
        series[_HZ, voiced], series[_SEMITONES, voiced] = hz, 12 * np.log2(hz / 100)
        if run > 1:
            out_of = series[_VELOCITY, voiced - regions] = (hz - f0_hz[frame - 1]) / FRAME_S
            if run > 2:
                series[_ACCELERATION, bends] = (out_of - into) / FRAME_S
                bends += 1
                peaks += into > 0 > out_of
                troughs += into < 0 < out_of
            into = out_of
        voiced += 1
    return voiced, regions, bends, peaks, troughs
