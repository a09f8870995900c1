"""Where the tiers keep their cases across restarts: a node's journal, or a dashboard's file."""

import logging
import threading
from contextlib import suppress
from pathlib import Path
from typing import Protocol, TypeVar

import msgspec

from streamer.datadir import write_private
from streamer.datadir.json_file import recall_json
from streamer.errors import StreamerError
from streamer.events import MALFORMED, encode

logger = logging.getLogger(__name__)

Value = TypeVar("Value")


class Notes(Protocol):
    def note(self, key: str, value: object, *, source: str | None = None) -> None: ...

    def recall_all(self, prefix: str, kind: type[Value]) -> list[Value]: ...


class FileNotes:
    """If the file is damaged or the disk full, the worst that follows is a message told twice."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._notes = recall_json(path, dict[str, msgspec.Raw]) or {}

    def note(self, key: str, value: object, *, source: str | None = None) -> None:
        with self._lock:
            before, now = self._notes.pop(key, None), None
            if value is not None:
                now = self._notes[key] = msgspec.Raw(encode(value))
            if now != before:
                try:
                    write_private(self._path, msgspec.json.encode(self._notes))
                except (OSError, StreamerError) as error:
                    logger.warning("cannot write %s: %s", self._path, error)

    def recall_all(self, prefix: str, kind: type[Value]) -> list[Value]:
        values = []
        for key, value in list(self._notes.items()):
            if key.startswith(prefix):
                with suppress(*MALFORMED):
                    values.append(msgspec.json.decode(value, type=kind))
        return values
