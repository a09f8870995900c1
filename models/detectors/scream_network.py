"""A small convolutional network that tells a scream from its rivals, by sound and not loudness."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dsp.decibels import decibels
from dsp.units import HOP, RATE, Floats, Samples
from models.bundle import BundleError

WINDOW_FRAMES = 168  # what one judgement hears
LEAD_FRAMES = 24  # of these, how many precede the sound's onset
BANDS = 112
# Each convolution's channels, size and stride, the last two as (time, frequency).
CONVOLUTIONS = (
    (16, (4, 4), (2, 2)),
    (24, (3, 3), (2, 2)),
    (32, (3, 3), (1, 2)),
    (64, (1, 13), (1, 1)),
    (64, (3, 1), (2, 1)),
    (64, (3, 1), (1, 1)),
)
CHANNELS = 2

_BODY_DB, _PEAK_FRAMES = 11, 5
_NEAR = 1.5  # the ratio of frequencies over which echoes spread a tone that sweeps
_PURE_DB, _PURE_ODDS = 33, -8.0
_SIZE = 1024
_RANGE_DB = 50  # fainter detail belongs to the room and the recorder
# The short taper shows roughness, and the long one how steady each harmonic is.
_TAPERS = np.array(
    [np.pad(np.hanning(size), (_SIZE - size) // 2) / size for size in (320, _SIZE)], np.float32
)
_EDGES_HZ = 1200 * (np.geomspace(1 + 150 / 1200, 1 + 6000 / 1200, BANDS + 2) - 1)
_BAND_WEIGHTS = np.array(
    [
        np.interp(scipy.fft.rfftfreq(_SIZE, 1 / RATE), _EDGES_HZ[i : i + 3], [0, 1, 0])
        for i in range(BANDS)
    ],
    np.float32,
).T
_BAND_WEIGHTS /= _BAND_WEIGHTS.sum(axis=0)


def body(levels_db: Floats) -> NDArray[np.intp]:
    """The frames near a sound's peak level. The first is its onset."""
    return np.flatnonzero(levels_db >= np.sort(levels_db)[-_PEAK_FRAMES:][0] - _BODY_DB)


def spectrogram(window: Samples) -> Floats:
    """Shape (20 ms steps, BANDS, CHANNELS), from 0 up to 1 at the loudest point."""
    scaled = window / (np.abs(window).max() + np.float32(1e-20))
    steps = sliding_window_view(scaled, _SIZE)[:: 2 * HOP]
    power = np.square(np.abs(scipy.fft.rfft(steps[:, None] * _TAPERS)))
    bands = power.reshape(-1, power.shape[-1]) @ _BAND_WEIGHTS
    bands += bands.max() * np.float32(10 ** (-_RANGE_DB / 10))
    levels = decibels(bands).reshape(len(steps), CHANNELS, BANDS).transpose(0, 2, 1)
    return (levels - levels.max()) / _RANGE_DB + 1


def _purity_db(levels: Floats) -> float:
    """How far a spectrogram's strongest tone usually stands above all that is not near it."""
    steps = levels[body(_RANGE_DB * levels[..., -1].max(axis=1)), :, -1]
    ratios = _EDGES_HZ[1:-1] / _EDGES_HZ[1 + steps.argmax(axis=1), None]
    others = np.where((ratios > _NEAR) | (ratios < 1 / _NEAR), steps, 0)
    return _RANGE_DB * float(np.median(steps.max(axis=1) - others.max(axis=1)))


def layer_shapes() -> dict[str, tuple[int, int]]:
    """Inputs and outputs of each layer."""
    shapes, previous = {}, CHANNELS
    for i, (channels, (steps, bands), _) in enumerate(CONVOLUTIONS):
        shapes[f"convolve{i}"], previous = (previous * steps * bands, channels), channels
    return shapes | {"decide": (2 * previous, 1)}


class ScreamNetwork:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        """`weights` holds each layer with its bias as the last row."""
        expected = {name: (rows + 1, width) for name, (rows, width) in layer_shapes().items()}
        if {name: array.shape for name, array in weights.items()} != expected:
            raise BundleError("the model's scream network is missing or has the wrong shape.")
        self._layers = weights  # not converted, so that all rooms share one copy

    def log_odds(self, window: Samples) -> float:
        """That these WINDOW_FRAMES hops of sound hold a scream."""
        x = spectrogram(window)
        if _purity_db(x) > _PURE_DB:  # a voice has harmonics or breath, however it warbles
            return _PURE_ODDS
        for i, (_, size, (over_time, over_bands)) in enumerate(CONVOLUTIONS):
            patches = sliding_window_view(x, size, axis=(0, 1))[::over_time, ::over_bands]
            flat = patches.reshape(patches.shape[0] * patches.shape[1], -1)
            x = np.maximum(self._apply(f"convolve{i}", flat), 0).reshape(*patches.shape[:2], -1)
        pooled = np.concatenate([x.mean(axis=(0, 1)), x.max(axis=(0, 1))])
        return float(self._apply("decide", pooled)[0])

    def _apply(self, name: str, x: Floats) -> Floats:
        layer = self._layers[name].astype(np.float32, copy=False)
        return x @ layer[:-1] + layer[-1]
