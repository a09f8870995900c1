"""A large linear layer. An x86 processor multiplies 16-bit integers twice as fast as floats."""

import platform
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.typing import NDArray

from dsp.jit import inline, kernel
from dsp.lanes import LANES, Lanes, intrinsic, lanewise, load, prefetch, spread, store, total
from dsp.records import aligned_zeros, floats
from dsp.units import Floats, Layer

_LENGTH = 32_000  # of each rounded row and column, so that no sum of products overflows 32 bits
_ROWS, _PANEL = 4, 2 * LANES  # worked on at once
_RUN = 4  # pairs of inputs from one prefetch to the next
_INTEGERS = ir.VectorType(cgutils.int32_t, LANES)


class FloatLinear:
    def __init__(self, weights: Layer, bias: Floats) -> None:
        """`weights` is shaped (outputs, inputs), both multiples of 16."""
        self._weights, self._bias = weights, bias

    def apply(self, x: Floats) -> Floats:
        """(rows, inputs) -> (rows, outputs)."""
        out = x @ self._weights.T
        out += self._bias
        return out


class IntegerLinear:
    """The same, to a few parts in ten thousand. Two integers travel in the place of each float."""

    def __init__(self, weights: Layer, bias: Floats) -> None:
        pairs, scales = _rounded(np.ascontiguousarray(weights))
        self._panels = aligned_zeros(len(pairs) // _PANEL, floats(pairs.shape[1], _PANEL))
        self._panels[:] = pairs.reshape(-1, _PANEL, pairs.shape[1]).swapaxes(1, 2)
        self._columns = np.stack([scales, bias])

    def apply(self, x: Floats) -> Floats:
        pairs, scales = _rounded(x)
        out = np.empty((len(pairs), self._columns.shape[1]), np.float32)
        _multiply(pairs, scales, self._panels, self._columns, out)
        return out[: len(x)]


Linear = IntegerLinear if platform.machine() in ("x86_64", "AMD64") else FloatLinear


def _rounded(rows: Floats) -> tuple[Floats, Floats]:
    """Each row as pairs of integers, and the worth of 1 in it. Zeros fill up the last _ROWS."""
    count = len(rows) + -len(rows) % _ROWS
    integers, scales = np.zeros((count, rows.shape[1]), np.int16), np.zeros(count, np.float32)
    _round(rows, integers, scales)
    return integers.view(np.float32), scales


@kernel
def _round(rows: Floats, integers: NDArray[np.int16], scales: Floats) -> None:
    for row in range(len(rows)):
        squares = spread(1e-30, _PANEL)
        for i in range(0, rows.shape[1], _PANEL):
            squares += load(rows[row], i, _PANEL) * load(rows[row], i, _PANEL)
        gain = np.float32(_LENGTH / np.sqrt(total(squares)))
        scales[row] = 1 / gain
        for i in range(rows.shape[1]):
            integers[row, i] = np.int32(np.rint(rows[row, i] * gain))


@kernel
def _multiply(pairs: Floats, scales: Floats, panels: Layer, columns: Floats, out: Floats) -> None:
    depth = pairs.shape[1]
    step = _RUN * _PANEL * _ROWS // len(pairs) + 1  # so the next panel is fetched during this one
    for panel in range(len(panels)):
        weights, column, ahead = panels[panel], panel * _PANEL, depth * _PANEL
        for row in range(0, len(pairs), _ROWS):
            first, second, third, fourth = (
                pairs[row],
                pairs[row + 1],
                pairs[row + 2],
                pairs[row + 3],
            )
            a = b = c = d = spread(0, _PANEL)
            for run in range(depth // _RUN):
                prefetch(weights, ahead)
                ahead += step
                for k in range(_RUN):
                    i = np.uint64(run * _RUN + k)
                    lanes = load(weights, i * np.uint64(_PANEL), _PANEL)
                    a, b = _add_products(a, lanes, first[i]), _add_products(b, lanes, second[i])
                    c, d = _add_products(c, lanes, third[i]), _add_products(d, lanes, fourth[i])
            _finish(a, scales[row], columns, column, out[row])
            _finish(b, scales[row + 1], columns, column, out[row + 1])
            _finish(c, scales[row + 2], columns, column, out[row + 2])
            _finish(d, scales[row + 3], columns, column, out[row + 3])


@inline
def _finish(sums: Lanes, scale: float, columns: Floats, start: int, out: Floats) -> None:
    scales, bias = load(columns[0], start, _PANEL), load(columns[1], start, _PANEL)
    store(out, start, _to_floats(sums) * scale * scales + bias)


@intrinsic
def _add_products(_: Any, sums: Any, pairs: Any, pair: Any) -> Any:
    """Add to each lane's 32-bit integer the dot product of its pair and `pair`."""

    def generate(builder: Any, sums: Any, *factors: Any) -> Any:
        halves, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
        products = builder.mul(*(builder.sext(builder.bitcast(x, halves), wide) for x in factors))
        even, odd = (
            builder.shuffle_vector(products, products, _INTEGERS([*range(first, 2 * LANES, 2)]))
            for first in (0, 1)
        )
        added = builder.add(builder.bitcast(sums, _INTEGERS), builder.add(even, odd))
        return builder.bitcast(added, sums.type)

    return sums(sums, pairs, pair), lanewise(generate)


@intrinsic
def _to_floats(_: Any, sums: Any) -> Any:
    return sums(sums), lanewise(
        lambda builder, x: builder.sitofp(builder.bitcast(x, _INTEGERS), x.type)
    )
