"""A small convolutional network that was taught to describe speech as Whisper's first blocks do."""

import numpy as np

from dsp import columns
from dsp.decibels import decibel, power_of
from dsp.jit import kernel
from dsp.spectrum import MEL_WIDTH_HZ
from dsp.units import RATE, Floats, Frames
from models.bundle import BundleError, Weights
from models.networks.convolution import Convolution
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


def input_features(frames: Frames) -> Floats:
    """The network's input, shape (frames, INPUTS), which gain does not change."""
    x = np.empty((len(frames), INPUTS), np.float32)
    _describe(frames, speech_power(frames), x)
    return x


@kernel
def _describe(frames: Frames, speech: float, x: Floats) -> None:
    gain, last_hz = np.float32(1 / speech), np.float32(0)
    for row in range(len(frames)):
        for band in range(columns.MEL_BANDS):
            level_db = decibel(power_of(frames[row, columns.MEL + band]) * gain + _FLOOR[band])
            x[row, band] = (level_db + np.float32(36)) / np.float32(12)
        f0_hz = frames[row, columns.F0]
        octaves = np.log2(f0_hz / np.float32(200)) if f0_hz > 0 else 0
        glide = octaves - x[row - 1, -3] / 2 if f0_hz > 0 and last_hz > 0 else 0
        x[row, -4], x[row, -3] = f0_hz > 0, 2 * octaves
        x[row, -2], x[row, -1] = (
            2 * frames[row, columns.PERIODICITY] - 1,
            min(max(30 * glide, -2), 2),
        )
        last_hz = f0_hz


class Student:
    size = OUTPUTS

    def __init__(self, weights: Weights) -> None:
        """`weights` holds each layer with its bias as the last row."""
        expected = {name: (rows + 1, width) for name, (rows, width) in layer_shapes().items()}
        if {name: array.shape for name, array in weights.items()} != expected:
            raise BundleError("the model's student network is missing or has the wrong shape.")
        self._layers = {name: Convolution(array) for name, array in weights.items()}

    def embed(self, frames: Frames) -> Floats:
        """Shape (OUTPUTS,)."""
        x, layers = input_features(frames), self._layers
        for stage, (_, dilations) in enumerate(STAGES):
            x = layers[f"halve{stage}"].apply(x, stride=2, rectify=stage > 0)
            x += layers[f"context{stage}"].apply(_rectified_mean(x), reach=0)
            for i, reach in enumerate(dilations):
                x += layers[f"block{stage}{i}"].apply(x, reach=reach)
        return layers["out"].apply(_rectified_mean(layers["widen"].apply(x, reach=0)), reach=0)[0]


def _rectified_mean(x: Floats) -> Floats:
    """Shape (1, units)."""
    mean = np.zeros((1, x.shape[1]), np.float32)
    _add_rectified(x, mean)
    return mean


@kernel
def _add_rectified(x: Floats, mean: Floats) -> None:
    share = np.float32(1 / len(x))
    for row in range(len(x)):
        for unit in range(x.shape[1]):
            mean[0, unit] += share * max(x[row, unit], np.float32(0))
