"""Bedrooms, as the impulse response from each place in them to one microphone."""

from pathlib import Path

import numpy as np
import pyroomacoustics
from numpy.random import Generator

from dsp.decoder import read_audio
from dsp.units import RATE, Samples

# Aachen responses that share a room and a microphone: one serves as the television, one as the bed.
_MEASURED = (
    ("office_100cm", "office_200cm", "office_300cm"),
    ("meeting_145cm", "meeting_280cm"),
    ("booth_50cm", "booth_150cm"),
    ("lecture_225cm", "lecture_400cm"),
)
_MEASURED_SHARE = 0.3
_WALL_M = 0.3
_LARGEST_ORDER = 24


class Bedroom:
    """A simulated shoebox or, now and then, a measured room."""

    def __init__(self, data: Path, random: Generator, *, simulated: bool = False) -> None:
        self._random = random
        self._size = random.uniform((3, 3, 2.4), (6, 5, 3))
        self._rt60_s = random.uniform(0.25, 0.7)
        self._microphone = self._point()
        if not simulated and random.random() < _MEASURED_SHARE:
            names = random.permutation(_MEASURED[random.integers(len(_MEASURED))])[:2]
            self.television, self.bed = (read_audio(data / f"rooms/air_{n}.flac") for n in names)
        else:
            self.television, self.bed = self.elsewhere(), self.elsewhere()

    def elsewhere(self) -> Samples:
        """The response from a new place in the shoebox, a metre or more from the microphone."""
        while np.linalg.norm((place := self._point()) - self._microphone) < 1:
            pass
        absorption, order = pyroomacoustics.inverse_sabine(self._rt60_s, self._size)
        pyroomacoustics.random.seed(int(self._random.integers(2**31)))
        room = pyroomacoustics.ShoeBox(
            self._size,
            fs=RATE,
            materials=pyroomacoustics.Material(absorption),
            max_order=min(order, _LARGEST_ORDER),
            use_rand_ism=True,
        )
        room.add_source(place).add_microphone(self._microphone).compute_rir()
        return room.rir[0][0].astype(np.float32)

    def _point(self) -> np.ndarray:
        return self._random.uniform((_WALL_M, _WALL_M, 0.6), self._size - (_WALL_M, _WALL_M, 0.7))
