"""Sounds whose answers are known."""

import numpy as np

from dsp import columns
from dsp.features import NAMES, measure
from dsp.features.accumulator import Accumulator
from dsp.features.contour import Contour
from dsp.frames import track_frames
from dsp.segmenter import Segment
from dsp.units import RATE


def voice(hz, seconds=1.0, rate=RATE, tilt=1.0):
    """A harmonic tone at -20 dB; `hz` is a number or one value for each sample."""
    hz = np.full(int(seconds * rate), hz, float) if np.isscalar(hz) else hz
    phase = 2 * np.pi * np.cumsum(hz) / rate
    tone = sum(np.sin(k * phase) / k**tilt * (k * hz < 7000) for k in range(1, 60))
    return (0.1 * tone / tone.std()).astype(np.float32)


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.float32)


def hiss(seconds, level_db, seed=0):
    samples = np.random.default_rng(seed).normal(size=int(seconds * RATE))
    return (samples * 10 ** (level_db / 20)).astype(np.float32)


def features_of(samples):
    """Every named feature of a sound, taken as one utterance."""
    tally = Accumulator()
    tally.add(Segment(0, track_frames(samples)))
    values = measure(NAMES, Contour(tally.contour()), tally.moments())
    return {name: x for key in NAMES for name, x in zip(NAMES[key], values[key], strict=True)}


def voicing_as_speech(frames):
    return (frames[:, columns.F0] > 0).astype(np.float32)


def chunks(samples, sizes):
    """Cut by repeating `sizes`."""
    edges = np.cumsum(np.resize(sizes, len(samples) // max(sum(sizes), 1) * len(sizes) + 1))
    return np.split(samples, edges[edges < len(samples)])
