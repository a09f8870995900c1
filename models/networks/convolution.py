"""A convolution over time. Most units are silent after rectifying, so it skips them."""

import numpy as np
from numpy.typing import NDArray

from dsp.jit import kernel
from dsp.lanes import load, prefetch, spread, store
from dsp.records import aligned_zeros, floats
from dsp.units import Floats, Layer

_PANEL = 32  # outputs worked on at once: one tap's weights for them fit in the fastest cache


class Convolution:
    def __init__(self, layer: np.ndarray) -> None:
        """`layer` has a row for each input of each tap, then the bias, and a column for each
        output. The outputs are a multiple of 32."""
        rows, self._outputs = layer.shape
        self._panels = aligned_zeros(self._outputs // _PANEL, floats(rows, _PANEL))
        self._panels[:] = layer.reshape(rows, -1, _PANEL).swapaxes(0, 1)

    def apply(self, x: Floats, *, reach: int = 1, stride: int = 1, rectify: bool = True) -> Floats:
        """(steps, inputs) -> (steps // stride, outputs).

        Taps are `reach` apart, and start one tap before each step.
        """
        out = np.empty((len(x) // stride, self._outputs), np.float32)
        room = x.size + len(x)
        active = np.empty(room, np.uint32), np.empty(room, np.float32), np.empty(len(x) + 1, int)
        _convolve(x, self._panels, reach, stride, rectify, *active, out)
        return out


@kernel
def _convolve(
    x: Floats,
    panels: Layer,
    reach: int,
    stride: int,
    rectify: bool,
    places: NDArray[np.uint32],
    values: Floats,
    starts: NDArray[np.int64],
    out: Floats,
) -> None:
    """Each row's active units are listed from `starts[row]`, in pairs: where their weights lie
    in a tap, and their values."""
    inputs, bias = x.shape[1], panels.shape[1] - 1
    least, count = np.float32(0 if rectify else -np.inf), np.uint64(0)
    for row in range(len(x)):
        starts[row] = count
        for unit in range(inputs):
            places[count], values[count] = unit * _PANEL, x[row, unit]
            count += np.uint64(x[row, unit] > least)
        places[count], values[count] = 0, 0
        count += count & np.uint64(1)
    starts[len(x)] = count

    # The weights outgrow the caches and are read in no order, so each step fetches a share of
    # the next tap's. A few steps need too few of them for that to pay.
    share = inputs // len(out) + 1 if len(out) > 4 else 0
    for panel in range(len(panels)):
        for step in range(len(out)):
            store(out[step], panel * _PANEL, load(panels[panel], bias * _PANEL, _PANEL))
        for tap in range(bias // inputs):
            weights = panels[panel][tap * inputs :]
            for step in range(len(out)):
                for unit in range(inputs + step * share, inputs + (step + 1) * share):
                    prefetch(weights, unit * _PANEL)
                    prefetch(weights, unit * _PANEL + _PANEL // 2)
                row = step * stride + (tap - 1) * reach
                if 0 <= row < len(x):
                    even, odd = load(out[step], panel * _PANEL, _PANEL), spread(0, _PANEL)
                    for pair in range(starts[row] >> 1, starts[row + 1] >> 1):
                        first, second = np.uint64(2 * pair), np.uint64(2 * pair + 1)
                        even += values[first] * load(weights, places[first], _PANEL)
                        odd += values[second] * load(weights, places[second], _PANEL)
                    store(out[step], panel * _PANEL, even + odd)
