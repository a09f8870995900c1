"""Training examples: each clip as recorded and in made-up surroundings, through the one path."""

import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from dsp import columns, features
from dsp.units import RATE, Samples, Vector
from models.measurement import Measurer
from models.networks.whisper import load_encoder
from models.training import data_folder
from models.training.augmentation.signals import at_level, slowed, sped_up
from models.training.augmentation.surroundings import Surroundings, reverberate
from models.training.clips import Clip
from models.utterances import find_utterances

SLOW_COPY = 6  # of calm speech: audiobook readers are brisker than most people, or the old
_PADDING = RATE // 2
CALM_PIECE_S = (2.0, 3.5)  # as long as acted clips, so that length does not give calm away


class Piece(NamedTuple):
    """What the student needs of one stretch of speech."""

    frames: np.ndarray  # without their samples
    teacher: np.ndarray  # Whisper's description, one row each 40 ms


class Example(NamedTuple):
    clip: Clip
    copy: int  # 0 is as recorded; an even copy keeps one room and microphone for each speaker
    features: dict[str, Vector]
    pieces: list[Piece]


class _Teacher:
    """Whisper as an embedder that also keeps what it heard and said."""

    def __init__(self) -> None:
        self._encoder = load_encoder()
        self.size = self._encoder.size
        self.pieces: list[Piece] = []

    def embed(self, frames: Samples) -> Samples:
        rows = self._encoder.describe(frames)
        paired = rows[: len(rows) // 2 * 2].reshape(-1, 2, self.size).mean(axis=1)
        self.pieces.append(Piece(frames[:, : columns.SAMPLES].copy(), paired.astype(np.float16)))
        return rows.mean(axis=0)


def make_examples(data: Path, clips: list[Clip], copy: int) -> list[Example]:
    teacher = _Teacher()
    measurer = Measurer([*features.NAMES, "whisper"], {"whisper": teacher})
    around = Surroundings(data, np.random.default_rng(copy))
    examples = []
    for clip in clips:
        random = _seeded(clip.path.name, copy)
        for samples in _stretches(clip, random):
            if copy == SLOW_COPY:
                samples = slowed(samples, random.uniform(0.65, 0.95))
            if copy:
                place = _seeded(clip.person, copy) if copy % 2 == 0 else random
                samples = _elsewhere(samples, around.drawn_by(place), around.drawn_by(random))
            teacher.pieces = []
            if measurement := measurer.measure(find_utterances(samples)):
                examples.append(Example(clip, copy, measurement.features, teacher.pieces))
    return examples


def _seeded(name: str, copy: int) -> Generator:
    return np.random.default_rng([zlib.crc32(name.encode()), copy])


def _stretches(clip: Clip, random: Generator) -> list[Samples]:
    samples = data_folder.sound(clip.path)
    if clip.label != "calm":
        return [samples]
    return np.array_split(
        samples, max(1, round(len(samples) / RATE / random.uniform(*CALM_PIECE_S)))
    )


def _elsewhere(samples: Samples, place: Surroundings, moment: Surroundings) -> Samples:
    """A slightly different voice in another place, with whatever is going on at that moment."""
    samples = np.pad(at_level(sped_up(samples, place.random.uniform(0.9, 1.12)), 0), _PADDING)
    if place.random.random() < 0.8:
        samples = reverberate(samples, place.room())
    samples = place.microphone(samples)
    if moment.random.random() < 0.85:
        noise = moment.noise(len(samples), steady=moment.random.random() < 0.45)
        samples = samples + noise * 10 ** (-moment.random.uniform(6, 28) / 20)
    return moment.recorder(samples, coded=0.12)
