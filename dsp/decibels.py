"""Power to decibels and back, several times faster than by general functions, and to 0.001 dB."""

from functools import partial

import numpy as np

from dsp.jit import inline, kernel
from dsp.units import Floats

OCTAVE_DB = np.float32(10 * np.log10(2))
_FRACTIONS = np.linspace(0, 1, 65)
_CURVE = tuple(np.polyfit(_FRACTIONS, 10 * np.log10(1 + _FRACTIONS), 5).astype(np.float32))
_DOUBLING = tuple(np.polyfit(_FRACTIONS, 2**_FRACTIONS, 5).astype(np.float32))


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
    return _polynomial(_CURVE, fraction) + OCTAVE_DB * exponent


@partial(inline, reorder=False)
def power_of(level_db: np.float32) -> np.float32:
    """The inverse of `decibel`, from -379 to 382 dB."""
    octaves = level_db * np.float32(1 / OCTAVE_DB)
    exponent = np.int32(octaves + np.float32(127))
    fraction = octaves - (np.float32(exponent) - np.float32(127))
    return _polynomial(_DOUBLING, fraction) * np.int32(exponent << 23).view(np.float32)


@partial(inline, reorder=False)
def _polynomial(coefficients: tuple[np.float32, ...], x: np.float32) -> np.float32:
    a, b, c, d, e, f = coefficients  # a loop here would keep the caller's from being vectorised
    return ((((a * x + b) * x + c) * x + d) * x + e) * x + f


@kernel
def _convert(values: Floats) -> None:
    for i in range(len(values)):
        values[i] = decibel(values[i])
