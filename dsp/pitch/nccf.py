"""Pitch candidates, from two passes of normalised cross-correlation over the low band.

Talkin (1995), "A robust algorithm for pitch tracking".
"""

import numpy as np

from dsp.decibels import OCTAVE_DB, decibel
from dsp.jit import inline
from dsp.lanes import LANES, Lanes, load, maximum, minimum, spread, sqrt, store, total, where_less
from dsp.pitch.low_band import DELAY, STEP
from dsp.records import Record, floats, layout
from dsp.units import MARGIN, RATE, Floats, Samples
from dsp.vectors import dot, drop_oldest

MIN_HZ, MAX_HZ = 50, 1000
CANDIDATES = 6

_FINE_RATE, COARSE_RATE = RATE // 2, RATE // 4
_FINE_WINDOW, _DEEP_WINDOW, _COARSE_WINDOW = 96, 160, 64
_SHORTEST, _LONGEST = COARSE_RATE // MAX_HZ, COARSE_RATE // MIN_HZ
LAGS = _LONGEST + LANES
_KEPT, _CENTRE = MARGIN + STEP, (MARGIN + DELAY) // 2  # at the fine rate
_COARSE_STEP = STEP // 2
_COARSE_START = (_CENTRE - _COARSE_WINDOW) // 2 - 16  # centres both stretches for a 125 Hz voice
_TRIED = 5  # lags around each candidate, in the second pass
_WEAKEST = 0.2  # CAND_TR
_SILENCE = np.float32(1e-13)  # far below 16-bit sound, so that a quiet recording is tracked alike

# Multiples of a period correlate as well as the period itself, so shorter lags rank first.
_PEAK_LAGS = np.arange(1, _LONGEST + 1, dtype=np.float32)
_PREFERENCE = (1 - 0.04 * np.log2(_PEAK_LAGS + 1)) * (_PEAK_LAGS >= _SHORTEST)
_MERIT_STEPS, _PLACES = np.float32(2**22), 128  # a rank is a merit, then a place in the low bits

