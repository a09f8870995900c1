"""Says a recording again, screamed or hoarse: the corpora have little of either."""

import numpy as np
import scipy.signal
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d

from dsp.pitch import track_pitch
from dsp.units import HOP, Samples
from models.training.augmentation.signals import (
    at_level,
    coloured,
    harmonic,
    log_uniform,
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

    original, plain = scipy.signal.stft(np.array([speech, source], np.float32), nperseg=_SIZE)[2]
    envelope = uniform_filter1d(np.abs(original) ** 2, _SMOOTHING, axis=0).clip(0) ** 0.5
    spoken = scipy.signal.istft(plain * envelope)[1][:length]
    return coloured(random, spoken, 3, random.uniform(-3, 3))
