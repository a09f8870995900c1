"""Screams and their rivals as a bedroom's microphone would hear them, one window each."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import scipy.fft
from numpy.random import Generator

from dsp.decibels import decibels
from dsp.pitch import track_pitch
from dsp.units import HOP, RATE, Samples
from models.detectors.scream_network import LEAD_FRAMES, WINDOW_FRAMES, body, spectrogram
from models.training import data_folder
from models.training.augmentation import synthetic
from models.training.augmentation.signals import (
    add_at,
    at_level,
    bins_hz,
    coloured,
    excerpt,
    filtered,
    log_uniform,
    slowed,
    sped_up,
    wander,
)
from models.training.augmentation.surroundings import Surroundings
from models.training.detectors import scream_synthesis

_WINDOW = WINDOW_FRAMES * HOP
_FFT = 2 * RATE + RATE // 2  # a window, with room for the echoes of what came just before it
_ROOMS, _SENTENCES = 200, 350
_HELD_FRAMES, _BRIEF_FRAMES = 55, 18  # the shortest body of a scream, and of any candidate
_LOWEST_HZ, _MOST_RAISED = 340, 2.3
# Shares of the examples, in which synthetic screams have 42.
_MADE_RIVALS = {
    scream_synthesis.cat: 4,
    scream_synthesis.whistle: 3,
    scream_synthesis.siren: 7,
    scream_synthesis.beeps: 4,
    scream_synthesis.creak: 3,
    scream_synthesis.notes: 3,
    scream_synthesis.yelps: 2,
    scream_synthesis.machine: 4,
}
_CLOSE_RIVALS = {
    "cat": 7,
    "rooster": 4,
    "siren": 3,
    "wood_creaks": 4,
    "laughing": 4,
    "person_sneeze": 3,
    "dog_bark": 3,
    "clock_alarm": 2,
    "car_horn": 2,
    "hen": 3,
    "crow": 2,
    "sheep": 2,
    "coughing": 3,
    "vacuum_cleaner": 2,
    "chirping_birds": 2,
}


def _loud_frames(samples: Samples) -> np.ndarray:
    power = np.square(samples[: len(samples) // HOP * HOP]).reshape(-1, HOP).mean(axis=1)
    return body(decibels(power))


class Examples:
    """`kinds` gives each kind of sound its maker and its share. Screams come first."""

    def __init__(self, data: Path, random: Generator) -> None:
        self._random, self._around = random, Surroundings(data, random)
        rooms = [self._around.room() for _ in range(_ROOMS)]
        self._rooms = [scipy.fft.rfft(room[np.abs(room).argmax() :][:RATE], _FFT) for room in rooms]

        shouts = [clip.path for clip in data_folder.cry_clips(data, ["scream", "shout"])]
        self._shouts = [shout for path in shouts for shout in _raisable(path)]
        acted = [clip for clip in data_folder.acted_clips(data) if clip.label != "fear"]
        lively = [clip for clip in acted if clip.label in ("anger", "joy")]
        self._talk = [
            clips[index].path
            for clips in (
                acted,
                lively,
                lively,
                data_folder.cry_clips(data, ["phrase", "laugh", "cough"]),
            )
            for index in random.permutation(len(clips))[:_SENTENCES]
        ]
        household = data_folder.home_files(data) | data_folder.noise_files(data)

        self.kinds: list[tuple[Callable[[], np.ndarray], float]] = [
            (self._made_screams, 42),
            (self._raised_shout, 16),
            (partial(self._recorded, self._talk, 0.9, 1.55), 15),
            (partial(synthetic.music, random, _WINDOW), 2),
            *((partial(make, random), share) for make, share in _MADE_RIVALS.items()),
        ]
        for category in sorted(set(household.values()) - {"baby_cry"}):
            paths = [path for path, its in household.items() if its == category]
            self.kinds.append((partial(self._recorded, paths), _CLOSE_RIVALS.get(category, 0.7)))

    def make(self, kind: int) -> list[np.ndarray]:
        """Spectrograms, in bytes, of one sound in different rooms; none if it is not held."""
        sound = self.kinds[kind][0]().astype(np.float32)
        loud = _loud_frames(sound)
        if len(loud) < _BRIEF_FRAMES:
            return []
        heard = [self._in_room(self._around_onset(sound, loud)) for _ in range(2)]
        return [
            (255 * spectrogram(self._recorded_badly(x)).clip(0)).astype(np.uint8) for x in heard
        ]

    def _made_screams(self) -> np.ndarray:
        """One, or now and then two with a breath between."""
        random = self._random
        scream = at_level(scream_synthesis.scream(random), 0)
        if len(scream) > 1.2 * RATE or random.random() < 0.7:
            return scream
        again = sped_up(scream, random.uniform(0.8, 1.2))
        return np.r_[scream, np.zeros(random.integers(RATE // 10, RATE // 2)), again]

    def _raised_shout(self) -> Samples:
        """Higher, and with a melody of its own, since there are so few."""
        random = self._random
        shout, least, most = self._shouts[random.integers(len(self._shouts))]
        raised = sped_up(shout, log_uniform(random, least, most) / 2)  # so as not to alias below
        progress = np.linspace(0, 1, len(raised) // 2)
        melody = random.uniform(0, 0.03) * wander(random, len(progress), 5)
        melody -= random.exponential(0.2) * ((progress - random.uniform(0, 0.7)) ** 2 - 0.1)
        return np.interp(np.cumsum(2 * np.exp(melody)), np.arange(len(raised)), raised, right=0)

    def _recorded(self, paths: list[Path], slowest: float = 0.7, fastest: float = 1.35) -> Samples:
        sound = data_folder.sound(paths[self._random.integers(len(paths))])
        if len(sound) > 5 * RATE:
            sound = excerpt(self._random, sound, 5 * RATE)
        return sped_up(sound, log_uniform(self._random, slowest, fastest))

    def _around_onset(self, sound: Samples, loud: np.ndarray) -> Samples:
        """Mostly from just before the sound's body, as the detector cuts it; else from within."""
        random = self._random
        onset = loud[0] + random.integers(-12, 10)
        if random.random() < 0.4:
            onset = loud[random.integers(max(len(loud) - _HELD_FRAMES - 10, 1))]
        elif random.random() < 0.15:  # something else opened the window
            onset -= random.integers(60)
        window = np.pad(sound, _WINDOW)[_WINDOW + (onset - LEAD_FRAMES) * HOP :][:_WINDOW]
        if random.random() < 0.3:  # the stream begins, or a door opens, in the middle of it
            window[: (LEAD_FRAMES - 5) * HOP] = 0
        if random.random() < 0.1 and onset >= loud[0]:
            window[random.integers(LEAD_FRAMES + 80, WINDOW_FRAMES) * HOP :] = 0
        return window

    def _in_room(self, sound: Samples) -> Samples:
        random = self._random
        sound = at_level(sound, 0)
        if random.random() < 0.25:  # someone else is talking, before it or all along
            talk = self._recorded(self._talk)
            add_at(sound, at_level(talk, -random.uniform(10, 28)), 0)
        for _ in range(random.choice(3, p=[0.15, 0.6, 0.25])):  # recordings have a room already
            room = self._rooms[random.integers(_ROOMS)]
            sound = scipy.fft.irfft(scipy.fft.rfft(sound, _FFT) * room)[:_WINDOW]
        hush = self._around.noise(_WINDOW, steady=True)
        return at_level(sound, 0) + hush * np.float32(10 ** (-random.uniform(10, 60) / 20))

    def _recorded_badly(self, sound: Samples) -> Samples:
        random = self._random
        if random.random() < 0.2:  # whatever is this loud may overload the microphone
            limit = np.abs(sound).max() * random.uniform(0.1, 0.7)
            sound = sound.clip(-limit, limit)
        if random.random() < 0.2:
            top_hz = random.uniform(3400, 4200)
            sound = filtered(sound, 1 / (1 + (bins_hz(len(sound)) / top_hz) ** 40))
        return coloured(random, sound, random.uniform(0, 4), random.normal(0, 1.5))


def _raisable(path: Path) -> Iterator[tuple[Samples, float, float]]:
    """A shout, as it is and drawn out, with the speeds at which it is both high and held."""
    shout = data_folder.sound(path)
    f0_hz = track_pitch(shout).f0_hz
    if not f0_hz.any():
        return
    least = max(_LOWEST_HZ / float(np.median(f0_hz[f0_hz > 0])), 0.85)
    for sound in (shout, slowed(shout, 0.6)):
        most = min(len(_loud_frames(sound)) / _HELD_FRAMES, _MOST_RAISED)
        if least < most:
            yield sound, least, most


def make_examples(data: Path, sounds: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Spectrograms, and the number of each one's kind: 0 for any scream."""
    random = np.random.default_rng(seed)
    examples = Examples(data, random)
    shares = np.array([share for _, share in examples.kinds])
    drawn = random.choice(len(shares), sounds, p=shares / shares.sum())
    made = [(x, max(kind - 1, 0)) for kind in drawn for x in examples.make(kind)]
    return np.array([x for x, _ in made]), np.array([kind for _, kind in made])
