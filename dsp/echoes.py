"""The ripple that a room's echoes leave on a spectrum, which tells where a sound came from.

Every sound from one place gets the same ripple, and a place a few centimetres away has another.
Echoes of 1 to 60 ms are kept; later ones do not fit in a window.
"""

from typing import NamedTuple

import numpy as np
import scipy.fft

from dsp import columns
from dsp.decibels import decibels
from dsp.jit import kernel
from dsp.spectrum import MEL_HZ
from dsp.units import HOP, RATE, Floats, Frames, Samples

BANDS, _BAND_BINS = 8, 150  # 0.2 to 4.9 kHz
SHAPE = BANDS, _BAND_BINS
STEP, WINDOW_FRAMES = 10, 26  # frames from one moment to the next, and under each
_SIZE, _FIRST_BIN, _BINS = 4096, 52, BANDS * _BAND_BINS
_TAPER = np.hanning(_SIZE).astype(np.float32)
_TREND_BINS = 24  # on each side
_OVERSAMPLING = 8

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
        weights = np.exp(np.float32(0.17) * (self.level_db - self.level_db.max(axis=0)))
        weights /= weights.sum(axis=0)
        clearance_db = (weights * self.level_db).sum(axis=0) - _CLEAR_FROM_DB
        mean_db = np.einsum("mb,mbk->bk", weights, self.fine_db)
        return Ripple(liftered(mean_db), (clearance_db / _CLEAR_SPAN_DB).clip(0, 1))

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
            self.db = np.minimum(self.db + _FLOOR_RISE_DB, _band_levels(frame))


def find_moments(frames: Frames, floor_db: Floats) -> Moments:
    """Of WINDOW_FRAMES frames or more."""
    count = (len(frames) - WINDOW_FRAMES) // STEP + 1
    windows = np.empty((count, _SIZE), np.float32)
    _cut(frames[:, columns.SAMPLES :].ravel(), windows)
    spectra = scipy.fft.rfft(windows, overwrite_x=True).view(np.float32)
    power = np.empty((count, _BINS + 2 * _TREND_BINS), np.float32)
    _square(spectra, power)
    fine_db = np.empty((count, _BINS), np.float32)
    _detrend(decibels(power), fine_db)
    middle = frames[(WINDOW_FRAMES - STEP) // 2 :][: count * STEP]
    level_db = _band_levels(middle).reshape(count, STEP, BANDS).mean(axis=1)
    return Moments(fine_db.reshape(count, *SHAPE), level_db - floor_db)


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


def _band_levels(frames: Frames) -> Floats:
    return frames[..., columns.MEL : columns.SAMPLES] @ _POOL


@kernel
def _cut(samples: Samples, windows: Floats) -> None:
    for moment in range(len(windows)):
        for i in range(_SIZE):
            windows[moment, i] = _TAPER[i] * samples[np.uint64(moment * STEP * HOP + i)]


@kernel
def _square(spectra: Floats, power: Floats) -> None:
    for moment in range(len(power)):
        spectrum = spectra[moment][2 * (_FIRST_BIN - _TREND_BINS) :]
        for k in range(power.shape[1]):
            real, imaginary = spectrum[np.uint64(2 * k)], spectrum[np.uint64(2 * k + 1)]
            power[moment, k] = real * real + imaginary * imaginary + np.float32(1e-18)


@kernel
def _detrend(spectra_db: Floats, fine_db: Floats) -> None:
    width = 2 * _TREND_BINS + 1
    for moment in range(len(fine_db)):
        levels, total = spectra_db[moment], 0.0
        for k in range(width - 1):
            total += levels[k]
        for k in range(_BINS):
            total += levels[np.uint64(k + width - 1)]
            fine_db[moment, k] = levels[np.uint64(k + _TREND_BINS)] - total / width
            total -= levels[np.uint64(k)]
