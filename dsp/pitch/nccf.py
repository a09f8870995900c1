"""RAPT's first half: pitch candidates from two passes of normalised cross-correlation.

Talkin (1995), "A robust algorithm for pitch tracking". Both passes run on the low band.
"""

from typing import NamedTuple

import numpy as np

from dsp.decibels import decibels
from dsp.jit import inline, kernel
from dsp.pitch.low_band import DELAY
from dsp.units import HOP, MARGIN, RATE, Samples
from dsp.vectors import dot

MIN_HZ, MAX_HZ = 50, 1000
CANDIDATES = 6

_FINE_RATE, COARSE_RATE = RATE // 2, RATE // 4
_FINE_WINDOW, _DEEP_WINDOW, _COARSE_WINDOW = 96, 160, 64
_SHORTEST, _LONGEST = COARSE_RATE // MAX_HZ, COARSE_RATE // MIN_HZ
LAGS = _LONGEST + 2
_COARSE_LEAD = _COARSE_WINDOW // 2 + 16  # centres the compared stretches for a 125 Hz voice
_WEAKEST = 0.2  # CAND_TR
_SILENCE = np.float32(1e-13)  # far below 16-bit sound, so that a quiet recording is tracked alike

# Multiples of a period correlate as well as the period itself, so shorter lags rank first.
_PREFERENCE = (1 - 0.04 * np.log2(np.arange(1, LAGS + 1))).astype(np.float32)


class Candidates(NamedTuple):
    hz: Samples  # (frames, CANDIDATES), best first, then zeros
    correlation: Samples  # of each, from the second pass
    first_pass: Samples  # (frames, LAGS): the correlation at each lag of COARSE_RATE
    level_db: Samples  # (frames, 1)


def find_candidates(band: Samples) -> Candidates:
    """Search each hop of the low band that has a MARGIN on both sides."""
    frames = (2 * len(band) - 2 * MARGIN) // HOP
    hz, correlation = np.zeros((2, frames, CANDIDATES), np.float32)
    first_pass, power = np.empty((frames, LAGS), np.float32), np.empty((frames, 1), np.float32)
    scratch = np.empty((2, LAGS), np.float32)
    _search(band, band[::2].copy(), scratch, hz, correlation, first_pass, power)
    return Candidates(hz, correlation, first_pass, decibels(power))


@kernel
def _search(
    fine: Samples,
    coarse: Samples,
    scratch: Samples,
    hz: Samples,
    correlation: Samples,
    first_pass: Samples,
    power: Samples,
) -> None:
    lags, spare = scratch[0], scratch[1]
    for frame in range(len(hz)):
        centre = MARGIN + frame * HOP + DELAY
        _correlate(coarse, centre // 4 - _COARSE_LEAD, first_pass[frame], spare)
        for k in range(_best_peaks(first_pass[frame], lags, spare)):
            lag, correlation[frame, k] = _refine(fine, centre // 2, int(2 * lags[k] + 0.5))
            hz[frame, k] = min(max(_FINE_RATE / lag, MIN_HZ), MAX_HZ)
        # Over a whole period at least, or a deep voice's level would flicker with its pulses.
        width = max(
            _FINE_WINDOW, int(_FINE_RATE / hz[frame, 0]) if correlation[frame, 0] > 0.8 else 0
        )
        start = (centre - width) // 2
        power[frame, 0] = (dot(fine, start, fine, start, width) + _SILENCE) / width


@inline
def _correlate(signal: Samples, start: int, nccf: Samples, energies: Samples) -> None:
    """First pass: every lag, at the coarse rate."""
    reference = dot(signal, start, signal, start, _COARSE_WINDOW)
    energy = reference
    for lag in range(LAGS):
        nccf[lag] = dot(signal, start, signal, start + lag, _COARSE_WINDOW)
        energies[lag] = energy
        leaving = signal[np.uint64(start + lag)]
        entering = signal[np.uint64(start + lag + _COARSE_WINDOW)]
        energy += entering * entering - leaving * leaving
    least = np.float32(1e-3) * reference  # the running sum is only this exact after a sudden stop
    for lag in range(LAGS):
        nccf[lag] /= np.sqrt(reference + _SILENCE) * np.sqrt(max(energies[lag], least) + _SILENCE)


@inline
def _vertex(before: float, at: float, after: float) -> tuple[float, float]:
    """Offset and height of the parabola through three points."""
    curvature = min(before - 2 * at + after, -1e-6)
    offset = min(max(0.5 * (before - after) / curvature, -1.0), 1.0)
    return offset, at + 0.25 * (after - before) * offset


@inline
def _best_peaks(nccf: Samples, lags: Samples, merits: Samples) -> int:
    """Keep the lags of the best CANDIDATES peaks, best first; return how many there are."""
    count = 0
    for lag in range(_SHORTEST, _LONGEST + 1):
        if (nccf[lag] > _WEAKEST) & (nccf[lag] > nccf[lag - 1]) & (nccf[lag] >= nccf[lag + 1]):
            offset, height = _vertex(nccf[lag - 1], nccf[lag], nccf[lag + 1])
            merit, place = height * _PREFERENCE[lag], count
            while place > 0 and merits[place - 1] < merit:
                merits[place], lags[place] = merits[place - 1], lags[place - 1]
                place -= 1
            merits[place], lags[place] = merit, lag + offset
            count = min(count + 1, CANDIDATES)
    return count


@inline
def _refine(signal: Samples, centre: int, lag: int) -> tuple[float, float]:
    """Second pass: around one lag at the fine rate, with the two stretches astride the centre."""
    width = _FINE_WINDOW if lag <= _FINE_WINDOW else _DEEP_WINDOW  # always holds a glottal pulse
    start = centre - (width + lag) // 2
    reference = np.sqrt(dot(signal, start, signal, start, width) + _SILENCE)
    before = _match(signal, start, width, lag - 1)
    at = _match(signal, start, width, lag)
    after = _match(signal, start, width, lag + 1)
    if after > at:
        lag, before, at, after = lag + 1, at, after, _match(signal, start, width, lag + 2)
    elif before > at:
        lag, before, at, after = lag - 1, _match(signal, start, width, lag - 2), before, at
    offset, height = _vertex(before / reference, at / reference, after / reference)
    return lag + offset, min(height, 1.0)


@inline
def _match(signal: Samples, start: int, width: int, lag: int) -> float:
    product = energy = np.float32(0)
    for i in range(width):
        later = signal[np.uint64(start + lag + i)]
        product += signal[np.uint64(start + i)] * later
        energy += later * later
    return product / np.sqrt(energy + _SILENCE)
