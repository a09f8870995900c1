"""What the student learns from: sounds in many rooms, with Whisper's description of them dry.

The student so learns to hear through a room, and the teacher need only listen once.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import label, maximum_filter1d

from dsp import columns
from dsp.decoder import read_audio
from dsp.frames import track_frames
from dsp.segmenter import Segment
from dsp.units import HOP, RATE, Floats, Samples
from models.bundle import Weights
from models.embedders import pieces
from models.networks.whisper import load_encoder
from models.training import data_folder
from models.training.augmentation.copies import PADDING, Augmentation, in_another_manner
from models.training.augmentation.revoice import transposed
from models.training.augmentation.signals import log_uniform
from models.training.augmentation.surroundings import VOICE_LIKE
from models.training.clips import CALM, LABELS, Clip
from models.training.parallel import Work
from models.training.recipes import teaching
from models.utterances import find_utterances

VERSION = 1
STEP = 4  # frames to each row of a description
_ROOMS = 3
_LONGEST_MARGIN_S = 0.12  # a room's echo lengthens an utterance
_CLIPS_A_JOB = 50
_BURST_DB, _BURST_GAP, _SHORTEST_BURST, _LONGEST_BURST = 25, 10, 28, 180  # the last three in frames
_DISTURBED_SHARE = 0.3  # of the recordings, which show how a room disturbs the teacher


class Lesson(NamedTuple):
    clip: Clip
    as_recorded: bool  # or else in another voice
    hearings: np.ndarray  # (1 + rooms, frames, columns without samples): dry, then in rooms
    description: np.ndarray  # (frames / STEP, the teacher's size), of the dry hearing
    disturbed: Floats | None  # the teacher's mean description of the first room


def speech_clips(data: Path) -> list[Clip]:
    clips = [clip for its in teaching.clips_by_corpus(data).values() for clip in its]
    return [clip for clip in clips if not data_folder.is_reserved(clip)]


def wordless_clips(data: Path) -> list[Clip]:
    """Cries, and the household sounds that might pass for one."""
    recorded = data_folder.noise_files(data) | data_folder.home_files(data)
    cries = data_folder.cry_clips(data, data_folder.CRIES + data_folder.BODILY)
    return [clip for clip in cries if not data_folder.is_reserved(clip)] + [
        Clip(path, "rivals" if kind in VOICE_LIKE else "household", "", kind)
        for path, kind in recorded.items()
        if kind != "baby_cry"
    ]


def is_vocal(clip: Clip) -> bool:
    """Whether it is speech or a cry, and not a cough, a snore, an animal or a thing."""
    return clip.label in LABELS or clip.label in data_folder.CRIES


def make_lessons(
    clips: Sequence[Clip],
    voices: Mapping[str, int],
    gate: Weights | None,
    teacher: str,
    places: Augmentation,
    work: Work,
) -> list[Lesson]:
    """Each utterance as recorded, and in as many other `voices` as its corpus is given.

    Without a `gate`, a clip's loudest burst takes the place of its utterances.
    """
    count = -(-len(clips) // _CLIPS_A_JOB)
    make = partial(_lessons_of, voices=voices, gate=gate, teacher=teacher, places=places)
    jobs = [clips[first::count] for first in range(count)]
    return [one for made in work.map("Lessons", make, jobs, prefer="processes") for one in made]


def _lessons_of(
    clips: Sequence[Clip],
    *,
    voices: Mapping[str, int],
    gate: Weights | None,
    teacher: str,
    places: Augmentation,
) -> list[Lesson]:
    lessons: list[Lesson] = []
    for clip in clips:
        random = np.random.default_rng([places.seed, zlib.crc32(clip.path.name.encode())])
        samples = read_audio(clip.path)
        for utterance in find_utterances(samples, gate) if gate else _loudest_burst(samples):
            for voice in range(1 + voices[clip.corpus]):
                end_s = utterance.end_s + random.uniform(0, _LONGEST_MARGIN_S)
                speech = samples[round(utterance.start_s * RATE) : round(end_s * RATE)]
                speech = _in_another_voice(random, speech, clip) if voice else speech
                lessons += _described(clip, not voice, speech, places, teacher, random)
    return lessons


def _loudest_burst(samples: Samples) -> list[Segment]:
    """None if it is too short to be an utterance."""
    frames = track_frames(samples)
    level_db = frames[:, columns.LEVEL]
    loud = maximum_filter1d(level_db, _BURST_GAP) > level_db.max() - _BURST_DB
    bursts, peak = label(loud)[0], int(level_db.argmax())
    inside = np.flatnonzero(bursts == bursts[peak])
    inside = inside[np.abs(inside - peak) < _LONGEST_BURST / 2]
    return [Segment(int(inside[0]), frames[inside])] if len(inside) >= _SHORTEST_BURST else []


def _in_another_voice(random: Generator, speech: Samples, clip: Clip) -> Samples:
    """The calm clips hold nearly all the variety of words, so they are also pitched high."""
    calm = clip.label in CALM
    if calm and random.random() < 0.3:
        speech = in_another_manner(random, speech)
    pitch = log_uniform(random, 0.8, 1.7 if calm else 1.35)
    throat = pitch**0.3 * log_uniform(random, 0.9, 1.1)
    return transposed(speech, pitch, throat, log_uniform(random, 0.85, 1.35))


def _described(
    clip: Clip,
    as_recorded: bool,
    speech: Samples,
    places: Augmentation,
    teacher: str,
    random: Generator,
) -> Iterator[Lesson]:
    encoder, spoken = load_encoder(name=teacher), slice(PADDING // HOP, -PADDING // HOP)
    sounds = [np.pad(speech, PADDING), *(places.in_a_place(speech, random) for _ in range(_ROOMS))]
    for hearings in zip(*(pieces(track_frames(one)[spoken]) for one in sounds), strict=True):
        states, steps = encoder.describe(hearings[0]), len(hearings[0]) // STEP
        is_disturbed = as_recorded and random.random() < _DISTURBED_SHARE
        yield Lesson(
            clip,
            as_recorded,
            np.array([frames[:, : columns.SAMPLES] for frames in hearings], np.float16),
            states[: 2 * steps].reshape(steps, 2, -1).mean(axis=1).astype(np.float16),
            encoder.embed(hearings[1]) if is_disturbed else None,
        )