SEARCH = layout(
    fine=floats(_KEPT),
    coarse=floats(_KEPT // 2),
    fine_squares=floats(_KEPT),  # summed over the LANES samples from each one
    coarse_squares=floats(_KEPT // 2),
    shared=floats(LAGS),  # the products that the next frame's first pass has in common
    peak_lags=floats(_LONGEST),
    merits=floats(_LONGEST),
    ranks=np.dtype((np.int32, _LONGEST)),
    lags=floats(LANES),  # of the candidates, at the fine rate; then zeros
    products=floats(_TRIED, LANES),  # for each lag tried, of each candidate
    energies=floats(_TRIED, LANES),
    spare=floats(LANES),
)


@inline
def find_candidates(state: Record, band: Lanes, frame: Record) -> None:
    """Take the next STEP samples; fill in the candidates and level of the frame a MARGIN back."""
    fine, coarse = state.fine, state.coarse
    drop_oldest(fine, STEP)
    drop_oldest(coarse, _COARSE_STEP)
    store(fine, _KEPT - STEP, band)
    for i in range((_KEPT - STEP) // 2, _KEPT // 2):
        coarse[i] = fine[2 * i]
    _sum_squares(fine, state.fine_squares, STEP)
    _sum_squares(coarse, state.coarse_squares, _COARSE_STEP)

    _correlate(state, frame.first_pass)
    for k in range(_best_peaks(state, frame.first_pass)):
        _correlate_around(state, k)
    _refine(state, frame)

    # Over a whole period at least, or a deep voice's level would flicker with its pulses.
    width = max(_FINE_WINDOW, int(_FINE_RATE / frame.hz[0]) if frame.correlation[0] > 0.8 else 0)
    start = (2 * _CENTRE - width) // 2
    frame.level_db = decibel((dot(fine, start, fine, start, width) + _SILENCE) / np.float32(width))


@inline
def _sum_squares(signal: Samples, squares: Floats, fresh: int) -> None:
    drop_oldest(squares, fresh)
    for start in range(len(signal) - LANES - fresh, len(signal) - LANES, _COARSE_STEP):
        sums = spread(0, _COARSE_STEP)
        for i in range(LANES):
            samples = load(signal, start + i, _COARSE_STEP)
            sums += samples * samples
        store(squares, start, sums)


@inline
def _correlate(state: Record, nccf: Floats) -> None:
    """First pass: every lag, at the coarse rate."""
    start, overlap = _COARSE_START, _COARSE_WINDOW - _COARSE_STEP
    middle = _products(state.coarse, start + overlap, start + _COARSE_STEP)
    store(nccf, 0, load(state.shared, 0, LAGS) + middle)
    store(state.shared, 0, _products(state.coarse, start + _COARSE_STEP, start + _COARSE_WINDOW))
    energies, reference = spread(0, LAGS), np.float32(0)
    for i in range(start, start + _COARSE_WINDOW, LANES):
        energies += load(state.coarse_squares, i, LAGS)
        reference += state.coarse_squares[i]
    energies = maximum(energies, 1e-3 * reference)  # after a sudden stop, little is left to match
    scale = sqrt((energies + _SILENCE) * (reference + _SILENCE))
    store(nccf, 0, (load(nccf, 0, LAGS) + load(state.shared, 0, LAGS)) / scale)


@inline
def _products(signal: Samples, start: int, stop: int) -> Lanes:
    sums = spread(0, LAGS)
    for i in range(start, stop):
        sums += signal[i] * load(signal, i, LAGS)
    return sums


@inline
def _vertex(before: Lanes, at: Lanes, after: Lanes) -> tuple[Lanes, Lanes]:
    """Offset and height of the parabola through three points."""
    curvature = minimum(before - 2 * at + after, -1e-6)
    offset = minimum(maximum(0.5 * (before - after) / curvature, -1), 1)
    return offset, at + 0.25 * (after - before) * offset


@inline
def _best_peaks(state: Record, nccf: Floats) -> int:
    """Keep the lags of the best CANDIDATES peaks, best first; return how many there are."""
    for i in range(0, _LONGEST, LANES):
        before, at, after = load(nccf, i, LANES), load(nccf, i + 1, LANES), load(nccf, i + 2, LANES)
        offset, height = _vertex(before, at, after)
        merit = where_less(maximum(before, _WEAKEST), at, height * load(_PREFERENCE, i, LANES), 0)
        store(state.merits, i, where_less(at, after, 0, merit))
        store(state.peak_lags, i, load(_PEAK_LAGS, i, LANES) + offset)
    for i in range(_LONGEST):
        state.ranks[i] = np.int32(state.merits[i] * _MERIT_STEPS) * _PLACES + (_PLACES - 1 - i)
    store(state.lags, 0, spread(0, LANES))
    ceiling = np.int32(2**31 - 1)
    for k in range(CANDIDATES):
        best = np.int32(0)
        for i in range(_LONGEST):
            best = max(best, state.ranks[i] if state.ranks[i] < ceiling else np.int32(0))
        if best < _PLACES:
            return k
        ceiling = best
        state.lags[k] = int(2 * state.peak_lags[~best & (_PLACES - 1)] + 0.5)
    return CANDIDATES


@inline
def _correlate_around(state: Record, k: int) -> None:
    """Second pass: around one lag at the fine rate, with the two stretches astride the centre."""
    fine, lag = state.fine, int(state.lags[k])
    width = _FINE_WINDOW if lag <= _FINE_WINDOW else _DEEP_WINDOW  # always holds a glottal pulse
    start = _CENTRE - (width + lag) // 2
    a = b = c = d = e = energies = spread(0, LANES)
    reference = np.float32(0)
    for block in range(width // LANES):
        i = start + block * LANES
        samples, later = load(fine, i, LANES), i + lag - _TRIED // 2
        a += samples * load(fine, later, LANES)
        b += samples * load(fine, later + 1, LANES)
        c += samples * load(fine, later + 2, LANES)
        d += samples * load(fine, later + 3, LANES)
        e += samples * load(fine, later + 4, LANES)
        energies += load(state.fine_squares, later, LANES)
        reference += state.fine_squares[np.uint64(i)]
    products = total(a), total(b), total(c), total(d), total(e)
    store(state.spare, 0, (energies + _SILENCE) * (reference + _SILENCE))
    for tried in range(_TRIED):
        state.products[tried, k], state.energies[tried, k] = products[tried], state.spare[tried]


@inline
def _refine(state: Record, frame: Record) -> None:
    """Move each candidate to the top of its peak in the second pass."""
    lags, before, at, after = (
        load(state.lags, 0, LANES),
        _nccf(state, 1),
        _nccf(state, 2),
        _nccf(state, 3),
    )
    move = where_less(at, after, 1, where_less(at, before, -1, 0))
    offset, height = _vertex(
        _by_sign(move, _nccf(state, 0), before, at),
        _by_sign(move, before, at, after),
        _by_sign(move, at, after, _nccf(state, 4)),
    )
    hz = minimum(maximum(_FINE_RATE / (lags + move + offset), MIN_HZ), MAX_HZ)
    store(frame.hz, 0, where_less(0, lags, hz, 0))
    store(frame.correlation, 0, where_less(0, lags, minimum(height, 1), 0))
    for k in range(LANES):
        frame.octaves[k] = decibel(max(frame.hz[k], np.float32(1))) / OCTAVE_DB


@inline
def _nccf(state: Record, tried: int) -> Lanes:
    energies = load(state.energies, tried * LANES, LANES)
    return load(state.products, tried * LANES, LANES) / sqrt(energies)


@inline
def _by_sign(sign: Lanes, if_negative: Lanes, if_zero: Lanes, if_positive: Lanes) -> Lanes:
    return where_less(sign, 0, if_negative, where_less(0, sign, if_positive, if_zero))
