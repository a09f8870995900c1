"""Inner loops shared by kernels. Unsigned indices let the compiler vectorise them."""

import numpy as np

from dsp.jit import inline
from dsp.lanes import LANES, load, store
from dsp.units import Floats, Vector


@inline
def dot(left: Floats, left_start: int, right: Floats, right_start: int, length: int) -> np.float32:
    """Dot product of two stretches of `length` values."""
    total = np.float32(0)
    for i in range(length):
        total += left[np.uint64(left_start + i)] * right[np.uint64(right_start + i)]
    return total


@inline
def drop_oldest(values: Floats, count: int) -> None:
    """Move `values[count:]` to the front. Both lengths are multiples of LANES."""
    for i in range(0, len(values) - count, LANES):
        store(values, i, load(values, i + count, LANES))


@inline
def levinson(autocorrelation: Vector, predictor: Vector) -> float:
    """Fill in the linear predictor; return the energy that it leaves."""
    predictor[0], residual = 1.0, autocorrelation[0]
    for order in range(1, len(predictor)):
        reflection = predictor[order] = 0.0
        for i in range(order):
            reflection -= predictor[i] * autocorrelation[order - i]
        reflection /= residual
        for i in range(order // 2 + 1):
            low, high = predictor[i], predictor[order - i]
            predictor[i], predictor[order - i] = low + reflection * high, high + reflection * low
        residual *= 1 - reflection * reflection
    return residual
