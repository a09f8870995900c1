"""The signal that pitch is searched in: the voice's first harmonics, at 8 kHz, with steady noise
flattened so that a fan's rumble or a fridge's tone does not pass for a period."""

import numpy as np

from dsp.floor import NoiseFloor
from dsp.jit import inline, kernel
from dsp.overlap import Overlap
from dsp.units import HOP, RATE, Samples, Vector
from dsp.vectors import dot, levinson

_TAPS = 32
DELAY = _TAPS // 2  # in 16 kHz samples
_CUTOFF_HZ = 1200
_SINC = np.sinc(2 * _CUTOFF_HZ / RATE * (np.arange(_TAPS) - (_TAPS - 1) / 2)) * np.hamming(_TAPS)
_LOW_PASS = (_SINC / _SINC.sum()).astype(np.float32)

_STEP = HOP // 2
_PHASE = (_TAPS + HOP) // 2
_ORDER, _SPACING = 10, 2  # taps 4 kHz apart shape the band below 2 kHz
_WIDTH = 3 * _STEP
_WINDOW = np.hanning(_WIDTH).astype(np.float32)
_WINDOW /= np.linalg.norm(_WINDOW)
_REFIT_FRAMES = 3
_NOISE_MEMORY = 8  # windows
_NOISE_MARGIN_DB = 4.0
_PEAK_DECAY = 0.995
_HARMLESS = 0.003  # noise this far under the loudest sound is left alone


class LowBand:
    def __init__(self) -> None:
        self._samples, self._band = Overlap(_TAPS), Overlap(_WIDTH)
        self._floor = NoiseFloor(1)
        self._noise = np.zeros(_ORDER + 1)  # its autocorrelation
        self._whitener = np.eye(1, _ORDER + 1)[0]
        self._state = np.zeros(3)  # frames, noise windows, peak power

    def feed(self, samples: Samples) -> Samples:
        """Take whole hops; return half as many samples."""
        band = np.empty(len(samples) // 2, np.float32)
        level_db = np.empty((len(samples) // HOP, 1), np.float32)
        phases = np.empty(_TAPS + HOP, np.float32)
        _decimate(self._samples.extend(samples), phases, band, level_db)
        _whiten(
            self._band.extend(band),
            level_db,
            self._floor.feed(level_db),
            np.zeros(_WIDTH + _ORDER * _SPACING, np.float32),
            self._noise,
            self._whitener,
            self._state,
            band,
        )
        return band


@kernel
def _decimate(samples: Samples, phases: Samples, band: Samples, level_db: Samples) -> None:
    for frame in range(len(level_db)):
        start = frame * _STEP
        # Even samples, then odd ones: each tap then reads a contiguous run.
        for i in range(_PHASE):
            phases[i] = samples[np.uint64(2 * (start + i))]
            phases[_PHASE + i] = samples[np.uint64(2 * (start + i) + 1)]
        for i in range(_STEP):
            total = np.float32(0)
            for tap in range(_TAPS // 2):  # the filter is symmetric
                pair = phases[i + tap] + phases[_PHASE + i + _TAPS // 2 - 1 - tap]
                total += _LOW_PASS[2 * tap] * pair
            band[np.uint64(start + i)] = total
        level_db[frame, 0] = 10 * np.log10(dot(band, start, band, start, _STEP) / _STEP + 1e-20)


@kernel
def _whiten(
    band: Samples,
    level_db: Samples,
    floor_db: Samples,
    windowed: Samples,
    noise: Vector,
    whitener: Vector,
    state: Vector,
    out: Samples,
) -> None:
    for frame in range(len(level_db)):
        start = _WIDTH + frame * _STEP
        state[0] += 1
        state[2] = max(state[2] * _PEAK_DECAY, dot(band, start, band, start, _STEP) / _STEP)
        if int(state[0]) % _REFIT_FRAMES == 0:
            if level_db[frame, 0] < floor_db[frame, 0] + _NOISE_MARGIN_DB:
                state[1] = min(state[1] + 1, _NOISE_MEMORY)
                _learn(band, start + _STEP - _WIDTH, windowed, 1 / state[1], noise)
            _fit(noise, state[2], whitener)
        for i in range(_STEP):
            total = np.float32(0)
            for tap in range(_ORDER + 1):
                total += np.float32(whitener[tap]) * band[np.uint64(start + i - tap * _SPACING)]
            out[np.uint64(frame * _STEP + i)] = total


@inline
def _learn(band: Samples, start: int, windowed: Samples, weight: float, noise: Vector) -> None:
    for i in range(_WIDTH):
        windowed[i] = _WINDOW[i] * band[np.uint64(start + i)]
    for lag in range(_ORDER + 1):
        noise[lag] += weight * (dot(windowed, 0, windowed, lag * _SPACING, _WIDTH) - noise[lag])


@inline
def _fit(noise: Vector, peak: float, whitener: Vector) -> None:
    # Until something louder comes, the steady sound may be a held note: leave it nearly whole.
    power = noise[0]
    doubt = 4 * max(0.0, 3 * power - peak)
    noise[0] = 1.02 * power + _HARMLESS * peak + doubt + 1e-20
    levinson(noise, whitener)
    noise[0] = power
