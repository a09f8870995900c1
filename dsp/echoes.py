"""The ripple that a room's echoes leave on a spectrum, which tells where a sound came from.

Every sound from one place gets the same ripple, and a place a few centimetres away has another.
Echoes of 1 to 60 ms are kept; later ones do not fit in a window.
"""

from typing import NamedTuple

import numpy as np
import scipy.fft

from dsp import columns
from dsp.decibels import decibel
from dsp.jit import inline, kernel
from dsp.lanes import Lanes, load, minimum, spread, store
from dsp.spectrum import MEL_HZ
from dsp.units import HOP, RATE, Floats, Frames

BANDS, _BAND_BINS = 8, 150  # 0.2 to 4.9 kHz
SHAPE = BANDS, _BAND_BINS
STEP, WINDOW_FRAMES = 10, 26  # frames from one moment to the next, and under each
_SIZE, _FIRST_BIN, _BINS = 4096, 52, BANDS * _BAND_BINS
_TAPER = np.hanning(_SIZE).astype(np.float32)
_FEW = 7  # the trend is the mean of this many sums of this many bins
_TREND_BINS = _FEW**2 // 2  # on each side
_OVERSAMPLING = 8
_RUN, _SPAN = 32, 48  # samples and bins that are worked on at once

_DELAY_MS = np.arange(_BINS) * 1000 * _SIZE / (2 * _BINS * RATE)
# A voice's own harmonics lie under 14 ms, and what all places share with the microphone does too.
_LIFTER = (np.minimum(_DELAY_MS / 14, 1) * (_DELAY_MS >= 1) * (_DELAY_MS <= 60)).astype(np.float32)

_BAND_OF_MEL = (MEL_HZ * _SIZE / RATE - _FIRST_BIN) // _BAND_BINS
_POOL = (_BAND_OF_MEL[:, None] == np.arange(BANDS)).astype(np.float32)
_POOL /= _POOL.sum(axis=0)
_FLOOR_RISE_DB = 0.25
_MUTED_DB = -110.0  # a microphone that gates its quiet hides the floor
_CLEAR_FROM_DB, _CLEAR_SPAN_DB = 9.0, 6.0  # above the floor


class Ripple(NamedTuple):
    """The mean fine structure of a stretch of sound."""

    db: Floats  # SHAPE
    clarity: Floats  # (BANDS,): 0 where steady noise, which has a place of its own, fills a band


class Moments(NamedTuple):
    """A row every STEP frames, each for the WINDOW_FRAMES from there on."""

    fine_db: Floats  # (moments, *SHAPE)
    level_db: Floats  # (moments, BANDS), above the floor

    def part(self, start: int, stop: int) -> "Moments":
        return Moments(self.fine_db[start:stop], self.level_db[start:stop])

    def ripple(self) -> Ripple:
        """In each band, the loud moments count most."""
        mean_db, clarity = np.zeros(SHAPE, np.float32), np.empty(BANDS, np.float32)
        _average(self.fine_db, self.level_db, mean_db, clarity)
        return Ripple(liftered(mean_db), clarity)

    def shares(self, pattern_db: Floats) -> Floats:
        """How much of a ripple each moment has: about 1 if all its sound came from that place."""
        found = self.fine_db.reshape(len(self.fine_db), -1) @ liftered(pattern_db).ravel()
        return found / np.vdot(pattern_db, pattern_db)


class BandFloor:
    """The steady noise in each band. Show it a frame every half second."""

    def __init__(self) -> None:
        self.db = np.zeros(BANDS, np.float32)

    def follow(self, frame: Frames) -> None:
        if frame[columns.LEVEL] > _MUTED_DB:
            _follow_floor(frame, self.db)


def find_moments(frames: Frames, floor_db: Floats) -> Moments:
    """Of WINDOW_FRAMES frames or more."""
    count = (len(frames) - WINDOW_FRAMES) // STEP + 1
    windows, level_db = np.empty((count, _SIZE), np.float32), np.empty((count, BANDS), np.float32)
    _cut(frames, floor_db, windows, level_db)
    fine_db = np.empty((count, _BINS), np.float32)
    spectra = scipy.fft.rfft(windows, overwrite_x=True).view(np.float32)
    _detrend(spectra, np.empty((2, _BINS + 2 * _SPAN), np.float32), fine_db)
    return Moments(fine_db.reshape(count, *SHAPE), level_db)


