"""A lone voice that keeps calling, moaning or sobbing. It hears repetition, and knows no words."""

from collections import deque
from typing import NamedTuple

import numpy as np
import scipy.fft

from dsp import columns
from dsp.decibels import decibels
from dsp.features.accumulator import mel_power
from dsp.jit import kernel
from dsp.segmenter import Segment
from dsp.units import FRAME_S, Floats, Frames
from models.detectors.interface import Block, Context, Report
from models.room.timbre import Timbre, TimbreMeter

_LONGEST_WORD_S, _SHORTEST_MOAN_S = 1.0, 0.6
_WAIT_S = 1.3, 25.0  # a caller waits for an answer, and then calls again
_REPLY_WITHIN_S = 2.0
_HELD = 0.85  # a sound whose spectrum strays less is one vowel
# Two sayings of a word are about 0.4 apart, and one voice's different words about 3.
_ALIKE, _TRAITS_WEIGHT = 2.0, 2.0
_SAME_VOICE = 0.2  # cosine
_SURELY_VOCAL = 2.0  # log-odds that overrule the gate
_WORDLESS, _WORDLESS_IF_HELD = 1.0, -2.0  # log-odds. Echoes make flat speech seem held too
_SCRAP_FRAMES, _VOICED, _LONGEST_FAINT = range(12, 300), 20, 60  # frames
_FAINT_ALIKE = 2.4  # by shape alone
_AFTER_TALK_S = 20.0  # a conversation's last short sentences need one more
_REMEMBERED = 8
_LOUD_DB, _RANGE_DB = 20.0, 35.0
_BANDS, _COEFFICIENTS = 16, 9
_STEP = 2  # frames
_POOL = np.tile(np.eye(_BANDS, dtype=np.float32).repeat(columns.MEL_BANDS // _BANDS, 0), (_STEP, 1))
_COSINES = scipy.fft.dct(np.eye(_BANDS, dtype=np.float32), norm="ortho")[:, 1 : 1 + _COEFFICIENTS]
_COSINES = _COSINES / _BANDS**0.5


class _Cry(NamedTuple):
    shape: Floats
    traits: Floats  # of unit length
    is_moan: bool
    repeats: bool = False  # an earlier one


class CallingDetector:
    """Its evidence is the number of like cries with no conversation among them."""

    def __init__(self, meter: TimbreMeter) -> None:
        self._meter = meter
        self._cries: deque[_Cry] = deque(maxlen=_REMEMBERED)
        self._faint: deque[Floats] = deque(maxlen=_REMEMBERED)  # their shapes
        self._talked_s = self._spoke_s = self._faint_s = -_WAIT_S[1]  # when each last ended

    def feed(self, block: Block, context: Context) -> list[Report]:
        added = [(scrap, False) for scrap in block.scraps if self._add_scrap(scrap)]
        added += [
            (one.segment, True)
            for one in context.passages
            if one.timbre.vocal > 0 and self._add(one.segment, one.timbre, one.is_whole)
        ]
        repeats = sum(cry.repeats for cry in self._cries)
        if not added or 2 * repeats < max(len(self._cries), 1):  # short answers differ
            return []
        # The gate is unsure of many a weak call, but one that is like the clear ones counts.
        faint = sum(
            any(_distance(shape, cry.shape) < _FAINT_ALIKE for cry in self._cries)
            for shape in self._faint
        )
        last, is_passage = added[-1]
        count = 1 + repeats + faint - (last.end_s - self._talked_s < _AFTER_TALK_S)
        return [Report("calling", last.start_s, last.end_s, count, is_passage)]

    def flush(self) -> list[Report]:
        return []

    def _add_scrap(self, scrap: Segment) -> bool:
        """Whether it may add to the count. The gate takes many a moan for no voice at all."""
        if len(scrap.frames) not in _SCRAP_FRAMES:
            return False
        timbre = self._meter.measure(scrap.frames)
        if (
            timbre.vocal > _SURELY_VOCAL
            and np.count_nonzero(scrap.frames[:, columns.F0]) >= _VOICED
        ):
            return self._add(scrap, timbre, True)
        if timbre.vocal <= 0 or len(scrap.frames) >= _LONGEST_FAINT:
            return False
        self._forget_if_over(scrap)
        is_apart = scrap.start_s - max(self._spoke_s, self._faint_s) >= _WAIT_S[0]
        self._faint_s = scrap.end_s
        if is_apart:
            self._faint.append(spectral_shape(scrap.frames))
        return is_apart

    def _add(self, sound: Segment, timbre: Timbre, is_whole: bool) -> bool:
        """Whether it repeats an earlier cry."""
        shape = spectral_shape(sound.frames)
        length_s = len(shape) * _STEP * FRAME_S
        is_held = length_s >= _SHORTEST_MOAN_S and float(shape.std(axis=0).mean()) < _HELD
        is_moan = timbre.wordless > (_WORDLESS_IF_HELD if is_held else _WORDLESS)
        is_talk = length_s > _LONGEST_WORD_S and not is_moan
        if not (is_whole or is_talk):
            return False
        self._forget_if_over(sound)
        wait_s, self._spoke_s = sound.start_s - self._spoke_s, sound.end_s
        cry = _Cry(shape, timbre.traits / np.linalg.norm(timbre.traits), is_moan)
        is_other = self._cries and cry.traits @ self._cries[-1].traits < _SAME_VOICE
        if is_talk or (is_other and wait_s < _REPLY_WITHIN_S):
            self._talked_s = sound.end_s
            self._forget()
        if is_talk or wait_s < _WAIT_S[0]:
            return False
        repeats = any(_are_alike(cry, earlier) for earlier in self._cries)
        self._cries.append(cry._replace(repeats=repeats))
        return repeats

    def _forget_if_over(self, sound: Segment) -> None:
        """After a long quiet, the count starts again. Faint sounds cannot keep cries in it."""
        last_s = self._spoke_s if self._cries else max(self._spoke_s, self._faint_s)
        if sound.start_s - last_s > _WAIT_S[1]:
            self._forget()

    def _forget(self) -> None:
        self._cries.clear()
        self._faint.clear()


def warm_up(frames: Frames) -> None:
    """Load the kernels that compare cries."""
    _distance(spectral_shape(frames), spectral_shape(frames))


def spectral_shape(frames: Frames) -> Floats:
    """The cepstrum of the loud part, whatever its gain: shape (steps of 20 ms, coefficients)."""
    level_db = frames[:, columns.LEVEL]
    loud = np.flatnonzero(level_db > level_db.max() - _LOUD_DB)
    steps = max((loud[-1] - loud[0]) // _STEP, 1)
    first = min(loud[0], len(frames) - _STEP * steps)
    power = mel_power(frames[first : first + _STEP * steps])
    power = power.reshape(steps, -1) @ _POOL
    power += power.max() * np.float32(10 ** (-_RANGE_DB / 10))
    cepstra = decibels(power) @ _COSINES
    return cepstra - cepstra.sum(axis=0) / (2 * steps)  # its mean is part voice, part vowel


def _are_alike(one: _Cry, other: _Cry) -> bool:
    likeness = float(one.traits @ other.traits)
    if one.is_moan and other.is_moan and likeness >= _SAME_VOICE:
        return True
    return _distance(one.shape, other.shape) - _TRAITS_WEIGHT * likeness < _ALIKE


def _distance(one: Floats, other: Floats) -> float:
    costs = np.linalg.norm(one[:, None] - other, axis=2)
    return _warp(costs) / sum(costs.shape)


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
