"""Running sums over speech, from which every feature set is read."""

from typing import NamedTuple

import numpy as np

from dsp import columns
from dsp.decibels import power_of
from dsp.jit import inline, kernel
from dsp.segmenter import Segment
from dsp.units import FRAME_S, Floats, Frames, Vector

# Each quantity has a count, a sum and a sum of squares.
(
    LEVEL,  # outside silences
    POWER,
    FLOOR,
    LOW_POWER,
    HIGH_POWER,
    VOICED_LEVEL,  # from here to JITTER: over voiced frames
    LEVEL_STEP,
    PERIODICITY,
    HAMMARBERG,
    SLOPE,
    CPP,
    SMOOTH_CPP,
    RAHMONIC,
    JITTER,
    SILENCE,  # one entry for each, in seconds
    SYLLABLE,  # one entry for each: its peak level
    CLIPPED,  # 1 or 0 for each frame
    FRAMES,  # only a count, with the gaps between utterances
) = range(18)
_QUANTITIES = 18

_SHORTEST_SILENCE = 10  # frames
_LONGEST_CONTOUR = 120_000  # frames: twenty minutes
_LONGEST_GAP = 100  # frames that the gap between two utterances counts for
_SILENT_BELOW_PEAK_DB, _SILENT_ABOVE_FLOOR_DB = 25.0, 3.0
_SYLLABLE_DIP_DB = 2.0
_CPP_SMOOTHING = 7  # frames
_FULL_SCALE = 0.98


class Moments(NamedTuple):
    count_: list[float]
    mean: list[float]
    variance: list[float]


class Accumulator:
    """One utterance, or any number treated as one, in bounded memory."""

    def __init__(self) -> None:
        self._sums = np.zeros((3, _QUANTITIES))
        self._contours: list[Floats] = []  # of every `_stride`th utterance, then the latest
        self._count, self._stride, self._kept_frames = 0, 1, 0
        self.mel_power = np.zeros(columns.MEL_BANDS)
        self.first_frame = self.end_frame = 0

    def add(self, utterance: Segment) -> None:
        frames, gap = utterance.frames, 0
        if self._count:
            gap = min(utterance.first_frame - self.end_frame, _LONGEST_GAP)
            if gap >= _SHORTEST_SILENCE:
                self._sums[:, SILENCE] += (gap * FRAME_S) ** np.arange(3)
        else:
            self.first_frame = utterance.first_frame
        self.end_frame = utterance.first_frame + len(frames)
        self._sums[0, FRAMES] += gap + len(frames)
        contour = np.zeros(gap + len(frames), np.float32)
        contour[gap:] = frames[:, columns.F0]
        self._keep(contour)
        _add_frames(frames, self._sums, self.mel_power)

    def _keep(self, contour: Floats) -> None:
        if self._count and (self._count - 1) % self._stride:
            self._kept_frames -= len(self._contours.pop())
        if self._kept_frames > _LONGEST_CONTOUR:
            self._contours, self._stride = self._contours[::2], 2 * self._stride
            self._kept_frames = sum(map(len, self._contours))
        self._contours.append(contour)
        self._kept_frames += len(contour)
        self._count += 1

    def contour(self) -> Vector:
        """Pitch in Hz for each frame, 0 where unvoiced; of an even sample of very long speech."""
        return np.concatenate(self._contours, dtype=np.float64)

    def moments(self) -> Moments:
        """Indexed by this module's quantities; 0 for one that never occurred."""
        moments = self._sums.copy()
        _to_moments(moments)
        return Moments(*moments.tolist())


def mel_power(frames: Frames) -> Floats:
    """The power in each mel band, shape (frames, MEL_BANDS)."""
    power = np.empty((len(frames), columns.MEL_BANDS), np.float32)
    _mel_power(frames, power)
    return power


@kernel
def _mel_power(frames: Frames, power: Floats) -> None:
    for row in range(len(frames)):
        for band in range(columns.MEL_BANDS):
            power[row, band] = power_of(frames[row, columns.MEL + band])


