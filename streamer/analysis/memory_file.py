"""Keeps what a room has taught Quaver across restarts."""

import logging
import time
from pathlib import Path

from models.room.memory import RoomMemory
from streamer.datadir import write_private
from streamer.errors import StreamerError

logger = logging.getLogger(__name__)

SAVE_EVERY_S = 300.0
CHECK_EVERY_S = 2.0


class MemoryFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._stored = False  # the file was there, so its absence means `quaver erase`
        self._changes = 0
        self._save_due = self._check_due = 0.0

    def load(self) -> RoomMemory:
        memory = RoomMemory()
        try:
            memory = RoomMemory.from_bytes(self._path.read_bytes())
            self._stored = True
        except FileNotFoundError:
            self._stored = False
        except Exception as error:  # no reason to leave the room unwatched
            logger.error("%s cannot be used, so the room is learned afresh: %s", self._path, error)
        # The first change is saved at once, or `quaver erase` would find nothing to remove.
        self._changes, self._save_due = memory.changes, 0
        return memory

    def is_erased(self, *, now: bool = False) -> bool:
        if not (self._stored and (now or time.monotonic() >= self._check_due)):
            return False
        self._check_due = time.monotonic() + CHECK_EVERY_S
        return not self._path.exists()

    def save(self, memory: RoomMemory, *, now: bool = False) -> None:
        """If it has changed, and some minutes have passed."""
        due = now or time.monotonic() >= self._save_due
        if due and memory.changes != self._changes and not self.is_erased(now=True):
            self._save_due = time.monotonic() + SAVE_EVERY_S
            try:
                write_private(self._path, memory.to_bytes())
            except (OSError, StreamerError) as error:  # a full disk has an alert of its own
                logger.warning("cannot save what was learned of a room: %s", error)
            else:
                self._stored, self._changes = True, memory.changes