def liftered(ripple_db: Floats) -> Floats:
    cepstrum = scipy.fft.dct(ripple_db.ravel(), norm="ortho")
    return scipy.fft.idct(cepstrum * _LIFTER, norm="ortho").reshape(SHAPE)


def stretched(ripple_db: Floats, factors: np.ndarray) -> Floats:
    """The ripple when sound travels faster by each factor, as in warmer air: (factors, *SHAPE)."""
    cepstrum = scipy.fft.dct(ripple_db.ravel(), norm="ortho")
    smooth = scipy.fft.idct(cepstrum, n=_OVERSAMPLING * _BINS, norm="ortho") * _OVERSAMPLING**0.5
    known = _FIRST_BIN + (np.arange(len(smooth)) + 0.5) / _OVERSAMPLING - 0.5
    wanted = (_FIRST_BIN + np.arange(_BINS)) / factors[:, None]
    return np.interp(wanted, known, smooth, 0, 0).astype(np.float32).reshape(-1, *SHAPE)


@inline
def _band_levels(frame: Floats) -> Lanes:
    levels_db = spread(0, BANDS)
    for mel in range(columns.MEL_BANDS):
        levels_db += frame[columns.MEL + mel] * load(_POOL, mel * BANDS, BANDS)
    return levels_db


@kernel
def _follow_floor(frame: Floats, floor_db: Floats) -> None:
    store(floor_db, 0, minimum(load(floor_db, 0, BANDS) + _FLOOR_RISE_DB, _band_levels(frame)))


@kernel
def _cut(frames: Frames, floor_db: Floats, windows: Floats, level_db: Floats) -> None:
    """Each moment's tapered samples, and the level of its middle."""
    for moment in range(len(windows)):
        under, window = frames[moment * STEP :], windows[moment]
        for i in range(0, _SIZE, _RUN):
            samples = load(under[i // HOP], columns.SAMPLES + i % HOP, _RUN)
            store(window, i, samples * load(_TAPER, i, _RUN))
        levels_db = spread(0, BANDS)
        for row in range((WINDOW_FRAMES - STEP) // 2, (WINDOW_FRAMES + STEP) // 2):
            levels_db += _band_levels(under[row])
        store(level_db[moment], 0, levels_db / STEP - load(floor_db, 0, BANDS))


@kernel
def _detrend(spectra: Floats, work: Floats, fine_db: Floats) -> None:
    """In `spectra`, each bin has a real and an imaginary part."""
    levels, sums = work[0], work[1]
    for moment in range(len(fine_db)):
        parts = spectra[moment][2 * (_FIRST_BIN - _TREND_BINS) :]
        for k in range(len(levels)):
            real, imaginary = parts[np.uint64(2 * k)], parts[np.uint64(2 * k + 1)]
            levels[k] = decibel(real * real + imaginary * imaginary + np.float32(1e-18))
        for k in range(0, _BINS + 2 * _TREND_BINS, _SPAN):
            store(sums, k, _sum_of_few(levels, k, 1))
        for k in range(0, _BINS, _SPAN):
            trend = _sum_of_few(sums, k, _FEW) / _FEW**2
            store(fine_db[moment], k, load(levels, k + _TREND_BINS, _SPAN) - trend)


@inline
def _sum_of_few(values: Floats, start: int, stride: int) -> Lanes:
    sums = spread(0, _SPAN)
    for i in range(_FEW):
        sums += load(values, start + i * stride, _SPAN)
    return sums


@kernel
def _average(fine_db: Floats, level_db: Floats, mean_db: Floats, clarity: Floats) -> None:
    for band in range(BANDS):
        loudest = -np.inf
        for moment in range(len(level_db)):
            loudest = max(loudest, level_db[moment, band])
        total = clearance_db = 0.0
        for moment in range(len(level_db)):
            weight = np.exp(np.float32(0.17 * (level_db[moment, band] - loudest)))
            total, clearance_db = total + weight, clearance_db + weight * level_db[moment, band]
            for k in range(_BAND_BINS):
                mean_db[band, k] += weight * fine_db[moment, band, k]
        for k in range(_BAND_BINS):
            mean_db[band, k] *= np.float32(1 / total)
        clarity[band] = min(max((clearance_db / total - _CLEAR_FROM_DB) / _CLEAR_SPAN_DB, 0), 1)
