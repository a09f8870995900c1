"""A lone voice that keeps calling, moaning or sobbing. It hears repetition, and knows no words."""

from collections import deque
from typing import NamedTuple

import numpy as np
import scipy.fft

from dsp import columns
from dsp.features.accumulator import mel_power
from dsp.jit import kernel
from dsp.units import FRAME_S, Floats, Frames
from models.detectors.interface import Block, Context, Report
from models.room.passages import Passage

_LONGEST_WORD_S, _SHORTEST_MOAN_S = 1.2, 0.6
_WAIT_S = 1.0, 25.0  # a caller waits for an answer, and then calls again
_REPLY_WITHIN_S = 2.0
_HELD = 0.85  # a sound whose spectrum strays less is one vowel
# Two sayings of a word are about 0.4 apart, and one voice's different words about 3.
_ALIKE, _TRAITS_WEIGHT = 2.0, 2.0
_SAME_VOICE = 0.2  # cosine
_SURE_OF_VOICE, _SURE_FRAMES = 0.87, 15
_REMEMBERED = 8
_LOUD_DB, _RANGE_DB = 20.0, 35.0
_BANDS, _COEFFICIENTS = 16, 9
_STEP = 2  # frames


class _Cry(NamedTuple):
    shape: Floats
    traits: Floats  # of unit length
    is_held: bool


class CallingDetector:
    """Its evidence is the number of like cries with no conversation among them."""

    def __init__(self) -> None:
        self._cries: deque[_Cry] = deque(maxlen=_REMEMBERED)
        self._repeats: deque[bool] = deque(maxlen=_REMEMBERED)  # whether each was like another
        self._last_s = -_WAIT_S[1]

    def feed(self, block: Block, context: Context) -> list[Report]:
        return [report for passage in context.passages if (report := self._judge(passage))]

    def flush(self) -> list[Report]:
        return []

    def _judge(self, passage: Passage) -> Report | None:
        segment, shape = passage.segment, spectral_shape(passage.segment.frames)
        length_s = len(shape) * _STEP * FRAME_S
        is_held = length_s >= _SHORTEST_MOAN_S and float(shape.std(axis=0).mean()) < _HELD
        is_talk = length_s > _LONGEST_WORD_S and not is_held
        if not (passage.is_whole or is_talk):
            return None
        wait_s, self._last_s = segment.start_s - self._last_s, segment.end_s
        cry = _Cry(shape, passage.traits / np.linalg.norm(passage.traits), is_held)
        is_prompt = wait_s < _WAIT_S[0]
        is_other = self._cries and cry.traits @ self._cries[-1].traits < _SAME_VOICE
        is_reply = is_other and wait_s < _REPLY_WITHIN_S
        if is_talk or is_reply or wait_s > _WAIT_S[1]:
            self._cries.clear()
            self._repeats.clear()
        sureness = np.sort(segment.frames[:, columns.SPEECH])[-_SURE_FRAMES:].mean()
        if is_talk or is_prompt or sureness < _SURE_OF_VOICE:
            return None
        is_repeat = any(_are_alike(cry, earlier) for earlier in self._cries)
        self._cries.append(cry)
        self._repeats.append(is_repeat)
        if not is_repeat or 2 * sum(self._repeats) < len(self._cries):  # short answers differ
            return None
        return Report("calling", segment.start_s, segment.end_s, sum(self._repeats) + 1)


def spectral_shape(frames: Frames) -> Floats:
    """The cepstrum of the loud part, whatever its gain: shape (steps of 20 ms, coefficients)."""
    level_db = frames[:, columns.LEVEL]
    loud = np.flatnonzero(level_db > level_db.max() - _LOUD_DB)
    steps = max((loud[-1] - loud[0]) // _STEP, 1)
    first = min(loud[0], len(frames) - _STEP * steps)
    power = mel_power(frames[first : first + _STEP * steps])
    power = power.reshape(steps, _STEP, _BANDS, -1).mean(axis=(1, 3))
    spectra_db = 10 * np.log10(power / power.max() + 10 ** (-_RANGE_DB / 10))
    cepstra = scipy.fft.dct(spectra_db, norm="ortho")[:, 1 : 1 + _COEFFICIENTS] / _BANDS**0.5
    return cepstra - cepstra.mean(axis=0) / 2  # the mean is partly the voice, partly the vowel


def _are_alike(one: _Cry, other: _Cry) -> bool:
    likeness = float(one.traits @ other.traits)
    if one.is_held and other.is_held and likeness >= _SAME_VOICE:
        return True
    costs = np.linalg.norm(one.shape[:, None] - other.shape, axis=2)
    return _warp(costs) / sum(costs.shape) - _TRAITS_WEIGHT * likeness < _ALIKE


@kernel
def _warp(costs: Floats) -> float:
    """Dynamic time warping, in place: the cost of the cheapest path from corner to corner."""
    rows, steps = costs.shape
    for i in range(rows):
        for j in range(steps):
            before = costs[i, j] if i == j == 0 else np.inf
            if i > 0 and j > 0:
                before = costs[i - 1, j - 1] + costs[i, j]
            if i > 0:
                before = min(before, costs[i - 1, j])
            if j > 0:
                before = min(before, costs[i, j - 1])
            costs[i, j] += before
    return float(costs[rows - 1, steps - 1])
