"""The signal that pitch is searched in: the voice's first harmonics, at 8 kHz."""

import numpy as np

from dsp.jit import inline
from dsp.lanes import Lanes, load, spread
from dsp.records import Record, floats, layout
from dsp.units import HOP, RATE, Samples

_TAPS = 32
DELAY = _TAPS // 2  # in 16 kHz samples
STEP = HOP // 2
_CUTOFF_HZ = 1200
_SINC = np.sinc(2 * _CUTOFF_HZ / RATE * (np.arange(_TAPS) - (_TAPS - 1) / 2)) * np.hamming(_TAPS)
_LOW_PASS = (_SINC / _SINC.sum()).astype(np.float32)
_PHASE = (_TAPS + HOP) // 2

LOW_BAND = layout(even=floats(_PHASE), odd=floats(_PHASE))


@inline
def low_band(work: Record, samples: Samples, start: int) -> Lanes:
    """STEP samples, from the hop at `start` and the _TAPS before it."""
    for i in range(_PHASE):  # apart, so that each tap reads a contiguous run
        work.even[i] = samples[np.uint64(start - _TAPS + 2 * i)]
        work.odd[i] = samples[np.uint64(start - _TAPS + 2 * i + 1)]
    band = spread(0, STEP)
    for tap in range(_TAPS // 2):  # the filter is symmetric
        pair = load(work.even, tap, STEP) + load(work.odd, _TAPS // 2 - 1 - tap, STEP)
        band += _LOW_PASS[2 * tap] * pair
    return band
