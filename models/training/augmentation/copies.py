"""Hears each recording again, in other places, from other throats and among other voices."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from dsp import columns
from dsp.segmenter import Segment
from dsp.units import FRAME_S, RATE, Samples
from models.bundle import Weights
from models.training import data_folder
from models.training.augmentation.revoice import creaky, whispered
from models.training.augmentation.signals import at_level, excerpt, log_uniform, slowed, sped_up
from models.training.augmentation.surroundings import Surroundings, reverberate
from models.training.clips import CALM, Clip
from models.utterances import find_utterances

VERSION = 1
_MARGIN_S = 0.15  # of the recording, kept around an utterance
PADDING = RATE // 3
_STRETCH_S = (2.0, 3.5)  # longer speech is cut to this, so that length tells no class
_WINDOW_S = (0.6, 1.5)

Span = tuple[float, float]  # start and end in seconds


class Heard(NamedTuple):
    """The speech of one example."""

    copy: int  # 0 is as recorded
    span: Span  # of the speech that it was made from
    utterances: list[Segment]


@dataclass(frozen=True)
class Augmentation:
    """An even copy keeps one room, microphone and throat for each speaker, as a resident would.

    An odd copy draws them for each utterance, may add a second voice, and also gives a short
    window. Recorded noises and rooms, and second voices, need the `data` folder.
    """

    copies: int = 0
    data: Path | None = None
    seed: int = 0

    def stamp(self, clip: Clip) -> str:
        """Changes with anything but the clip's sound that could change its copies."""
        if not self.copies:
            return ""
        return f"{VERSION} {self.seed} {clip.person} {clip.label in CALM} {self._data_checksums}"

    def hear(
        self, clip: Clip, samples: Samples, gate: Weights | None, *, whole: bool
    ) -> Iterator[Heard]:
        """Each utterance of a clip or, with `whole`, all as one: as recorded, then its copies."""
        found = find_utterances(samples, gate)
        for group in filter(None, [found] if whole else [[one] for one in found]):
            span = (round(group[0].start_s, 3), round(group[-1].end_s, 3))
            yield Heard(0, span, group)
            start, end = (round(RATE * s) for s in (span[0] - _MARGIN_S, span[1] + _MARGIN_S))
            speech = samples[max(start, 0) : end]
            for copy in range(1, self.copies + 1):
                random = self._random(f"{clip.person} {clip.path.name} {span}", copy)
                parts = (
                    1 if whole else max(round(len(speech) / RATE / random.uniform(*_STRETCH_S)), 1)
                )
                for stretch in np.array_split(speech, parts):
                    if heard := find_utterances(self._copy(clip, stretch, copy, random), gate):
                        yield Heard(copy, span, heard)
                        if copy % 2 and not whole:
                            yield from (Heard(copy, span, [one]) for one in _window(random, heard))

    def _copy(self, clip: Clip, speech: Samples, copy: int, random: Generator) -> Samples:
        lasting = None if copy % 2 else self._random(clip.person, copy)
        if not lasting and clip.label in CALM:
            speech = in_another_manner(random, speech)
        speech = sped_up(speech, (lasting or random).uniform(0.9, 1.12))
        return self.in_a_place(speech, random, lasting)

    def in_a_place(
        self, speech: Samples, random: Generator, lasting: Generator | None = None
    ) -> Samples:
        """As a microphone in some room records it, with PADDING samples before and after.

        With `lasting`, which draws the room and microphone, nobody else talks.
        """
        moment, speech = self._surroundings.drawn_by(random), at_level(speech, 0)
        place = moment.drawn_by(lasting or random)
        mix = _in_a_room(speech, place)
        if not lasting and self._voices and random.random() < 0.3:
            voice = data_folder.sound(self._voices[random.integers(len(self._voices))])
            voice = at_level(excerpt(random, voice, len(speech)), -random.uniform(3, 15))
            mix += _in_a_room(voice, moment)
        mix = place.microphone(mix)
        if random.random() < 0.85:
            noise = moment.noise(len(mix), steady=random.random() < 0.55)
            mix += noise * 10 ** (-random.uniform(8, 32) / 20)
        return moment.recorder(mix, coded=0.05)

    def _random(self, name: str, copy: int) -> Generator:
        return np.random.default_rng([self.seed, zlib.crc32(name.encode()), copy])

    @cached_property
    def _surroundings(self) -> Surroundings:
        return Surroundings(self.data, np.random.default_rng(self.seed))

    @cached_property
    def _voices(self) -> list[Path]:
        clips = data_folder.calm_clips(self.data) if self.data else []
        return [clip.path for clip in clips if not data_folder.is_reserved(clip)]

    @cached_property
    def _data_checksums(self) -> int | None:
        if not self.data:
            return None
        sums = data_folder.checksums(self.data, ("everyday", "home", "noise", "rooms"))
        return zlib.crc32(str(sums).encode())


def in_another_manner(random: Generator, speech: Samples) -> Samples:
    """The old and the ill may be calm, and yet slow, creaky or short of voice."""
    manner = random.random()
    if manner < 0.25:
        return slowed(speech, random.uniform(0.65, 0.95))
    if manner < 0.37:
        return creaky(random, speech)
    return whispered(random, speech) if manner < 0.42 else speech


def _in_a_room(speech: Samples, place: Surroundings) -> Samples:
    padded = np.pad(speech, PADDING)
    return reverberate(padded, place.room()) if place.random.random() < 0.85 else padded


def _window(random: Generator, utterances: list[Segment]) -> Iterable[Segment]:
    """A short part of the longest utterance, such as is judged before one ends, if it has one."""
    first, frames = max(utterances, key=lambda one: len(one.frames))
    length = round(log_uniform(random, *_WINDOW_S) / FRAME_S)
    if len(frames) < 1.2 * length:
        return []
    start = int(random.integers(len(frames) - length))
    window = frames[start : start + length]
    voiced = np.count_nonzero(window[:, columns.F0])
    return [Segment(first + start, window)] if voiced >= length / 4 else []
