"""RAPT's spectral stationarity: how little the vocal tract changes from frame to frame."""

import numpy as np

from dsp.decibels import decibels
from dsp.jit import kernel
from dsp.units import HOP, MARGIN, Samples, Vector
from dsp.vectors import dot, levinson

_ORDER = 6
_WIDTH = 2 * HOP
_WINDOW = np.hanning(_WIDTH).astype(np.float32)
_EMPHASIS = np.float32(0.65)


class Stationarity:
    def __init__(self) -> None:
        self._previous = np.eye(1, _ORDER + 1)[0]  # the last frame's autocorrelation

    def feed(self, samples: Samples) -> tuple[Samples, Samples]:
        """For each hop with a MARGIN on both sides: its steadiness, from 1 down to 0, and the
        level in dB of the pre-emphasised sound."""
        steadiness, power = np.empty((2, (len(samples) - 2 * MARGIN) // HOP), np.float32)
        windowed = np.zeros(_WIDTH + _ORDER, np.float32)
        _measure(samples, windowed, np.empty((2, _ORDER + 1)), self._previous, steadiness, power)
        return steadiness, decibels(power)


@kernel
def _measure(
    samples: Samples,
    windowed: Samples,
    scratch: Vector,
    previous: Vector,
    steadiness: Samples,
    power: Samples,
) -> None:
    autocorrelation, predictor = scratch[0], scratch[1]
    for frame in range(len(steadiness)):
        start = MARGIN + frame * HOP - (_WIDTH // 2)
        for i in range(_WIDTH):
            earlier = samples[np.uint64(start + i - 1)]
            windowed[i] = _WINDOW[i] * (samples[np.uint64(start + i)] - _EMPHASIS * earlier)
        for lag in range(_ORDER + 1):
            autocorrelation[lag] = dot(windowed, 0, windowed, lag, _WIDTH)
        energy = autocorrelation[0] * 1.001 + 1e-20  # a little white noise steadies the solution
        power[frame] = energy / _WIDTH
        for lag in range(_ORDER + 1):
            autocorrelation[lag] /= energy
        autocorrelation[0] = 1
        residual = levinson(autocorrelation, predictor)
        mismatch = 0.0
        for i in range(_ORDER + 1):
            mismatch += predictor[i] * predictor[i] * previous[0]
            for j in range(i):
                mismatch += 2 * predictor[i] * predictor[j] * previous[i - j]
        itakura = max(mismatch / residual, residual / mismatch)
        steadiness[frame] = 0.2 / (itakura - 0.8)
        for lag in range(_ORDER + 1):
            previous[lag] = autocorrelation[lag]
