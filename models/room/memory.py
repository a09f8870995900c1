"""What a room has taught Quaver. It is statistics, and holds no sound and no names."""

import msgspec
from msgspec import Struct

from dsp.errors import QuaverError

FORMAT = 1


class _Stored(Struct):
    format: int
    talk_db: float | None


class RoomMemory:
    def __init__(self) -> None:
        self.talk_db: float | None = None
        self.changes = 0

    def to_bytes(self) -> bytes:
        return msgspec.json.encode(_Stored(FORMAT, self.talk_db))

    @classmethod
    def from_bytes(cls, content: bytes) -> "RoomMemory":
        try:
            stored = msgspec.json.decode(content, type=_Stored)
        except (msgspec.MsgspecError, ValueError, RecursionError) as error:
            raise QuaverError(f"a room's memory is damaged: {error}.") from error
        memory = cls()
        memory.talk_db = stored.talk_db
        return memory
