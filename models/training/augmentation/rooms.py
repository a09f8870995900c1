"""Impulse responses of rooms that nobody built."""

from functools import cache

import numpy as np
from numpy.random import Generator

from dsp.units import RATE, Samples
from models.training.augmentation.signals import bins_hz, filtered, log_uniform

_REFLECTIONS = 30


def diffuse_room(random: Generator) -> Samples:
    """A direct sound, then decaying noise."""
    rt60_s = log_uniform(random, 0.15, 1.2)
    time_s = np.arange(int(rt60_s * RATE)) / RATE
    noise = random.normal(size=len(time_s))
    density = np.minimum(0.01 + (time_s / random.uniform(0.02, 0.08)) ** 2, 1)
    noise *= (random.random(len(noise)) < density) / np.sqrt(density)  # early echoes are sparse
    decay = 10 ** (-3 * time_s / rt60_s)
    tail = _damped(random, noise, decay) * decay * (time_s > 0.002)
    response = tail * 10 ** (-random.uniform(-9, 12) / 20) / np.linalg.norm(tail)
    response[0] = 1
    return response.astype(np.float32)


@cache
def shoebox_room(number: int) -> Samples:
    """A bedroom or lounge by the image-source method, with the voice and microphone anywhere."""
    import pyroomacoustics

    random = np.random.default_rng(number)
    size_m = random.uniform([2.6, 2.6, 2.3], [7, 5.5, 3.2])
    rt60_s = log_uniform(random, 0.2, 0.8)
    absorption = pyroomacoustics.inverse_sabine(rt60_s, size_m)[0]
    walls = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(size_m, fs=RATE, materials=walls, max_order=_REFLECTIONS)
    room.add_source(random.uniform(0.3, size_m - 0.3))
    room.add_microphone(random.uniform(0.1, size_m - 0.1))
    room.compute_rir()
    response = room.rir[0][0]
    decay = 10 ** (-3 * np.arange(len(response)) / RATE / rt60_s)
    return _damped(random, response, decay).astype(np.float32)


def _damped(random: Generator, response: np.ndarray, decay: np.ndarray) -> np.ndarray:
    """With its treble dying faster than its bass, as among soft furnishings."""
    corner_hz = log_uniform(random, 700, 4000)
    low = filtered(response, 1 / (1 + (bins_hz(len(response)) / corner_hz) ** 2))
    return low + (response - low) * decay ** random.random()
