"""The speech gate: a small recurrent network that tells a human voice from other sounds."""

import numpy as np

from dsp import columns
from dsp.floor import NoiseFloor
from dsp.jit import inline, kernel
from dsp.units import Samples
from models.bundle import BundleError, Weights, shipped_network
from models.networks.activations import sigmoid, tanh

BANDS = columns.MEL_BANDS // 2
CUES = 2 * BANDS + 4
UNITS = 64
STRIDE = 2  # frames to each step of the network
_RANGE_DB = np.float32(55)  # fainter detail belongs to the recorder, not the voice
_PEAK_DECAY_DB = np.float32(0.1)
_SHAPES = {
    "embed": (STRIDE * CUES + 1, UNITS),
    "input": (UNITS + 1, 3 * UNITS),
    "recur": (UNITS + 1, 3 * UNITS),
    "decide": (UNITS + 1, 1),
}


class Cues:
    """The gate's input features. All are relative, so that gain changes nothing."""

    def __init__(self) -> None:
        self._floor = NoiseFloor(BANDS)
        self._state = np.array([-300, 0], np.float32)  # recent peak level, last pitch

    def feed(self, frames: Samples) -> Samples:
        """Shape (frames, CUES)."""
        bands = np.empty((len(frames), BANDS), np.float32)
        _pool(frames, bands)
        cues = np.empty((len(frames), CUES), np.float32)
        _describe(frames, bands, self._floor.feed(bands), self._state, cues)
        return cues


@kernel
def _pool(frames: Samples, bands: Samples) -> None:
    for row in range(len(frames)):
        for band in range(BANDS):
            low = columns.MEL + 2 * band
            bands[row, band] = max(frames[row, low], frames[row, low + 1])


@kernel
def _describe(
    frames: Samples, bands: Samples, floors: Samples, state: Samples, cues: Samples
) -> None:
    for row in range(len(frames)):
        f0_hz, cue = frames[row, columns.F0], cues[row]
        state[0] = max(state[0] - _PEAK_DECAY_DB, frames[row, columns.LEVEL])
        bottom = state[0] - _RANGE_DB
        for band in range(BANDS):
            height = max(bands[row, band] - bottom, np.float32(0))
            above_noise = min(bands[row, band] - floors[row, band], height, np.float32(30))
            cue[band] = height * np.float32(0.06) - np.float32(1)
            cue[BANDS + band] = max(above_noise, np.float32(0)) * np.float32(0.08) - np.float32(1)
        glide = (f0_hz - state[1]) / f0_hz if f0_hz > 0 and state[1] > 0 else 0
        cue[CUES - 4] = 3 * frames[row, columns.PERIODICITY] - 1.5
        cue[CUES - 3] = 2 if f0_hz > 0 else 0
        cue[CUES - 2] = np.log2(f0_hz / 200) if f0_hz > 0 else 0
        cue[CUES - 1] = min(max(40 * glide, -2), 2)
        state[1] = f0_hz


def check_gate(weights: Weights) -> None:
    if {name: array.shape for name, array in weights.items()} != _SHAPES:
        raise BundleError("the model's gate network has the wrong shape.")


class Gate:
    def __init__(self, weights: Weights | None = None) -> None:
        """Each layer's rows are its inputs, and its last row is its bias. `default`'s if None."""
        layers = weights or shipped_network("gate")
        self._layers = [layers[name].astype(np.float32) for name in _SHAPES]
        self._cues = Cues()
        self._recent = np.zeros(STRIDE * CUES, np.float32)
        self._work = np.zeros((4, 3 * UNITS), np.float32)  # its first row is the network's memory
        self._state = np.zeros(2, np.float32)  # frames waiting in `_recent`, last probability

    def score(self, frames: Samples) -> Samples:
        """The probability that each frame is part of someone's speech, shout or shriek."""
        speech = np.empty(len(frames), np.float32)
        _run(self._cues.feed(frames), *self._layers, self._recent, self._work, self._state, speech)
        return speech


@inline
def _affine(layer: Samples, values: Samples, inputs: int, out: Samples, outputs: int) -> None:
    for j in range(outputs):
        out[j] = layer[inputs, j]
    for block in range(inputs // 8):  # eight rows a sweep, so that `out` is seldom stored
        i = 8 * block
        a, b, c, d = values[i], values[i + 1], values[i + 2], values[i + 3]
        e, f, g, h = values[i + 4], values[i + 5], values[i + 6], values[i + 7]
        rows = layer[i : i + 8]
        for j in range(outputs):
            first = a * rows[0, j] + b * rows[1, j] + c * rows[2, j] + d * rows[3, j]
            out[j] += first + e * rows[4, j] + f * rows[5, j] + g * rows[6, j] + h * rows[7, j]


@kernel
def _run(
    cues: Samples,
    embed: Samples,
    input_: Samples,
    recur: Samples,
    decide: Samples,
    recent: Samples,
    work: Samples,
    state: Samples,
    speech: Samples,
) -> None:
    memory, hidden, new, old = work[0], work[1], work[2], work[3]
    for row in range(len(cues)):
        waiting = int(state[0])
        slot = recent[waiting * CUES :]
        for i in range(CUES):
            slot[i] = cues[row, i]
        state[0] = (waiting + 1) % STRIDE
        if state[0] == 0:
            _affine(embed, recent, STRIDE * CUES, hidden, UNITS)
            for j in range(UNITS):
                hidden[j] = max(hidden[j], np.float32(0))
            _affine(input_, hidden, UNITS, new, 3 * UNITS)
            _affine(recur, memory, UNITS, old, 3 * UNITS)
            for j in range(2 * UNITS):  # a GRU's reset and update gates
                new[j] = sigmoid(new[j] + old[j])
            for j in range(UNITS):
                hidden[j] = tanh(new[2 * UNITS + j] + new[j] * old[2 * UNITS + j])
            odds = decide[UNITS, 0]
            for j in range(UNITS):
                memory[j] = hidden[j] + new[UNITS + j] * (memory[j] - hidden[j])
                odds += memory[j] * decide[j, 0]
            state[1] = sigmoid(odds)
        speech[row] = state[1]
