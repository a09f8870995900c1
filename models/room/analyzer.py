"""Samples of one room in; its utterances, and its calls for a person, out."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsp.units import FRAME_S
from models.alert_policy import FearEvidence
from models.baseline import Baseline
from models.model import Model
from models.reading import Reading
from models.room.memory import RoomMemory
from models.utterances import Block, UtteranceFinder

CALLS = ("fear", "scream", "calling")


class Heard(NamedTuple):
    reading: Reading
    origin: str  # room or loudspeaker


class Call(NamedTuple):
    reason: str
    at_s: float


class RoomAnalyzer:
    """Lives as long as its source. `start` each unbroken stretch of sound, and `flush` it."""

    def __init__(
        self,
        model: Model,
        *,
        memory: RoomMemory | None = None,
        sensitivity: str = "normal",
        calls: Iterable[str] = CALLS,
    ) -> None:
        self.memory, self.sensitivity = memory or RoomMemory(), sensitivity
        self.baseline: Baseline | None = None
        self.loudspeaker_on = False
        self._model, self._calls, self._evidence = model, set(calls), FearEvidence(model)
        self._finder, self._offset_s = UtteranceFinder(), 0.0

    def start(self, rate: int, channels: int, at_s: float = 0.0) -> None:
        self._finder, self._offset_s = UtteranceFinder(rate, channels), at_s

    def feed(self, samples: NDArray[np.number]) -> list[Heard | Call]:
        return [each for block in self._finder.feed_blocks(samples) for each in self._follow(block)]

    def flush(self) -> list[Heard | Call]:
        return [each for block in self._finder.flush_blocks() for each in self._follow(block)]

    def teach_loudspeaker(self, at_s: float | None = None) -> None:
        self.memory.changes += 1

    def forget_loudspeaker(self) -> None:
        self.memory.changes += 1

    @property
    def speaking(self) -> bool:
        return self._finder.speaking

    @property
    def f0_hz(self) -> float:
        return self._finder.f0_hz

    @property
    def level_db(self) -> float:
        return self._finder.level_db

    def _follow(self, block: Block) -> Iterable[Heard | Call]:
        for segment in block.segments:
            measurement = self._model.measurer.measure([segment], self._offset_s)
            assert measurement
            reading = self._model.decide(measurement, baseline=self.baseline)
            self.memory.talk_db = reading.voice.level_db
            self.memory.changes += 1
            yield Heard(reading, "room")
            if self._evidence.add(reading) and "fear" in self._calls:
                yield Call("fear", round(self._offset_s + block.end_frame * FRAME_S, 2))
