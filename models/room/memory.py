"""What a room has taught Quaver. It is statistics, and holds no sound and no names."""

import logging
from collections import deque
from statistics import median
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from dsp import echoes
from dsp.errors import QuaverError
from models.room import loudspeakers, voices
from models.room.loudspeakers import Loudspeaker, Loudspeakers
from models.room.voices import Voices

FORMAT = 1
_FEWEST_LEVELS, _MOST_LEVELS = 3, 101

_Number = Annotated[float, Meta(ge=-1e4, le=1e4)]
_BINS = echoes.SHAPE[0] * echoes.SHAPE[1]
_Pattern = Annotated[list[_Number], Meta(min_length=_BINS, max_length=_BINS)]
_Kind = Annotated[list[_Number], Meta(min_length=voices.WIDTH, max_length=voices.WIDTH)]


class _Version(Struct):
    format: int


class _Stored(_Version):
    talk_levels_db: Annotated[list[_Number], Meta(max_length=_MOST_LEVELS)]
    loudspeakers: Annotated[list[_Pattern], Meta(max_length=loudspeakers.MOST)]
    model_crc32: int | None
    voices: Annotated[list[_Kind], Meta(max_length=voices.MOST_KINDS)]


class RoomMemory:
    def __init__(self) -> None:
        self.loudspeakers, self.voices = Loudspeakers(), Voices()
        self._talk_levels_db: deque[float] = deque(maxlen=_MOST_LEVELS)
        self._utterances = 0
        self._model_crc32: int | None = None

    @property
    def changes(self) -> int:
        """It grows whenever there is something new to store."""
        return self._utterances + self.loudspeakers.changes + self.voices.changes

    def talk_db(self) -> float | None:
        """The usual level of talk, once there has been some."""
        levels_db = self._talk_levels_db
        return median(levels_db) if len(levels_db) >= _FEWEST_LEVELS else None

    def add_talk(self, level_db: float) -> None:
        self._talk_levels_db.append(round(level_db))
        self._utterances += 1

    def use_with(self, model_crc32: int) -> None:
        """Voices are remembered by one model's scores, which mean nothing to another."""
        if model_crc32 != self._model_crc32 and len(self.voices.kinds):
            logging.getLogger(__name__).warning(
                "The model has changed, so a room's usual voices are learned again from its talk."
            )
            self.voices = Voices()
        self._model_crc32 = model_crc32

    def to_bytes(self) -> bytes:
        stored = _Stored(
            format=FORMAT,
            talk_levels_db=list(self._talk_levels_db),
            loudspeakers=[_listed(one.pattern_db.ravel()) for one in self.loudspeakers.known],
            model_crc32=self._model_crc32,
            voices=list(map(_listed, self.voices.confirmed)),
        )
        return msgspec.json.encode(stored)

    @classmethod
    def from_bytes(cls, content: bytes) -> "RoomMemory":
        try:
            if (version := msgspec.json.decode(content, type=_Version).format) > FORMAT:
                raise QuaverError(f"a room's memory has format {version}. Upgrade Quaver.")
            stored = msgspec.json.decode(content, type=_Stored)
        except (msgspec.MsgspecError, ValueError, RecursionError) as error:
            raise QuaverError(f"a room's memory is damaged: {error}.") from error
        memory = cls()
        memory._talk_levels_db.extend(stored.talk_levels_db)
        memory._model_crc32 = stored.model_crc32
        patterns = np.array(stored.loudspeakers, np.float32).reshape(-1, *echoes.SHAPE)
        memory.loudspeakers.known = list(map(Loudspeaker, patterns))
        kinds = np.array(stored.voices, np.float32).reshape(-1, voices.WIDTH)
        memory.voices = Voices(kinds[kinds[:, voices.SECONDS] > 0])
        return memory


def _listed(values: np.ndarray) -> list[float]:
    return values.astype(float).round(3).tolist()
