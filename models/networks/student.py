"""A small convolutional network that was taught to describe speech as Whisper's first blocks do."""

import numpy as np
from numpy.typing import NDArray

from dsp import columns
from dsp.decibels import decibels
from dsp.features.accumulator import mel_power
from dsp.jit import kernel
from dsp.spectrum import MEL_WIDTH_HZ
from dsp.units import RATE, Samples
from models.bundle import BundleError
from models.networks.loudness import FLOOR_POWER, speech_power

INPUTS = columns.MEL_BANDS + 4
# Each stage halves the frame rate, then has one residual convolution for each dilation.
STAGES = ((160, (1, 2)), (256, (1, 2, 4, 1)))
FEATURES, OUTPUTS = 512, 256
_FLOOR = (FLOOR_POWER * MEL_WIDTH_HZ / (RATE / 2)).astype(np.float32)


def layer_shapes() -> dict[str, tuple[int, int]]:
    """Inputs and outputs of each linear layer."""
    shapes, previous = {}, INPUTS
    for stage, (width, dilations) in enumerate(STAGES):
        shapes[f"halve{stage}"], shapes[f"context{stage}"] = (4 * previous, width), (width, width)
        shapes |= {f"block{stage}{i}": (3 * width, width) for i in range(len(dilations))}
        previous = width
    return shapes | {"widen": (previous, FEATURES), "out": (FEATURES, OUTPUTS)}


def input_features(frames: Samples) -> Samples:
    """The network's input, shape (frames, INPUTS), which gain does not change."""
    x = np.empty((len(frames), INPUTS), np.float32)
    x[:, :-4] = (decibels(mel_power(frames) / np.float32(speech_power(frames)) + _FLOOR) + 36) / 12
    voiced = frames[:, columns.F0] > 0
    octaves = np.log2(np.where(voiced, frames[:, columns.F0], 200) / 200)
    x[:, -4], x[:, -3], x[:, -2] = voiced, 2 * octaves, 2 * frames[:, columns.PERIODICITY] - 1
    x[0, -1] = 0
    x[1:, -1] = (30 * (octaves[1:] - octaves[:-1])).clip(-2, 2) * (voiced[1:] & voiced[:-1])
    return x


class Student:
    size = OUTPUTS

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        """`weights` holds each layer with its bias as the last row."""
        expected = {name: (rows + 1, width) for name, (rows, width) in layer_shapes().items()}
        if {name: array.shape for name, array in weights.items()} != expected:
            raise BundleError("the model's student network is missing or has the wrong shape.")
        self._layers = {name: array.astype(np.float32) for name, array in weights.items()}

    def embed(self, frames: Samples) -> Samples:
        x = input_features(frames)
        for stage, (_, dilations) in enumerate(STAGES):
            if stage:
                x = self._convolve(f"halve{stage}", x, stride=2)
            else:  # the input is not rectified, so it has no zeros to skip
                padded = np.concatenate([np.zeros_like(x[:1]), x, np.zeros_like(x[:2])])
                taps = [padded[tap::2][: len(x) // 2] for tap in range(4)]
                x = self._apply("halve0", np.concatenate(taps, axis=1))
            x += self._apply(f"context{stage}", _rectified_mean(x))
            for i, reach in enumerate(dilations):
                x += self._convolve(f"block{stage}{i}", x, reach=reach)
        return self._apply("out", _rectified_mean(self._convolve("widen", x, reach=0)))

    def _apply(self, name: str, x: Samples) -> Samples:
        layer = self._layers[name]
        return x @ layer[:-1] + layer[-1]

    def _convolve(self, name: str, x: Samples, *, reach: int = 1, stride: int = 1) -> Samples:
        """Rectify, then convolve with taps `reach` apart, starting one tap before each step."""
        layer = self._layers[name]
        out = np.empty((len(x) // stride, layer.shape[1]), np.float32)
        out[:] = layer[-1]
        units = np.zeros((len(x), x.shape[1] + 8), np.uint32)
        values = np.zeros(units.shape, np.float32)
        _convolve(x, layer, reach, stride, units, values, np.empty(len(x), np.int64), out)
        return out


def _rectified_mean(x: Samples) -> Samples:
    return np.maximum(x, 0).sum(axis=0) / len(x)


@kernel
def _convolve(
    x: Samples,
    layer: Samples,
    reach: int,
    stride: int,
    units: NDArray[np.uint32],
    values: Samples,
    counts: NDArray[np.int64],
    out: Samples,
) -> None:
    """Most units are silent after rectifying, so skipping them beats a dense matrix product."""
    width = x.shape[1]
    for row in range(len(x)):
        count = np.uint64(0)
        for unit in range(width):
            units[row, count], values[row, count] = unit, max(x[row, unit], np.float32(0))
            count += np.uint64(x[row, unit] > 0)
        counts[row] = count
    for tap in range(len(layer) // width):  # one tap's weights stay in cache for every step
        w = layer[tap * width :]
        for step in range(len(out)):
            row, total = step * stride + (tap - 1) * reach, out[step]
            if not 0 <= row < len(x):
                continue
            for first in range(0, counts[row], 8):
                u, v = units[row, first:], values[row, first:]
                a, b, c, d = w[u[0]], w[u[1]], w[u[2]], w[u[3]]
                e, f, g, h = w[u[4]], w[u[5]], w[u[6]], w[u[7]]
                v0, v1, v2, v3, v4, v5, v6, v7 = v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]
                for j in range(len(total)):
                    near = v0 * a[j] + v1 * b[j] + v2 * c[j] + v3 * d[j]
                    total[j] += near + v4 * e[j] + v5 * f[j] + v6 * g[j] + v7 * h[j]
