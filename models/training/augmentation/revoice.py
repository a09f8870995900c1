"""Says a recording again: in another voice, or screamed, hoarse, creaky or whispered."""

import numpy as np
import scipy.signal
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from dsp.pitch import track_pitch
from dsp.units import HOP, RATE, Samples
from models.training.augmentation.signals import (
    at_level,
    bins_hz,
    coloured,
    filtered,
    harmonic,
    log_uniform,
    slowed,
    sped_up,
    wander,
)

_SIZE = 512
_SMOOTHING = 11  # bins: wide enough to hide the original harmonics


def revoiced(random: Generator, speech: Samples, *, screamed: bool) -> Samples:
    speech = sped_up(speech, random.uniform(0.95, 1.25) if screamed else random.uniform(0.8, 1.05))
    f0_hz, length = track_pitch(speech).f0_hz, len(speech)
    voiced = np.flatnonzero(f0_hz)
    if len(voiced) < 10 or length < 2 * _SIZE:
        return speech
    melody = (f0_hz[voiced] / np.median(f0_hz[voiced])).clip(0.6, 1.6) ** random.uniform(0.3, 1)
    usual_hz = random.uniform(400, 850) if screamed else log_uniform(random, 70, 220)
    hz = usual_hz * np.interp(np.arange(length), voiced * HOP, melody)
    hz *= 1 + log_uniform(random, 0.004, 0.04) * wander(random, length, 25)
    hz *= 1 + log_uniform(random, 0.002, 0.04) * wander(random, length, 120)
    voicing = np.interp(np.arange(length), np.arange(len(f0_hz)) * HOP, f0_hz > 0)
    breath = 10 ** ((random.uniform(-35, -8) if screamed else random.uniform(-8, 6)) / 20)
    source = at_level(harmonic(hz, np.ones(120)), 0) * voicing
    source += random.normal(size=length) * np.maximum(breath, 1 - voicing) * 0.7
    return _articulated(random, source, speech)


def creaky(random: Generator, speech: Samples) -> Samples:
    """In vocal fry: slow pulses, uneven in time and strength."""
    f0_hz, length = track_pitch(speech).f0_hz, len(speech)
    if length < 2 * _SIZE:
        return speech
    hz = random.uniform(55, 100) * np.exp(0.1 * wander(random, length, 3))
    hz *= np.exp(random.uniform(0.02, 0.12) * wander(random, length, 70))
    voicing = np.interp(np.arange(length), np.arange(len(f0_hz)) * HOP, f0_hz > 0)
    pulses = np.diff(np.floor(np.cumsum(hz / RATE)), prepend=0) * random.uniform(0.6, 1, length)
    breath = random.normal(size=length) * np.maximum(0.1, 1 - voicing) * 0.7
    return _articulated(random, at_level(pulses, 0) * voicing + breath, speech)


def whispered(random: Generator, speech: Samples) -> Samples:
    """With breath in place of the voice, and so with little bass."""
    if len(speech) < 2 * _SIZE:
        return speech
    hz = np.maximum(bins_hz(len(speech)), 1)
    gains = 1 / np.hypot(1, (log_uniform(random, 200, 1000) / hz) ** 2)
    return _articulated(random, filtered(random.normal(size=len(speech)), gains), speech)


def transposed(speech: Samples, pitch: float, throat: float, tempo: float) -> Samples:
    """With its pitch, its formants and its pace each multiplied by their own factor."""
    speech = sped_up(slowed(speech, tempo / pitch), pitch)
    if len(speech) < 2 * _SIZE:
        return speech
    spectra = scipy.signal.stft(speech, nperseg=_SIZE)[2]
    envelope = gaussian_filter1d(np.abs(spectra) ** 2, _SMOOTHING / 2, axis=0) + 1e-14
    bins = np.minimum(np.arange(len(spectra)) * pitch / throat, len(spectra) - 1)
    gains = np.minimum(envelope[bins.round().astype(int)] / envelope, 100) ** 0.5
    return scipy.signal.istft(spectra * gains)[1][: len(speech)].astype(np.float32)


def _articulated(random: Generator, source: np.ndarray, speech: Samples) -> Samples:
    """A source with a flat spectrum, shaped from moment to moment as `speech` is."""
    original, plain = scipy.signal.stft(np.array([speech, source], np.float32), nperseg=_SIZE)[2]
    envelope = uniform_filter1d(np.abs(original) ** 2, _SMOOTHING, axis=0).clip(0) ** 0.5
    spoken = scipy.signal.istft(plain * envelope)[1][: len(speech)]
    return coloured(random, spoken, 3, random.uniform(-3, 3))
