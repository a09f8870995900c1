"""Power to decibels, several times faster than a general logarithm and good to 0.001 dB."""

from functools import partial

import numpy as np

from dsp.jit import inline, kernel
from dsp.units import Floats

OCTAVE_DB = np.float32(10 * np.log10(2))
_FRACTIONS = np.linspace(0, 1, 65)
_CURVE = np.polyfit(_FRACTIONS, 10 * np.log10(1 + _FRACTIONS), 5).astype(np.float32)


def decibels(power: Floats) -> Floats:
    """Convert a contiguous array in place. Zero gives -382 dB."""
    _convert(power.reshape(-1))
    return power


@partial(inline, reorder=False)  # so that a value's place in an array does not change its result
def decibel(power: np.float32) -> np.float32:
    """One value, inside a kernel."""
    bits = np.float32(power).view(np.int32)
    exponent = np.float32(np.int32((bits >> 23) - 127))
    fraction = np.float32(np.int32(bits & 0x7FFFFF)) * np.float32(2.0**-23)
    level = np.float32(0)
    for k in range(len(_CURVE)):
        level = level * fraction + _CURVE[k]
    return level + OCTAVE_DB * exponent


@kernel
def _convert(values: Floats) -> None:
    for i in range(len(values)):
        values[i] = decibel(values[i])
