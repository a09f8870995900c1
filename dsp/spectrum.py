"""The spectrum and cepstrum of each frame, on 23.2 ms windows, and what is measured from them.

LANES frames are measured side by side, so each array here holds one set of lanes for each bin.
"""

import numpy as np

from dsp import columns
from dsp.decibels import decibel
from dsp.fourier import BINS, PLACES, SIZE, power_spectra
from dsp.jit import inline
from dsp.lanes import LANES, Lanes, gather, load, maximum, minimum, spread, store, where_less
from dsp.pitch.nccf import MAX_HZ, MIN_HZ
from dsp.records import Record, floats, layout
from dsp.units import HOP, RATE, Floats, Samples

WINDOW = 371
_BIN_HZ = RATE / SIZE
_HANN = np.hanning(WINDOW + 2)[1:-1]
_TAPER = (_HANN * np.sqrt(2 / SIZE) / np.linalg.norm(_HANN)).astype(np.float32)  # bins sum to power
_BOTTOM, _SPLIT, _TOP = (round(hz / _BIN_HZ) for hz in (100, 2000, 5000))
_FIRST_QUEFRENCY = RATE // MAX_HZ
_QUEFRENCIES = BINS - _FIRST_QUEFRENCY
_LOWEST_DB = -1e3


def _slope_weights(count: int) -> Floats:
    """Weights whose dot product with `count` values is their least-squares slope."""
    centred = np.arange(count) - (count - 1) / 2
    return (centred / (centred @ centred)).astype(np.float32)


_ONES = np.ones(BINS, np.float32)
_SPECTRAL_SLOPE = _slope_weights(_TOP - _BOTTOM) * np.float32(1000 / _BIN_HZ)
_CEPSTRAL_SLOPE = _slope_weights(_QUEFRENCIES)

_MEL_EDGES_HZ = 700 * (np.geomspace(1 + 70 / 700, 1 + 7600 / 700, columns.MEL_BANDS + 2) - 1)
MEL_HZ = _MEL_EDGES_HZ[1:-1]
MEL_WIDTH_HZ = (_MEL_EDGES_HZ[2:] - _MEL_EDGES_HZ[:-2]) / 2
_MEL_EDGES = (_MEL_EDGES_HZ // _BIN_HZ + 1).astype(np.int64)  # the first bin above each
_MEL_WEIGHTS = np.array(
    [
        np.interp(np.arange(start, start + 24) * _BIN_HZ, _MEL_EDGES_HZ[i : i + 3], [0, 1, 0])
        for i, start in enumerate(_MEL_EDGES[:-2])
    ],
    np.float32,
)

SPECTRA = layout(
    signals=floats(SIZE * LANES),
    bins=floats(BINS * LANES),
    measures=floats(columns.SAMPLES * LANES),  # in the order of a frame's columns
)


@inline
def measure_spectra(work: Record, samples: Samples, centre: int, count: int) -> None:
    """Fill the spectral columns of `work.measures` for `count` frames, up to LANES.

    The first is centred at `samples[centre]`.
    """
    signals, bins, measures = work.signals, work.bins, work.measures
    for i in range(WINDOW):
        store(signals, PLACES[i], _TAPER[i] * gather(samples, centre - WINDOW // 2 + i, HOP, count))
    for i in range(WINDOW, SIZE):
        store(signals, PLACES[i], spread(0, LANES))
    power_spectra(signals, bins)
    store(measures, columns.LEVEL * LANES, _weighted(bins, _BOTTOM, BINS, _ONES))
    store(measures, columns.LOW_POWER * LANES, _mean(bins, 0, _SPLIT))
    store(measures, columns.HIGH_POWER * LANES, _mean(bins, _SPLIT, _TOP))
    for band in range(columns.MEL_BANDS):
        power = _weighted(bins, _MEL_EDGES[band], _MEL_EDGES[band + 2], _MEL_WEIGHTS[band])
        store(measures, (columns.MEL + band) * LANES, power)
    _to_decibels(measures, columns.LEVEL, columns.LEVEL + 1)
    _to_decibels(measures, columns.MEL, columns.SAMPLES)


@inline
def measure_voice(work: Record, f0_hz: Lanes) -> None:
    """After `measure_spectra`, fill the columns that only voiced frames have."""
    signals, bins, measures = work.signals, work.bins, work.measures
    _to_decibels(bins, 0, BINS)
    hammarberg = _highest(bins, 0, _SPLIT) - _highest(bins, _SPLIT, _TOP)
    slope = _weighted(bins, _BOTTOM, _TOP, _SPECTRAL_SLOPE)
    for i in range(SIZE):
        store(signals, PLACES[i], load(bins, min(i, SIZE - i) * LANES, LANES))
    power_spectra(signals, bins)  # of the spectrum: the cepstrum
    _to_decibels(bins, _FIRST_QUEFRENCY, BINS)

    # The shortest quefrencies hold the formants, so the peak is sought around the period.
    period = minimum(RATE / maximum(f0_hz, MIN_HZ), BINS - 1)
    shortest, longest = 0.8 * period - 1, 1.2 * period
    place, height = period, spread(_LOWEST_DB, LANES)
    for quefrency in range(_FIRST_QUEFRENCY, BINS):
        value = where_less(shortest, quefrency, load(bins, quefrency * LANES, LANES), _LOWEST_DB)
        value = where_less(longest, quefrency, _LOWEST_DB, value)
        place, height = where_less(height, value, quefrency, place), maximum(height, value)
    rahmonic = height - _mean(bins, _FIRST_QUEFRENCY, BINS)
    trend = _weighted(bins, _FIRST_QUEFRENCY, BINS, _CEPSTRAL_SLOPE)
    prominence = rahmonic - trend * (place - (_FIRST_QUEFRENCY + BINS - 1) / 2)
    store(measures, columns.HAMMARBERG * LANES, hammarberg)
    store(measures, columns.SLOPE * LANES, slope)
    store(measures, columns.RAHMONIC * LANES, rahmonic)
    store(measures, columns.CPP * LANES, prominence)


@inline
def _weighted(bins: Floats, start: int, stop: int, weights: Floats) -> Lanes:
    sums = spread(0, LANES)
    for i in range(stop - start):
        sums += weights[i] * load(bins, (start + i) * LANES, LANES)
    return sums


@inline
def _mean(bins: Floats, start: int, stop: int) -> Lanes:
    return _weighted(bins, start, stop, _ONES) / (stop - start)


@inline
def _highest(bins: Floats, start: int, stop: int) -> Lanes:
    height = spread(_LOWEST_DB, LANES)
    for i in range(start, stop):
        height = maximum(height, load(bins, i * LANES, LANES))
    return height


@inline
def _to_decibels(bins: Floats, start: int, stop: int) -> None:
    for i in range(start * LANES, stop * LANES):
        bins[np.uint64(i)] = decibel(bins[np.uint64(i)])
