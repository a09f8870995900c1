"""A high-pass filter with its zeros on 0, 50 and 60 Hz: it removes offsets and mains hum.

Sample by sample, each output would wait for the last. So the filter is split into one decaying
mode for each pole, and a matrix takes a block of samples, and the modes, to the next of each.
"""

from functools import partial

import numpy as np

from dsp.jit import inline, kernel
from dsp.lanes import LANES, Lanes, absolute, load, spread, store, where_less
from dsp.records import Box, floats, layout, new_box
from dsp.units import HOP, RATE, Floats, Samples

_ZEROS_HZ = np.array([50, -50, 60, -60])  # and 0, since the filter runs on differences
_POLES_HZ, _BANDWIDTHS_HZ = np.array([0, 45, 62, -45, -62]), np.array([60, 60, 30, 60, 30])
_BLOCK, _MODES = 16, 6  # the real and imaginary parts of the first three poles' modes
_WIDTH = _BLOCK + LANES
_TINY = 1e-12  # far below 24-bit audio; keeps later stages out of slow subnormal numbers


def _block_matrix() -> Floats:
    """A row for each difference and each mode: what it adds to the outputs and the next modes."""
    zeros = np.exp(2j * np.pi * _ZEROS_HZ / RATE)
    poles = np.exp(np.pi * (2j * _POLES_HZ - _BANDWIDTHS_HZ) / RATE)
    residues = [np.prod(pole - zeros) / np.prod(pole - poles[poles != pole]) for pole in poles[:3]]
    weights = np.array(residues) * [1, 2, 2]  # a conjugate pole adds as much again
    inputs = np.eye(_BLOCK + _MODES)
    modes = inputs[:, _BLOCK:].copy().view(complex)
    matrix = np.zeros((len(inputs), _WIDTH), np.float32)
    for i in range(_BLOCK):
        modes = modes * poles[:3] + inputs[:, i, None]
        matrix[:, i] = (modes * weights).sum(axis=1).real
    matrix[:, _BLOCK : _BLOCK + _MODES] = modes.view(float)
    return matrix


_MATRIX = _block_matrix()
_STATE = layout(results=floats(_WIDTH), steps=floats(HOP), last=np.float32, started=bool)


class HumFilter:
    def __init__(self) -> None:
        self._state = new_box(_STATE)

    def feed(self, hops: Samples) -> Samples:
        """Filter the next whole hops in place."""
        _filter(hops, self._state)
        return hops


@kernel
def _filter(samples: Samples, box: Box) -> None:
    state = box[0]
    steps, results = state.steps, state.results
    for hop in range(0, len(samples), HOP):
        steps[0] = samples[hop] - state.last if state.started else 0  # an offset is not a step
        for i in range(1, HOP):
            steps[i] = samples[np.uint64(hop + i)] - samples[np.uint64(hop + i - 1)]
        state.last, state.started = samples[hop + HOP - 1], True
        for start in range(0, HOP, _BLOCK):
            fresh = _product(steps, start, 0, _BLOCK)
            sums = fresh + _product(results, _BLOCK, _BLOCK, _MODES)
            store(results, 0, where_less(absolute(sums), _TINY, 0, sums))
            store(samples, hop + start, load(results, 0, _BLOCK))


@partial(inline, reorder=False)  # so that only the last few sums wait for the block before
def _product(values: Floats, start: int, first_row: int, rows: int) -> Lanes:
    sums = spread(0, _WIDTH)
    for i in range(rows):
        sums += values[np.uint64(start + i)] * load(_MATRIX, (first_row + i) * _WIDTH, _WIDTH)
    return sums
