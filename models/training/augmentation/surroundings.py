"""Rooms, noises, microphones and codecs, applied alike to every class of training sound."""

import copy
import io
from functools import cache
from pathlib import Path

import av
import numpy as np
import scipy.signal
from numpy.random import Generator

from dsp.decoder import Decoder
from dsp.resample import Resampler
from dsp.units import RATE, Samples
from models.training import data_folder
from models.training.augmentation import synthetic
from models.training.augmentation.rooms import diffuse_room, shoebox_room
from models.training.augmentation.signals import (
    at_level,
    bins_hz,
    coloured,
    excerpt,
    filtered,
    log_uniform,
    sped_up,
)

_CODECS = {"mp3": "libmp3lame", "ogg": "libopus"}
_SHOEBOXES, _STEADY_NOISES = 600, 300  # each is made once and used many times
# These categories are drawn three times as often as the others.
VOICE_LIKE = (
    *("cat", "cow", "crow", "dog_bark", "hen", "insects", "pig", "rooster", "sheep"),
    *("coughing", "laughing", "snoring", "person_sneeze", "music", "siren", "wood_creaks"),
)


class Surroundings:
    """Draws them at random. Without a `data` folder, all are synthetic."""

    def __init__(self, data: Path | None, random: Generator) -> None:
        self.random = random
        self._rooms = data_folder.room_files(data) if data else []
        recorded = data_folder.noise_files(data) | data_folder.home_files(data) if data else {}
        noises: dict[str, list[Path]] = {}
        for path, category in recorded.items():
            noises.setdefault(category, []).append(path)
        self.cries = noises.pop("baby_cry", [])  # a human voice, so never a counter-example
        self._noises = [*noises.values(), *2 * [noises[c] for c in VOICE_LIKE if c in noises]]

    def drawn_by(self, random: Generator) -> "Surroundings":
        twin = copy.copy(self)
        twin.random = random
        return twin

    def room(self) -> Samples:
        """An impulse response: now and then a measured one, otherwise simulated."""
        random = self.random
        kind = random.random()
        if not self._rooms or kind < 0.4:
            return diffuse_room(random)
        if kind < 0.92:
            return shoebox_room(int(random.integers(_SHOEBOXES)))
        measured = data_folder.sound(self._rooms[random.integers(len(self._rooms))])
        return sped_up(measured, random.uniform(0.8, 1.3))

    def noise(self, length: int, *, steady: bool) -> Samples:
        """A household sound at 0 dB."""
        random = self.random
        if steady:
            return excerpt(random, _steady_noise(int(random.integers(_STEADY_NOISES))), length)
        if self._noises and random.random() < 0.65:
            paths = self._noises[random.integers(len(self._noises))]
            recorded = data_folder.sound(paths[random.integers(len(paths))])
            speed = log_uniform(random, 0.7, 1.35)
            recorded = sped_up(excerpt(random, recorded, int(speed * length) + 99), speed)
            return at_level(coloured(random, recorded[:length], 4, 0), 0)
        return at_level(synthetic.EVENTS[random.integers(len(synthetic.EVENTS))](random, length), 0)

    def microphone(self, samples: Samples) -> Samples:
        random = self.random
        samples = coloured(random, samples, random.uniform(0, 3.5), random.normal(0, 1))
        hz = np.maximum(bins_hz(len(samples)), 1)
        low, high = log_uniform(random, 20, 200), random.uniform(5500, 12000)
        if random.random() < 0.07:
            low, high = random.uniform(100, 300), random.uniform(3300, 3800)
        return filtered(samples, 1 / np.sqrt((1 + (low / hz) ** 4) * (1 + (hz / high) ** 60)))

    def recorder(self, samples: Samples, coded: float) -> Samples:
        """At some gain, as 16-bit samples, and through a lossy codec with the chance `coded`."""
        random = self.random
        gain_db = random.uniform(-45, 0) if random.random() < 0.95 else random.uniform(0, 10)
        scaled = samples * (32768 * 10 ** (gain_db / 20) / (np.abs(samples).max() + 1e-12))
        samples = (scaled.round().clip(-32768, 32767) / 32768).astype(np.float32)
        if random.random() < coded:
            container = list(_CODECS)[random.integers(len(_CODECS))]
            samples = through_codec(samples, container, int(random.choice([16, 24, 32, 48])))
        return samples


@cache
def _steady_noise(number: int) -> Samples:
    make = synthetic.STEADY[number % len(synthetic.STEADY)]
    return at_level(make(np.random.default_rng(number), 8 * RATE), 0)


def reverberate(samples: Samples, room: Samples) -> Samples:
    """As heard in a room, at the same level and time."""
    wet = scipy.signal.oaconvolve(samples, room)[np.abs(room).argmax() :][: len(samples)]
    return wet * (samples.std() / (wet.std() + 1e-12))


def through_codec(samples: Samples, container: str, kilobits: int) -> Samples:
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(
            _CODECS[container], RATE, layout="mono", bit_rate=kilobits * 1000
        )
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = RATE
        output.mux([*stream.encode(frame), *stream.encode(None)])
    file.seek(0)
    with Decoder(file) as decoder:
        resampler = Resampler(decoder.rate, 1)
        decoded = np.concatenate([*map(resampler.feed, decoder), resampler.flush()])
    return np.resize(decoded, len(samples))
