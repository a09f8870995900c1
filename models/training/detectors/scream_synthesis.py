"""Made-up screams and their rivals.

One throat makes both, so that sounding synthetic tells the network nothing.
"""

from collections.abc import Callable

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from dsp.units import RATE
from models.training.augmentation.signals import (
    add_at,
    at_level,
    coloured,
    harmonic,
    log_uniform,
    swell,
    wander,
)

_STEP = 256  # samples between the settings of a moving filter
_TAPER = np.hanning(2 * _STEP + 1)[:-1].astype(np.float32)
_BINS_HZ = scipy.fft.rfftfreq(2 * _STEP, 1 / RATE).astype(np.float32)
_ORDER = np.arange(1.0, 60)


def _time(random: Generator, shortest_s: float, longest_s: float) -> np.ndarray:
    return np.arange(int(RATE * log_uniform(random, shortest_s, longest_s))) / RATE


def _path(length: int, values: ArrayLike) -> np.ndarray:
    """A line through evenly spaced values."""
    knots = np.asarray(values)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def _smooth_wander(random: Generator, length: int, hz: float) -> np.ndarray:
    knots = random.normal(size=int(length / RATE * hz) + 3)
    return CubicSpline(np.arange(len(knots)), knots)(
        np.arange(length) * hz / RATE + random.random()
    )


def _spells(random: Generator, length: int, share: float) -> np.ndarray:
    """1 for about this share of the time and otherwise 0, with sudden changes."""
    curve = wander(random, length, log_uniform(random, 1, 6))
    return np.clip(random.uniform(2, 20) * (curve + 3 * (share - 0.5)), 0, 1)


def _tract(source: np.ndarray, formants_hz: ArrayLike, bandwidths_hz: ArrayLike) -> np.ndarray:
    """Through resonances that move along the rows of `formants_hz`, shape (settings, formants)."""
    padded = np.pad(source.astype(np.float32), (_STEP, 2 * _STEP))
    pieces = sliding_window_view(padded, 2 * _STEP)[::_STEP] * _TAPER
    gains = np.ones((len(pieces), len(_BINS_HZ)), np.float32)
    for track, width in zip(np.transpose(formants_hz), np.asarray(bandwidths_hz), strict=True):
        squared = _path(len(pieces), track).astype(np.float32)[:, None] ** 2
        gains *= squared / np.sqrt((squared - _BINS_HZ**2) ** 2 + (_BINS_HZ * float(width)) ** 2)
    gains += gains.max() * 0.003
    pieces = scipy.fft.irfft(scipy.fft.rfft(pieces) * gains)
    return (pieces[1:, :_STEP] + pieces[:-1, _STEP:]).ravel()[: len(source)]


def _folds(random: Generator, hz: np.ndarray, slope: float, rough: float) -> np.ndarray:
    """Vocal folds that break into chaos, subharmonics or sidebands with the chance `rough`."""
    length = len(hz)
    jitter = np.full(length, log_uniform(random, 0.001, 0.004 + 0.02 * rough))
    hiss = np.full(length, log_uniform(random, 0.003, 0.06))
    if random.random() < rough:
        chaos = _spells(random, length, random.uniform(0.2, 1.2))
        jitter += chaos * log_uniform(random, 0.02, 0.14)
        hiss += chaos * log_uniform(random, 0.03, 0.5)
    hz = hz * np.exp(jitter * wander(random, length, log_uniform(random, 150, 900)))
    source = at_level(harmonic(hz, _ORDER**-slope), 0)
    if random.random() < 0.6 * rough:
        beat_hz = hz / random.choice([2, 2, 3, 4])
        if random.random() < 0.4:
            beat_hz = log_uniform(random, 40, 250) * np.exp(0.15 * wander(random, length, 20))
        depth = random.uniform(0.15, 0.9) * _spells(random, length, random.uniform(0.2, 0.9))
        source = source * (1 + depth * harmonic(beat_hz, np.array([0.5, 0.15])))
    source = source * (1 + 5 * np.minimum(jitter, 0.1) * wander(random, length, 200))
    return source + hiss * random.standard_normal(length, np.float32)


