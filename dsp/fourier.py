"""The power spectra of LANES real signals at once, one in each lane.

It runs inside a kernel, where a library's transform cannot be called, and on a few frames it
takes less time than the call alone would.
"""

import numpy as np

from dsp.jit import inline
from dsp.lanes import LANES, Lanes, load, store
from dsp.units import Floats

SIZE = 512
BINS = SIZE // 2 + 1
_POINTS = SIZE // 2  # each pair of samples is one complex point
_SILENCE = 1e-18

_TURNS = np.exp(-2j * np.pi * np.arange(SIZE) / SIZE).astype(np.complex64)
_DIGITS_REVERSED = np.arange(_POINTS).reshape(4, 4, 4, 4).T.ravel()
PLACES = (2 * _DIGITS_REVERSED[:, None] + [0, 1]).ravel() * LANES  # where each sample goes


@inline
def power_spectra(signals: Floats, power: Floats) -> None:
    """Use up SIZE samples, stored at their PLACES, and fill `power` with BINS sets of lanes."""
    quarter = 1
    while quarter < _POINTS:
        for offset in range(quarter):
            step = offset * (SIZE // 4 // quarter)
            turns = _TURNS[step], _TURNS[2 * step], _TURNS[3 * step]
            for first in range(offset, _POINTS, 4 * quarter):
                _butterfly(signals, first, quarter, turns)
        quarter *= 4
    for k in range(_POINTS // 2 + 1):  # pull the even samples' spectrum and the odd ones' apart
        ar, ai = _point(signals, k)
        br, bi = _point(signals, (_POINTS - k) & (_POINTS - 1))
        even_r, even_i = ar + br, ai - bi
        odd_r, odd_i = _turned(ai + bi, br - ar, _TURNS[k])
        store(power, k * LANES, _power(even_r + odd_r, even_i + odd_i))
        store(power, (_POINTS - k) * LANES, _power(even_r - odd_r, even_i - odd_i))


@inline
def _butterfly(points: Floats, first: int, quarter: int, turns: tuple[complex, ...]) -> None:
    ar, ai = _point(points, first)
    br, bi = _turned(*_point(points, first + quarter), turns[0])
    cr, ci = _turned(*_point(points, first + 2 * quarter), turns[1])
    dr, di = _turned(*_point(points, first + 3 * quarter), turns[2])
    ar, ai, cr, ci = ar + cr, ai + ci, ar - cr, ai - ci
    br, bi, dr, di = br + dr, bi + di, br - dr, bi - di
    _put(points, first, ar + br, ai + bi)
    _put(points, first + quarter, cr + di, ci - dr)
    _put(points, first + 2 * quarter, ar - br, ai - bi)
    _put(points, first + 3 * quarter, cr - di, ci + dr)


@inline
def _point(points: Floats, index: int) -> tuple[Lanes, Lanes]:
    return load(points, 2 * index * LANES, LANES), load(points, (2 * index + 1) * LANES, LANES)


@inline
def _put(points: Floats, index: int, real: Lanes, imaginary: Lanes) -> None:
    store(points, 2 * index * LANES, real)
    store(points, (2 * index + 1) * LANES, imaginary)


@inline
def _turned(real: Lanes, imaginary: Lanes, turn: complex) -> tuple[Lanes, Lanes]:
    return real * turn.real - imaginary * turn.imag, real * turn.imag + imaginary * turn.real


@inline
def _power(twice_real: Lanes, twice_imaginary: Lanes) -> Lanes:
    return 0.25 * (twice_real * twice_real + twice_imaginary * twice_imaginary) + _SILENCE
