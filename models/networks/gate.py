"""The speech gate: a small recurrent network that tells a human voice from other sounds."""

from functools import lru_cache

import numpy as np

from dsp import columns
from dsp.floor import floor_layout, follow_floor
from dsp.jit import inline, kernel
from dsp.lanes import load, store, total
from dsp.records import Box, Record, floats, layout, new_box
from dsp.units import Floats, Frames, Layer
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

_CUE_STATE = layout(floor=floor_layout(BANDS), peak_db=np.float32, f0_hz=np.float32)
_LAYERS = layout(  # a GRU's reset, update and candidate parts lie one after another
    embed=floats(*_SHAPES["embed"]),
    input=floats(3, UNITS + 1, UNITS),
    recur=floats(3, UNITS + 1, UNITS),
    decide=floats(UNITS + 1),
)
_STATE = layout(
    recent=floats(STRIDE, CUES),
    memory=floats(UNITS),
    hidden=floats(UNITS),
    new=floats(3 * UNITS),
    old=floats(3 * UNITS),
    cues=_CUE_STATE,
    waiting=int,  # frames in `recent`
    speech=np.float32,
)


class Cues:
    """The gate's input features. All are relative, so that gain changes nothing."""

    def __init__(self) -> None:
        self._state = new_box(_CUE_STATE)

    def feed(self, frames: Frames) -> Floats:
        """Shape (frames, CUES)."""
        cues = np.empty((len(frames), CUES), np.float32)
        _describe_all(frames, self._state, cues)
        return cues


@kernel
def _describe_all(frames: Frames, box: Box, cues: Floats) -> None:
    for row in range(len(frames)):
        _describe(frames[row], box[0], cues[row])


@inline
def _describe(frame: Floats, state: Record, cue: Floats) -> None:
    f0_hz, level = frame[columns.F0], frame[columns.LEVEL]
    bands, floors = state.floor.level_db, state.floor.floor_db
    state.peak_db = max(state.peak_db - _PEAK_DECAY_DB, level) if state.floor.frames else level
    for band in range(BANDS):
        bands[band] = max(frame[columns.MEL + 2 * band], frame[columns.MEL + 2 * band + 1])
    follow_floor(state.floor)
    bottom = state.peak_db - _RANGE_DB
    for band in range(BANDS):
        height = max(bands[band] - bottom, np.float32(0))
        above_noise = min(bands[band] - floors[band], height, np.float32(30))
        cue[band] = height * np.float32(0.06) - np.float32(1)
        cue[BANDS + band] = max(above_noise, np.float32(0)) * np.float32(0.08) - np.float32(1)
    glide = (f0_hz - state.f0_hz) / f0_hz if f0_hz > 0 and state.f0_hz > 0 else 0
    cue[CUES - 4] = 3 * frame[columns.PERIODICITY] - 1.5
    cue[CUES - 3] = 2 if f0_hz > 0 else 0
    cue[CUES - 2] = np.log2(f0_hz / 200) if f0_hz > 0 else 0
    cue[CUES - 1] = min(max(40 * glide, -2), 2)
    state.f0_hz = f0_hz


def check_gate(weights: Weights) -> None:
    if {name: array.shape for name, array in weights.items()} != _SHAPES:
        raise BundleError("the model's gate network has the wrong shape.")


class Gate:
    def __init__(self, weights: Weights | None = None) -> None:
        """Each layer's rows are its inputs, and its last row is its bias. `default`'s if None."""
        layers = weights or shipped_network("gate")
        self._layers = _shared(*((layers[name].tobytes(), layers[name].dtype) for name in _SHAPES))
        self._state = new_box(_STATE)

    def score(self, frames: Frames) -> Floats:
        """The probability that each frame is part of someone's speech, shout or shriek."""
        speech = np.empty(len(frames), np.float32)
        _run(frames, self._layers, self._state, speech)
        return speech


@lru_cache(maxsize=4)
def _shared(*stored: tuple[bytes, np.dtype]) -> Box:
    """One copy of the layers for all sources, which then stays in the processor's cache."""
    layers = new_box(_LAYERS)
    for (name, (inputs, outputs)), content in zip(_SHAPES.items(), stored, strict=True):
        parts = np.frombuffer(*content).reshape(inputs, -1, min(outputs, UNITS))
        layers[name] = parts.swapaxes(0, 1).squeeze()
    return layers


@kernel
def _run(frames: Frames, layers: Box, box: Box, speech: Floats) -> None:
    state = box[0]
    for row in range(len(frames)):
        _describe(frames[row], state.cues, state.recent[state.waiting])
        state.waiting = (state.waiting + 1) % STRIDE
        if state.waiting == 0:
            state.speech = _step(layers[0], state)
        speech[row] = state.speech


@inline
def _step(layers: Record, state: Record) -> np.float32:
    memory, hidden, new, old = state.memory, state.hidden, state.new, state.old
    _affine(layers.embed, state.recent, hidden, 0)
    for j in range(UNITS):
        hidden[j] = max(hidden[j], np.float32(0))
    for part in range(3):
        _affine(layers.input[part], hidden, new, part * UNITS)
        _affine(layers.recur[part], memory, old, part * UNITS)
    for j in range(2 * UNITS):
        new[j] = sigmoid(new[j] + old[j])
    for j in range(UNITS):
        candidate = tanh(new[2 * UNITS + j] + new[j] * old[2 * UNITS + j])
        memory[j] = candidate + new[UNITS + j] * (memory[j] - candidate)
    odds = total(load(memory, 0, UNITS) * load(layers.decide, 0, UNITS))
    return sigmoid(odds + layers.decide[UNITS])


@inline
def _affine(layer: Layer, values: Floats, out: Floats, start: int) -> None:
    inputs = len(layer) - 1
    sums = load(layer, inputs * UNITS, UNITS)
    for i in range(inputs):
        sums += values.flat[i] * load(layer, i * UNITS, UNITS)
    store(out, start, sums)
