"""The first blocks of Whisper's encoder, in NumPy. It transcribes nothing.

Radford et al. (2022), "Robust speech recognition via large-scale weak supervision".
"""

from functools import cache
from pathlib import Path

import numpy as np
import scipy.fft

from dsp import columns
from dsp.decibels import power_of
from dsp.jit import kernel
from dsp.units import HOP, RATE, Floats, Frames, Layer, Samples
from models.networks.activations import tanh
from models.networks.linear import Linear
from models.networks.loudness import FLOOR_POWER, speech_power
from models.networks.whisper_weights import RELEASES, Release, load_weights

_HEAD_WIDTH = 64
_WINDOW, _BANDS = 400, 80
_HANN = np.hanning(_WINDOW + 1)[:-1].astype(np.float32)
_SPEECH_POWER = 0.01  # speech is brought to -20 dB
_E_DB = np.float32(10 / np.log(10))  # a factor of e
_LEAST_SCORE = np.float32(-60)  # lower ones would give subnormal numbers, which are slow


def _mel_filters() -> Floats:
    """Slaney's filters, shape (bins, bands), each of unit area."""
    step = np.log(6.4) / 27  # the scale is linear up to mel 15, at 1 kHz
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, _BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    hz, widths = np.fft.rfftfreq(_WINDOW, 1 / RATE), (edges[2:] - edges[:-2]) / 2
    triangles = np.array([np.interp(hz, edges[i : i + 3], [0, 1, 0]) for i in range(_BANDS)])
    return (triangles.T / widths).astype(np.float32)


_FILTERS = _mel_filters()
_FLOOR = _SPEECH_POWER * FLOOR_POWER * (_HANN @ _HANN) * _FILTERS.sum(axis=0)


def log_mel(samples: Samples, floor: Floats | float = 0.0) -> Floats:
    """Whisper's input, shape (frames, 80), without its padding to 30 s."""
    padded = np.pad(samples, _WINDOW // 2, mode="reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[:-1:HOP]
    spectra = scipy.fft.rfft(windows * _HANN)
    mel = np.log10(np.maximum((spectra.real**2 + spectra.imag**2) @ _FILTERS + floor, 1e-10))
    return (np.maximum(mel, mel.max() - 8) + 4) / 4


class Encoder:
    def __init__(self, release: Release, weights: dict[str, Layer]) -> None:
        self.size = release.width * (release.blocks - release.pooled_from)
        self._pooled_from = release.pooled_from
        self._positions = weights.pop("embed_positions.weight")
        self._convolutions = [
            Linear(
                weights.pop(f"{name}.weight").reshape(release.width, -1), weights[f"{name}.bias"]
            )
            for name in ("conv1", "conv2")
        ]
        self._blocks = [_Block(weights, f"layers.{index}") for index in range(release.blocks)]

    def embed(self, frames: Frames) -> Floats:
        return self.describe(frames).mean(axis=0)

    def describe(self, frames: Frames) -> Floats:
        """The layer-normed outputs of the pooled blocks, side by side: one row each 20 ms."""
        gain = np.float32(np.sqrt(_SPEECH_POWER / speech_power(frames)))
        states = self.states(log_mel((frames[:, columns.SAMPLES :] * gain).ravel(), _FLOOR))
        return np.hstack([_normalised(state) for state in states[self._pooled_from :]])

    def states(self, mel: Floats) -> list[Floats]:
        """Each block's output, shape (frames / 2, width)."""
        x = mel
        for stride, convolution in enumerate(self._convolutions, 1):
            taps = np.lib.stride_tricks.sliding_window_view(np.pad(x, ((1, 1), (0, 0))), 3, axis=0)
            x = convolution.apply(taps[::stride].reshape(-1, 3 * x.shape[1]))
            _gelu(x)
        states = [x + self._positions[: len(x)]]
        for block in self._blocks:
            states.append(block.apply(states[-1]))
        return states[1:]


class _Block:
    def __init__(self, weights: dict[str, Layer], prefix: str) -> None:
        def layer(name: str, norm: str | None = None) -> tuple[Layer, Floats]:
            """A linear layer, with the gain and shift of the norm before it folded in."""
            matrix = weights.pop(f"{prefix}.{name}.weight")
            bias = weights.get(f"{prefix}.{name}.bias", np.zeros(len(matrix), np.float32))
            if norm:
                bias = bias + matrix @ weights[f"{prefix}.{norm}.bias"]
                matrix *= weights[f"{prefix}.{norm}.weight"]
            return matrix, bias

        parts = [layer(f"self_attn.{part}_proj", "self_attn_layer_norm") for part in "qkv"]
        for array in parts[0]:
            array *= _HEAD_WIDTH**-0.5
        self._attend = Linear(*map(np.concatenate, zip(*parts, strict=True)))
        self._merge = Linear(*layer("self_attn.out_proj"))
        self._widen, self._narrow = Linear(*layer("fc1", "final_layer_norm")), Linear(*layer("fc2"))

    def apply(self, x: Floats) -> Floats:
        projected = self._attend.apply(_normalised(x))
        queries, keys, values = projected.reshape(len(x), 3, -1, _HEAD_WIDTH).transpose(1, 2, 0, 3)
        attention = queries @ keys.transpose(0, 2, 1)
        _softmax(attention.reshape(-1, len(x)))
        attended = np.empty((len(x), len(values), _HEAD_WIDTH), np.float32)
        np.matmul(attention, values, out=attended.transpose(1, 0, 2))
        x = x + self._merge.apply(attended.reshape(x.shape))
        hidden = self._widen.apply(_normalised(x))
        _gelu(hidden)
        return x + self._narrow.apply(hidden)


def _normalised(x: Floats) -> Floats:
    out = np.empty_like(x)
    _normalise(x, out)
    return out


@kernel
def _normalise(x: Floats, out: Floats) -> None:
    width = x.shape[1]
    for row in range(len(x)):
        mean = squares = np.float32(0)
        for i in range(width):
            mean += x[row, i] / np.float32(width)
        for i in range(width):
            squares += (x[row, i] - mean) * (x[row, i] - mean)
        gain = np.float32(1 / np.sqrt(squares / width + 1e-5))
        for i in range(width):
            out[row, i] = (x[row, i] - mean) * gain


@kernel
def _softmax(scores: Floats) -> None:
    """Of each row, in place."""
    for row in range(len(scores)):
        values, top, total = scores[row], np.float32(-np.inf), np.float32(0)
        for i in range(len(values)):
            top = max(top, values[i])
        for i in range(len(values)):
            values[i] = power_of(max(values[i] - top, _LEAST_SCORE) * _E_DB)
            total += values[i]
        for i in range(len(values)):
            values[i] *= np.float32(1) / total


@kernel
def _gelu(x: Floats) -> None:
    for row in range(len(x)):
        for column in range(x.shape[1]):
            v = x[row, column]
            s = min(v * v, np.float32(49))  # tanh(inner) is erf(v / √2), to 1e-4
            inner = v * (
                np.float32(0.7975079) + s * (np.float32(0.0370057) - s * np.float32(3.5152e-4))
            )
            x[row, column] = np.float32(0.5) * v * (np.float32(1) + tanh(inner))


@cache
def load_encoder(folder: Path | None = None, name: str = "whisper-base") -> Encoder:
    """The encoder, from a folder that holds model.safetensors or else from the hub."""
    return Encoder(RELEASES[name], load_weights(RELEASES[name], folder))