def _scream_melody(random: Generator, time_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log of the pitch, and how far the voice is from full strength at its two ends."""
    length, progress = len(time_s), time_s / time_s[-1]
    rise = random.uniform(0, 0.7) * np.exp(-time_s / log_uniform(random, 0.025, 0.15))
    fall = random.uniform(0, 0.7) * np.exp(-time_s[::-1] / log_uniform(random, 0.03, 0.25))
    arch = random.exponential(0.35) * (progress - random.uniform(-0.1, 0.7)) ** 2
    melody = log_uniform(random, 0.006, 0.07) * wander(random, length, log_uniform(random, 2, 7))
    melody += log_uniform(random, 0.003, 0.015) * wander(
        random, length, log_uniform(random, 10, 45)
    )
    if random.random() < 0.3:  # it swoops
        melody += random.uniform(0.03, 0.14) * _smooth_wander(
            random, length, random.uniform(1, 3.5)
        )
    if random.random() < 0.2:  # the voice cracks into another register
        melody += random.normal(0, 0.18) * _spells(random, length, 0.3)
    return melody - rise - fall - arch, rise + fall


def scream(random: Generator) -> np.ndarray:
    """An open mouth, and a pitch that leaps up, wavers, sags and drops."""
    time_s = _time(random, 0.6, 3)
    length = len(time_s)
    lowest, highest = ((330, 600), (600, 1700), (1500, 2600))[random.choice(3, p=[0.14, 0.7, 0.16])]
    top_hz, slope = log_uniform(random, lowest, highest), random.uniform(-0.4, 1.4)
    melody, slack = _scream_melody(random, time_s)
    source = _folds(random, top_hz * np.exp(melody), slope, 0.55)
    if random.random() < 0.12:  # the two folds, or two people, at different pitches
        other_hz = top_hz * random.uniform(0.65, 1.4) * np.exp(_scream_melody(random, time_s)[0])
        source += random.uniform(0.3, 1) * _folds(random, other_hz, slope, 0.55)

    first = max(random.uniform(750, 1250), min(top_hz * random.uniform(0.7, 1.1), 1600))
    formants = [first, first + random.uniform(350, 1100), random.uniform(2700, 3600), 4200, 5400]
    widths = np.array([160, 200, 280, 380, 600]) * random.uniform(0.7, 3.5, 5)
    voice = _tract(source, formants * random.normal(1, 0.03, (3, 5)), widths)
    effort = random.uniform(0.3, 3) * slack + random.uniform(-0.3, 1) * time_s / time_s[-1]
    effort += random.uniform(0.03, 0.25) * wander(random, length, 9)
    edges = swell(length, log_uniform(random, 0.015, 0.15), log_uniform(random, 0.03, 0.3))
    return voice * np.exp(-effort) * edges


def _series(random: Generator, make: Callable[[], np.ndarray], gap_s: float) -> np.ndarray:
    mix, start = np.zeros(int(2.5 * RATE)), 0
    while start < len(mix):
        part = make()
        add_at(mix, at_level(part, random.normal(0, 2)), start)
        start += len(part) + int(RATE * gap_s * random.uniform(0.6, 1.4))
    return mix


def cat(random: Generator) -> np.ndarray:
    """A smooth voice in a small mouth that opens and closes."""
    length = len(_time(random, 0.4, 1.8))
    progress = np.linspace(0, 1, length)
    melody = -random.uniform(0, 0.8) * (progress - random.uniform(0.15, 0.6)) ** 2
    melody += log_uniform(random, 0.003, 0.03) * wander(random, length, 5)
    hz = log_uniform(random, 330, 850) * np.exp(melody)
    source = _folds(random, hz, random.uniform(0, 0.9), 0.12)
    mouth = np.array([[900, 2900, 4600], [1600, 2700, 4400], [1450, 2200, 4300], [850, 1500, 4000]])
    mouth = mouth * random.uniform(0.85, 1.25) * random.normal(1, 0.08, mouth.shape)
    voice = _tract(source, mouth, random.uniform(150, 500, 3))
    return voice * swell(length, *random.uniform(0.08, 0.5, 2) * length / RATE)


def _tone(random: Generator, hz: np.ndarray) -> np.ndarray:
    count = random.choice([1, 2, 4, 12, 40])
    amplitudes = _ORDER ** -random.uniform(0, 2.5) * np.exp(random.normal(0, 0.6, len(_ORDER)))
    amplitudes[1::2] *= random.choice([0.05, 1, 1])
    return at_level(harmonic(hz, amplitudes[:count]), 0)


def whistle(random: Generator) -> np.ndarray:
    """Kettles, feedback, brakes and people whistling: hardly any harmonics."""
    time_s = _time(random, 0.7, 4)
    length = len(time_s)
    drift = log_uniform(random, 0.0005, 0.012) * wander(random, length, log_uniform(random, 1, 30))
    drift -= random.uniform(0, 0.25) * np.exp(-time_s / log_uniform(random, 0.3, 3))
    hz = log_uniform(random, 700, 4000) * np.exp(drift)
    tone = at_level(harmonic(hz, np.r_[1, np.exp(random.uniform(-6, -2, 2))]), 0)
    if random.random() < 0.4:
        tone += at_level(harmonic(hz * random.uniform(1.02, 1.5), np.ones(1)), random.normal(-8, 5))
    tone = tone * np.exp(
        random.uniform(0, 0.4) * wander(random, length, log_uniform(random, 2, 40))
    )
    steam = at_level(coloured(random, random.normal(size=length), 4, 0), random.uniform(-45, -5))
    return (tone + steam) * swell(length, log_uniform(random, 0.01, 1.5), 0.1)


def siren(random: Generator) -> np.ndarray:
    """Wails that wind up and run down, and their quicker kin: a machine's exact sweep."""
    time_s = _time(random, 2.5, 4)
    rate_hz = log_uniform(random, 0.15, 0.8) if random.random() < 0.7 else random.uniform(1, 7)
    phase = (time_s * rate_hz + random.choice([0, random.random()])) % 1
    turn, bend = random.uniform(0.2, 0.7), log_uniform(random, 0.3, 8)
    rising = np.expm1(-bend * phase / turn) / np.expm1(-bend)
    sweep = np.minimum(rising, ((1 - phase) / (1 - turn)) ** random.uniform(0.7, 2))
    if random.random() < 0.2:
        sweep = (1 - np.cos(2 * np.pi * phase)) / 2
    hz = log_uniform(random, 600, 2000) * (1 + random.uniform(0.2, 0.65) * (sweep - 1))
    tone = _tone(random, hz * (1 + log_uniform(random, 1e-4, 3e-3) * wander(random, len(hz), 200)))
    if random.random() < 0.15:
        tone += _tone(random, hz * random.choice([1.01, 1.2, 1.26, 1.5]))
    tone = tone * np.exp(random.uniform(0, 0.4) * wander(random, len(hz), 5))  # wind and walls
    return tone * swell(len(tone), log_uniform(random, 0.005, 1), 0.1)


def beeps(random: Generator) -> np.ndarray:
    """Plain tones, chirps, two-tones, bleeps and buzzers."""
    time_s = _time(random, 0.5, 4)
    phase = time_s * log_uniform(random, 0.3, 8) % 1
    sweep = (0 * phase, 0 * phase, phase, -phase, phase > 0.5)[random.integers(5)]
    tone = _tone(random, log_uniform(random, 300, 3200) * 2 ** (sweep * random.uniform(0.1, 1)))
    if random.random() < 0.55:
        pulses = np.sin(2 * np.pi * time_s * log_uniform(random, 0.7, 30)) + random.uniform(0, 0.8)
        tone *= np.clip(pulses * log_uniform(random, 0.6, 30), 0, 1)
    return tone * swell(len(tone), log_uniform(random, 0.002, 0.2), log_uniform(random, 0.002, 0.3))


def creak(random: Generator) -> np.ndarray:
    """A hinge that sticks and slips, so that its pitch lurches, in a body with sharp resonances."""
    length = len(_time(random, 0.4, 2.5))
    melody = random.uniform(0.08, 0.4) * wander(random, length, log_uniform(random, 1.5, 7))
    melody += random.uniform(0, 0.06) * wander(random, length, 30)
    if random.random() < 0.5:
        stair = random.uniform(0.05, 0.3)
        melody = 0.2 * melody + 0.8 * stair * np.round(melody / stair)
    source = _folds(random, log_uniform(random, 150, 1600) * np.exp(melody), random.random(), 0.15)
    catching = np.exp(random.uniform(0.2, 0.9) * wander(random, length, log_uniform(random, 4, 30)))
    return coloured(random, source * catching, 9, 0) * swell(length, 0.02, 0.03)


def notes(random: Generator) -> np.ndarray:
    """Sung, bowed or blown: level pitches on a scale, mostly with an even vibrato."""
    length = len(_time(random, 1, 4))
    steps = np.cumsum(random.choice([-4, -2, -2, -1, 1, 2, 2, 3, 5], 16)) * np.log(2) / 12
    held = RATE * log_uniform(random, 0.2, 1.2) * random.choice([1, 1, 2, 3], 16)
    melody = np.resize(np.repeat(steps, held.astype(int)), length)
    vibrato = np.sin(np.cumsum(random.uniform(4.8, 7) + 0.2 * wander(random, length, 2)) / 2546)
    melody += random.choice([0, 1, 1, 1]) * log_uniform(random, 0.006, 0.05) * vibrato
    melody += log_uniform(random, 0.0005, 0.004) * wander(random, length, 10)
    if random.random() < 0.5:
        sound = coloured(
            random, _tone(random, log_uniform(random, 250, 1500) * np.exp(melody)), 6, 0
        )
    else:
        hz = log_uniform(random, 180, 850) * np.exp(melody)
        vowels = random.uniform([350, 850, 2600, 3400], [950, 2200, 3100, 4000], (3, 4))
        sound = _tract(_folds(random, hz, random.uniform(0.8, 2), 0), vowels, [110, 130, 180, 250])
    return sound * swell(length, log_uniform(random, 0.02, 0.4), 0.15)


def yelps(random: Generator) -> np.ndarray:
    """Shrill laughter, small dogs and birds: a scream's voice, in short bursts."""
    top_hz, burst_s = log_uniform(random, 300, 1600), log_uniform(random, 0.07, 0.22)
    formants = random.uniform([700, 1300, 2700], [1200, 2100, 3600], (1, 3))

    def burst() -> np.ndarray:
        length = len(_time(random, 0.8 * burst_s, 1.3 * burst_s))
        hz = top_hz * random.normal(1, 0.06) * _path(length, random.uniform(0.7, 1, 3) ** [1, 0, 1])
        voice = _tract(_folds(random, hz, 1, 0.6), formants, [200, 250, 350])
        return voice * swell(length, 0.02, burst_s / 2)

    return _series(random, burst, log_uniform(random, 0.06, 0.4))


def machine(random: Generator) -> np.ndarray:
    """Vacuum cleaners, drills and hair dryers, switched on: a whine that climbs and holds."""
    time_s = _time(random, 1, 4)
    speed = 1 - random.uniform(0, 0.8) * np.exp(-time_s / log_uniform(random, 0.05, 1))
    speed *= 1 + log_uniform(random, 0.0003, 0.01) * wander(random, len(time_s), 4)
    top_hz = log_uniform(random, 150, 2500)
    whine = _tone(random, top_hz * speed) + _tone(random, top_hz * speed / random.integers(2, 9))
    air = at_level(random.normal(size=len(time_s)), random.uniform(-10, 20))
    sound = coloured(random, (whine + air) * speed, 6, random.uniform(-4, 1))
    if random.random() < 0.4:  # in a casing that rings
        sound = _tract(
            sound, np.sort(random.uniform(500, 3500, (1, 2))), random.uniform(60, 400, 2)
        )
    return sound * swell(len(sound), 0.03, 0.3)
