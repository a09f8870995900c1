"""The spectrum and cepstrum of each frame, on 23.2 ms windows, and what is measured from them."""

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from dsp import columns
from dsp.decibels import decibels
from dsp.jit import inline, kernel
from dsp.pitch.nccf import MAX_HZ
from dsp.units import HOP, MARGIN, RATE, Samples
from dsp.vectors import dot

WINDOW = 371
_SIZE = 512
_BINS = _SIZE // 2 + 1
_BIN_HZ = RATE / _SIZE
_BATCH = 104  # frames whose spectra fit in the processor's cache
_SILENCE = np.float32(1e-18)

_HANN = np.hanning(WINDOW + 2)[1:-1]
_TAPER = (_HANN * np.sqrt(2 / _SIZE) / np.linalg.norm(_HANN)).astype(
    np.float32
)  # bins sum to power
_BOTTOM, _SPLIT, _TOP = (round(hz / _BIN_HZ) for hz in (100, 2000, 5000))
_FIRST_QUEFRENCY = RATE // MAX_HZ
_QUEFRENCIES = _BINS - _FIRST_QUEFRENCY


def _slope_weights(count: int) -> Samples:
    """Weights whose dot product with `count` values is their least-squares slope."""
    centred = np.arange(count) - (count - 1) / 2
    return (centred / (centred @ centred)).astype(np.float32)


_ONES = np.ones(_BINS, np.float32)
_SPECTRAL_SLOPE = _slope_weights(_TOP - _BOTTOM) * np.float32(1000 / _BIN_HZ)
_CEPSTRAL_SLOPE = _slope_weights(_QUEFRENCIES)

_MEL_EDGES_HZ = 700 * (np.geomspace(1 + 70 / 700, 1 + 7600 / 700, columns.MEL_BANDS + 2) - 1)
MEL_HZ = _MEL_EDGES_HZ[1:-1]
MEL_WIDTH_HZ = (_MEL_EDGES_HZ[2:] - _MEL_EDGES_HZ[:-2]) / 2
_MEL_REACH = 24  # bins; covers the widest band
_MEL_STARTS = np.minimum(_MEL_EDGES_HZ[:-2] // _BIN_HZ + 1, _BINS - _MEL_REACH).astype(np.int64)
_MEL_WEIGHTS = np.concatenate(
    [
        np.interp((start + np.arange(_MEL_REACH)) * _BIN_HZ, _MEL_EDGES_HZ[i : i + 3], [0, 1, 0])
        for i, start in enumerate(_MEL_STARTS)
    ]
).astype(np.float32)


def measure_spectra(samples: Samples, frames: Samples) -> None:
    """Fill in the spectral columns of `frames`. Its first row is centred at `samples[MARGIN]`."""
    for first in range(0, len(frames), _BATCH):
        _measure_batch(samples[first * HOP :], frames[first : first + _BATCH])


def _measure_batch(samples: Samples, frames: Samples) -> None:
    windows = np.zeros((len(frames), _SIZE), np.float32)
    _cut(samples, windows)
    spectra = scipy.fft.rfft(windows, overwrite_x=True).view(np.float32)
    power = np.empty((len(frames), _BINS), np.float32)
    bands = np.empty((len(frames), columns.MEL_BANDS + 1), np.float32)
    _measure_power(spectra, power, bands, frames)
    levels = decibels(bands)
    frames[:, columns.MEL : columns.SAMPLES], frames[:, columns.LEVEL] = levels[:, 1:], levels[:, 0]

    voiced = np.flatnonzero(frames[:, columns.F0])
    if len(voiced):
        spectra_db = decibels(power[voiced])
        cepstra = scipy.fft.dct(spectra_db, type=1)
        cepstra *= cepstra
        _measure_voice(spectra_db, decibels(cepstra), voiced, frames)


@kernel
def _cut(samples: Samples, windows: Samples) -> None:
    for frame in range(len(windows)):
        start = MARGIN + frame * HOP - WINDOW // 2
        for i in range(WINDOW):
            windows[frame, i] = _TAPER[i] * samples[np.uint64(start + i)]


@kernel
def _measure_power(spectra: Samples, power: Samples, bands: Samples, frames: Samples) -> None:
    for frame in range(len(frames)):
        spectrum, bins = spectra[frame], power[frame]
        for k in range(_BINS):
            real, imaginary = spectrum[np.uint64(2 * k)], spectrum[np.uint64(2 * k + 1)]
            bins[k] = real * real + imaginary * imaginary + _SILENCE
        bands[frame, 0] = dot(bins, _BOTTOM, _ONES, 0, _BINS - _BOTTOM)
        for band in range(columns.MEL_BANDS):
            weights = band * _MEL_REACH
            bands[frame, band + 1] = dot(bins, _MEL_STARTS[band], _MEL_WEIGHTS, weights, _MEL_REACH)
        frames[frame, columns.LOW_POWER] = dot(bins, 0, _ONES, 0, _SPLIT) / _SPLIT
        high = dot(bins, _SPLIT, _ONES, 0, _TOP - _SPLIT)
        frames[frame, columns.HIGH_POWER] = high / (_TOP - _SPLIT)


@inline
def _peak(values: Samples, start: int, stop: int) -> tuple[int, float]:
    place, height = start, values[start]
    for i in range(start, stop):
        if values[np.uint64(i)] > height:
            place, height = i, values[np.uint64(i)]
    return place, height


@kernel
def _measure_voice(
    spectra_db: Samples, cepstra_db: Samples, rows: NDArray[np.intp], frames: Samples
) -> None:
    for i in range(len(rows)):
        spectrum, cepstrum, frame = spectra_db[i], cepstra_db[i][_FIRST_QUEFRENCY:], frames[rows[i]]
        frame[columns.HAMMARBERG] = _peak(spectrum, 0, _SPLIT)[1] - _peak(spectrum, _SPLIT, _TOP)[1]
        frame[columns.SLOPE] = dot(spectrum, _BOTTOM, _SPECTRAL_SLOPE, 0, _TOP - _BOTTOM)
        # The shortest quefrencies hold the formants, so the peak is sought around the period.
        period = min(RATE / frame[columns.F0] - _FIRST_QUEFRENCY, _QUEFRENCIES - 1)
        reach = 0.2 * (period + _FIRST_QUEFRENCY)
        start, stop = int(max(period - reach, 0)), int(min(period + reach + 1, _QUEFRENCIES))
        place, height = _peak(cepstrum, start, stop)
        above_mean = height - dot(cepstrum, 0, _ONES, 0, _QUEFRENCIES) / _QUEFRENCIES
        trend = dot(cepstrum, 0, _CEPSTRAL_SLOPE, 0, _QUEFRENCIES)
        frame[columns.RAHMONIC] = above_mean
        frame[columns.CPP] = above_mean - trend * (place - (_QUEFRENCIES - 1) / 2)
