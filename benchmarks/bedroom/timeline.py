"""Lays sounds one after another in a room, and notes when those that matter happen."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.signal
from numpy.random import Generator

from benchmarks.bedroom.cast import sound
from dsp.units import RATE, Samples

TALK_DB = -32.0
_FRAME = RATE // 50


class Span(NamedTuple):
    start_s: float
    end_s: float


class Scene(NamedTuple):
    samples: Samples
    spans: list[Span]  # what is scored


def _loud_frames(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """The power of each 20 ms, and which of them are within 25 dB of the loudest."""
    power = np.square(samples[: len(samples) // _FRAME * _FRAME]).reshape(-1, _FRAME).mean(axis=1)
    return power, np.flatnonzero(power >= power.max() / 316)


def trimmed(path: Path) -> Samples:
    """A recording, without most of the quiet before and after it."""
    samples = sound(path)
    loud = _loud_frames(samples)[1]
    return samples[max(loud[0] - 3, 0) * _FRAME : (loud[-1] + 8) * _FRAME]


def at_level(samples: Samples, level_db: float) -> Samples:
    """With its loud frames at this level."""
    power, loud = _loud_frames(samples)
    return samples * np.float32(10 ** (level_db / 20) / np.sqrt(power[loud].mean() + 1e-20))


class Timeline:
    def __init__(self, random: Generator) -> None:
        self.random, self.now_s = random, 1.0
        self._parts: list[tuple[int, Samples]] = []

    def play(self, samples: Samples, response: Samples | None, above_talk_db: float = 0) -> Span:
        """Sound from the place that has this response, or with none, as it was recorded."""
        heard = samples if response is None else scipy.signal.oaconvolve(samples, response)
        self._parts.append((round(self.now_s * RATE), at_level(heard, TALK_DB + above_talk_db)))
        start_s, self.now_s = self.now_s, self.now_s + len(samples) / RATE
        return Span(start_s, self.now_s)

    def speak(self, lines: list[Path], response: Samples | None, above_talk_db: float = 0) -> Span:
        """Sentences with a breath after each."""
        start_s = end_s = self.now_s
        for line in lines:
            end_s = self.play(trimmed(line), response, above_talk_db + self.random.normal(0, 1.5))[
                1
            ]
            self.now_s += self.random.uniform(0.5, 1.3)
        return Span(start_s, end_s)

    def scene(self, spans: list[Span], *, noisy: bool = True) -> Scene:
        """All that was played, over a steady hush 25 to 40 dB under the talk."""
        length = round((self.now_s + 2) * RATE)
        hush_db = TALK_DB - (self.random.uniform(25, 40) if noisy else 50)
        white = self.random.standard_normal(30 * RATE, np.float32)
        hush = scipy.signal.lfilter([1], [1, -0.9], white).astype(np.float32)
        mix = np.resize(at_level(hush, hush_db), length)
        for start, part in self._parts:
            mix[start : start + len(part)] += part[: max(length - start, 0)]
        return Scene(mix.clip(-1, 1), spans)
