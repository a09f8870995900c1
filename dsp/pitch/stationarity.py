"""RAPT's spectral stationarity: how little the vocal tract changes from frame to frame."""

import numpy as np

from dsp.decibels import decibel
from dsp.jit import inline
from dsp.lanes import LANES, load, spread, store, total
from dsp.records import Record, floats, layout
from dsp.units import HOP, Samples
from dsp.vectors import levinson

_ORDER = 6
_WIDTH = 2 * HOP
_WINDOW = np.hanning(_WIDTH).astype(np.float32)
_EMPHASIS = 0.65
_RUN = 4 * LANES
_BY_LAG = np.dtype((np.float64, _ORDER + 1))

STATIONARITY = layout(
    windowed=floats(_WIDTH + LANES),  # then zeros
    autocorrelation=_BY_LAG,  # 1 at lag 0
    previous=_BY_LAG,  # the last frame's
    predictor=_BY_LAG,
)


@inline
def measure_stationarity(state: Record, samples: Samples, centre: int, frame: Record) -> None:
    """Fill in the `steadiness` and `bright_db` of the frame around `samples[centre]`."""
    windowed, autocorrelation, predictor = state.windowed, state.autocorrelation, state.predictor
    for i in range(0, _WIDTH, _RUN):
        at = centre - _WIDTH // 2 + i
        emphasised = load(samples, at, _RUN) - _EMPHASIS * load(samples, at - 1, _RUN)
        store(windowed, i, load(_WINDOW, i, _RUN) * emphasised)
    for lag in range(_ORDER + 1):
        sums = spread(0, _RUN)
        for i in range(0, _WIDTH, _RUN):
            sums += load(windowed, i, _RUN) * load(windowed, i + lag, _RUN)
        state.previous[lag], autocorrelation[lag] = autocorrelation[lag], total(sums)
    energy = autocorrelation[0] * 1.001 + 1e-20  # a little white noise steadies the solution
    for lag in range(1, _ORDER + 1):
        autocorrelation[lag] /= energy
    autocorrelation[0] = 1
    residual = levinson(autocorrelation, predictor)
    mismatch = 0.0
    for i in range(_ORDER + 1):
        mismatch += predictor[i] * predictor[i]
        for j in range(i):
            mismatch += 2 * predictor[i] * predictor[j] * state.previous[i - j]
    itakura = max(mismatch / residual, residual / mismatch)
    frame.steadiness = 0.2 / (itakura - 0.8)
    frame.bright_db = decibel(np.float32(energy / _WIDTH))