@kernel
def _to_moments(sums: Vector) -> None:
    for quantity in range(_QUANTITIES):
        count = max(sums[0, quantity], 1)
        mean = sums[1, quantity] = sums[1, quantity] / count
        sums[2, quantity] = max(sums[2, quantity] / count - mean**2, 0)


@inline
def _note(sums: Vector, quantity: int, value: float) -> None:
    sums[0, quantity] += 1
    sums[1, quantity] += value
    sums[2, quantity] += np.float64(value) ** 2


@kernel
def _add_frames(frames: Frames, sums: Vector, mel_sums: Vector) -> None:
    peak = -np.inf
    for row in range(len(frames)):
        peak = max(peak, frames[row, columns.LEVEL])
    quiet, heard = 0, False
    for row in range(len(frames)):
        frame = frames[row]
        level = frame[columns.LEVEL]
        threshold = max(peak - _SILENT_BELOW_PEAK_DB, frame[columns.FLOOR] + _SILENT_ABOVE_FLOOR_DB)
        if frame[columns.F0] == 0 and level < threshold:
            quiet += 1
        else:
            if heard and quiet >= _SHORTEST_SILENCE:
                _note(sums, SILENCE, quiet * FRAME_S)
            quiet, heard = 0, True
            _note(sums, LEVEL, level)
            _note(sums, POWER, np.exp(level * (np.log(10) / 10)))
        _note(sums, FLOOR, frame[columns.FLOOR])
        _note(sums, LOW_POWER, frame[columns.LOW_POWER])
        _note(sums, HIGH_POWER, frame[columns.HIGH_POWER])
        for band in range(columns.MEL_BANDS):
            mel_sums[band] += power_of(frame[columns.MEL + band])
        clipped = False
        for i in range(columns.SAMPLES, columns.WIDTH):
            clipped |= abs(frame[np.uint64(i)]) > np.float32(_FULL_SCALE)
        _note(sums, CLIPPED, 1.0 if clipped else 0.0)
    _add_voiced(frames, sums)
    _add_syllables(frames, peak - _SILENT_BELOW_PEAK_DB, sums)


@inline
def _add_voiced(frames: Frames, sums: Vector) -> None:
    run, recent_cpp = 0, 0.0
    for row in range(len(frames)):
        frame = frames[row]
        if frame[columns.F0] == 0:
            run, recent_cpp = 0, 0.0
            continue
        run += 1
        recent_cpp += frame[columns.CPP]
        if run > _CPP_SMOOTHING:
            recent_cpp -= frames[row - _CPP_SMOOTHING, columns.CPP]
        _note(sums, SMOOTH_CPP, recent_cpp / min(run, _CPP_SMOOTHING))
        _note(sums, CPP, frame[columns.CPP])
        _note(sums, RAHMONIC, frame[columns.RAHMONIC])
        _note(sums, VOICED_LEVEL, frame[columns.LEVEL])
        _note(sums, PERIODICITY, frame[columns.PERIODICITY])
        _note(sums, HAMMARBERG, frame[columns.HAMMARBERG])
        _note(sums, SLOPE, frame[columns.SLOPE])
        if run > 1:
            before = frames[row - 1]
            change = abs(frame[columns.F0] - before[columns.F0])
            _note(sums, JITTER, 200 * change / (frame[columns.F0] + before[columns.F0]))
            _note(sums, LEVEL_STEP, abs(frame[columns.LEVEL] - before[columns.LEVEL]))


@inline
def _add_syllables(frames: Frames, faintest_db: float, sums: Vector) -> None:
    """A syllable is a voiced peak of the smoothed level, with a dip on each side."""
    level = top = bottom = np.float64(frames[0, columns.LEVEL])
    rising, voiced = True, False
    for row in range(len(frames)):
        level += 0.35 * (max(frames[row, columns.LEVEL], faintest_db - 10) - level)
        if not rising:
            bottom = min(bottom, level)
            if level > bottom + _SYLLABLE_DIP_DB:
                rising, voiced, top = True, False, level
        if rising:
            top, voiced = max(top, level), voiced or frames[row, columns.F0] > 0
            if level < top - _SYLLABLE_DIP_DB or row == len(frames) - 1:
                if voiced and top > faintest_db:
                    _note(sums, SYLLABLE, top)
                rising, bottom = False, level
