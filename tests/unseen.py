"""Voices, rooms and noises that trained no shipped bundle, and ways to put them together."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from dsp.units import RATE, Samples
from models.training import data_folder
from models.training.augmentation.signals import at_level, excerpt
from models.training.augmentation.surroundings import reverberate, through_codec
from models.training.clips import Clip
from models.training.corpora import load_corpus

ACTED = ("ravdess", "emovo")
_SPANISH_IN_VIEW = {str(number) for number in range(0, 14, 2)}  # the others are for a last look
NOT_HOUSEHOLD = ("crowd", "baby_cry")  # they hold human voices
Condition = Callable[[Path, Clip], Samples]


def acted(data: Path) -> list[Clip]:
    return [clip for corpus in ACTED for clip in load_corpus(data / corpus)]


def spanish(data: Path) -> list[Clip]:
    return [clip for clip in load_corpus(data / "spanish") if clip.speaker in _SPANISH_IN_VIEW]


def calm(data: Path) -> list[Clip]:
    """The Speech Accent Archive, and the LibriSpeech speakers who only set the thresholds."""
    reserved = [clip for clip in data_folder.calm_clips(data) if data_folder.is_reserved(clip)]
    return data_folder.calm_clips(data, trainable=False) + reserved


@cache
def household(data: Path) -> dict[Path, str]:
    noises = data_folder.noise_files(data, trainable=False)
    return {path: kind for path, kind in noises.items() if kind not in NOT_HOUSEHOLD}


def speech_level_db(samples: Samples) -> float:
    """The level of the 20 ms frames that are within 25 dB of the loudest."""
    power = np.square(samples[: len(samples) // 320 * 320]).reshape(-1, 320).mean(axis=1)
    return float(10 * np.log10(power[power > power.max() / 316].mean()))


def as_recorded(data: Path, clip: Clip) -> Samples:
    return data_folder.sound(clip.path)


def in_a_room(data: Path, clip: Clip) -> Samples:
    """In a measured room, with a household noise 10 to 25 dB under the speech."""
    random = np.random.default_rng(zlib.crc32(clip.path.name.encode()))
    room = data_folder.sound(random.choice(data_folder.room_files(data, trainable=False)))
    heard = reverberate(np.pad(as_recorded(data, clip), RATE // 2), room)
    noise = excerpt(random, data_folder.sound(random.choice(list(household(data)))), len(heard))
    return heard + at_level(noise, speech_level_db(heard) - random.uniform(10, 25))


def quieter(data: Path, clip: Clip) -> Samples:
    """Peaking 40 dB under full scale, in 16 bits."""
    samples = as_recorded(data, clip)
    return (np.round(samples / np.abs(samples).max() * 327.68) / 32768).astype(np.float32)


def as_mp3(data: Path, clip: Clip) -> Samples:
    return through_codec(as_recorded(data, clip), "mp3", 32)


def as_opus(data: Path, clip: Clip) -> Samples:
    return through_codec(as_recorded(data, clip), "ogg", 24)
