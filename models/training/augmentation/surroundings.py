"""Rooms, noises, microphones and codecs, applied alike to every class of training sound."""

import copy
import io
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


class Surroundings:
    def __init__(self, data: Path, random: Generator) -> None:
        self.random = random
        self._rooms = data_folder.room_files(data)
        self._noises: dict[str, list[Path]] = {}
        for path, category in data_folder.noise_files(data).items():
            self._noises.setdefault(category, []).append(path)
        self.cries = self._noises.pop("baby_cry")  # a human voice, so never a counter-example

    def drawn_by(self, random: Generator) -> "Surroundings":
        twin = copy.copy(self)
        twin.random = random
        return twin

    def room(self) -> Samples:
        """An impulse response: now and then a measured one, otherwise simulated."""
        random = self.random
        if random.random() < 0.12:
            measured = data_folder.sound(self._rooms[random.integers(len(self._rooms))])
            return sped_up(measured, random.uniform(0.8, 1.3))
        rt60_s = log_uniform(random, 0.15, 1.2)
        time_s = np.arange(int(rt60_s * RATE)) / RATE
        noise = random.normal(size=len(time_s))
        density = np.minimum(0.01 + (time_s / random.uniform(0.02, 0.08)) ** 2, 1)
        noise *= (random.random(len(noise)) < density) / np.sqrt(density)  # early echoes are sparse
        low = filtered(noise, 1 / (1 + (bins_hz(len(noise)) / log_uniform(random, 700, 4000)) ** 2))
        decay = 10 ** (-3 * time_s / rt60_s)
        tail = (low * decay + (noise - low) * decay ** random.uniform(1, 2)) * (time_s > 0.002)
        response = tail * 10 ** (-random.uniform(-9, 12) / 20) / np.linalg.norm(tail)
        response[0] = 1
        return response.astype(np.float32)

    def noise(self, length: int, *, steady: bool) -> Samples:
        """A household sound at 0 dB."""
        random = self.random
        if not steady and random.random() < 0.4:
            paths = list(self._noises.values())[random.integers(len(self._noises))]
            recorded = data_folder.sound(paths[random.integers(len(paths))])
            recorded = excerpt(random, recorded, int(1.5 * length) + 99)
            recorded = sped_up(recorded, log_uniform(random, 0.65, 1.4))[:length]
            return at_level(coloured(random, recorded, 4, 0), 0)
        makers = synthetic.STEADY if steady else synthetic.EVENTS
        return at_level(makers[random.integers(len(makers))](random, length), 0)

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
