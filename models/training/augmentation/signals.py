"""Building blocks for synthetic sound."""

import contextlib

import av
import av.filter
import numpy as np
import scipy.fft
import soxr
from numpy.random import Generator
from numpy.typing import ArrayLike

from dsp.units import RATE, Samples

_CYCLE = 1024


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def at_level(samples: np.ndarray, level_db: float) -> Samples:
    gain = 10 ** (level_db / 20) / (np.sqrt(np.mean(samples**2)) + 1e-12)
    return (samples * gain).astype(np.float32)


def wander(random: Generator, length: int, hz: float) -> np.ndarray:
    """A random curve of about unit size that turns `hz` times a second."""
    knots = random.normal(size=int(length / RATE * hz) + 2)
    return np.interp(np.arange(length) * hz / RATE, np.arange(len(knots)), knots)


def bins_hz(length: int) -> np.ndarray:
    """The frequencies at which `filtered` wants its gains."""
    return scipy.fft.rfftfreq(scipy.fft.next_fast_len(length, True), 1 / RATE).astype(np.float32)


def filtered(samples: np.ndarray, gains: ArrayLike) -> Samples:
    size = scipy.fft.next_fast_len(len(samples), True)
    spectrum = scipy.fft.rfft(samples.astype(np.float32), size) * np.asarray(gains, np.float32)
    return scipy.fft.irfft(spectrum, size)[: len(samples)]


def coloured(random: Generator, samples: np.ndarray, ripple_db: float, tilt_db: float) -> Samples:
    """Through a random frequency response, with a tilt in dB an octave."""
    octaves = np.log2(np.maximum(bins_hz(len(samples)), 40) / 1000)
    knots = np.linspace(-4.7, 3, random.integers(5, 24))
    gains_db = np.interp(
        octaves, knots, ripple_db * random.normal(size=len(knots)) + tilt_db * knots
    )
    return filtered(samples, np.exp(gains_db * (np.log(10) / 20)))


def resonated(samples: np.ndarray, formants_hz: ArrayLike, bandwidth_hz: float) -> Samples:
    """Through a tube with these resonances."""
    hz, centres = bins_hz(len(samples)), np.asarray(formants_hz, np.float32)[:, None]
    response = centres**2 / np.hypot(centres**2 - hz**2, hz * bandwidth_hz * (1 + centres / 3000))
    return filtered(samples, response.prod(axis=0))


def harmonic(f0_hz: np.ndarray, amplitudes: np.ndarray) -> np.ndarray:
    """A tone that follows `f0_hz` sample by sample, less any harmonics that would alias."""
    kept = amplitudes[: max(1, int(RATE / 2 / f0_hz.max()))]
    cycle = scipy.fft.irfft(np.r_[0, kept * np.exp(0.3j * np.arange(len(kept)))], _CYCLE)
    cycle = np.r_[cycle, cycle[0]] * _CYCLE
    return np.interp(np.cumsum(f0_hz / RATE) % 1 * _CYCLE, np.arange(_CYCLE + 1), cycle)


def swell(length: int, attack_s: float, release_s: float) -> np.ndarray:
    time_s = np.arange(length) / RATE
    return np.minimum(np.minimum(time_s / attack_s, time_s[::-1] / release_s), 1)


def sped_up(samples: Samples, factor: float) -> Samples:
    """Faster, higher and from a smaller throat."""
    return soxr.resample(samples, RATE * factor, RATE, "LQ")


def slowed(samples: Samples, tempo: float) -> Samples:
    """At the same pitch."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono")
    graph.link_nodes(source, graph.add("atempo", str(tempo)), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate, parts = RATE, []
    graph.push(frame)
    graph.push(None)
    with contextlib.suppress(av.EOFError):
        while True:
            parts.append(graph.pull().to_ndarray()[0])
    return np.concatenate(parts, dtype=np.float32)


def excerpt(random: Generator, samples: Samples, length: int) -> Samples:
    """A stretch from anywhere in a sound, which repeats if it is short."""
    return samples.take(np.arange(length) + random.integers(len(samples)), mode="wrap")


def add_at(mix: np.ndarray, part: np.ndarray, start: int) -> None:
    room = mix[start : start + len(part)]
    room += part[: len(room)]
