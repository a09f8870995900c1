"""The one writer of the log."""

import logging
import os
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

import msgspec

from streamer.datadir import log_path, make_private_folder
from streamer.errors import StreamerError
from streamer.events import MALFORMED, Event, encode
from streamer.log.database import EXPIRED_NOTE, Row, checksum, is_damage, open_for_writing, reading
from streamer.log.lockfile import Marker

logger = logging.getLogger(__name__)

TAIL_EVENTS = 10_000
_PATIENCE_S = 0.5  # for retention or `quaver erase` to finish a batch

Value = TypeVar("Value")
Notes = dict[str, tuple[str | None, bytes | None]]  # by key: the source, and JSON unless forgotten


class Journal:
    """Commits events, or keeps the newest in memory for as long as the disk refuses them."""

    def __init__(self, data_dir: Path) -> None:
        make_private_folder(data_dir)
        self.data_dir = data_dir
        self.fault: str | None = None  # why nothing can be committed just now
        self.damaged: Path | None = None  # where a damaged log was put aside
        self.grown = threading.Condition()
        self._path = log_path(data_dir)
        self._marker = Marker(data_dir)
        self._connection: sqlite3.Connection | None = None
        self._tail: deque[Row] = deque()
        self._notes: Notes = {}
        self._unsaved: set[str] = set()
        try:
            stored_seq = self._recover()
        except BaseException:
            self._marker.close()
            raise
        with suppress(*MALFORMED):
            rescued = msgspec.msgpack.decode(self._marker.notes, type=Notes)
            self._notes |= rescued
            self._unsaved.update(rescued)
        expired = self.recall(EXPIRED_NOTE, int) or 0
        self.last_seq = max(stored_seq, expired, self._marker.last_seq)
        self.log_id = self.recall("log_id", str) or self._marker.log_id or os.urandom(8).hex()
        self.note("log_id", self.log_id)
        self._marker.write(self.log_id, self.last_seq)
        self.save()

    def append(self, events: Iterable[Event]) -> list[bytes]:
        """Make the events safe to publish, along with any notes, and return their JSON."""
        rows = [_row(event) for event in events]
        if not rows:
            return []
        with self.grown:
            self._tail.extend(rows)
        if not self.fault:  # otherwise `save` retries, so that a dead disk delays no event
            self._commit()
        self._marker.write(self.log_id, rows[-1].seq)
        if self.fault:
            self._shelter()
        with self.grown:
            while len(self._tail) > TAIL_EVENTS:
                self._tail.popleft()
            self.last_seq = rows[-1].seq
            self.grown.notify_all()
        return [row.body for row in rows]

    def save(self) -> None:
        """Commit whatever is still waiting."""
        if self._tail or self._unsaved:
            self._commit()
        self._shelter()

    def uncommitted(self) -> tuple[int, list[Row]]:
        """The last `seq`, and the rows that only memory holds."""
        with self.grown:
            return self.last_seq, list(self._tail)

    def note(self, key: str, value: object, *, source: str | None = None) -> None:
        """Remember a value across restarts, or forget it with None. Safe from any thread."""
        note = (source, None if value is None else encode(value))
        with self.grown:
            if self._notes.get(key, (source, None)) != note:
                self._notes[key] = note
                self._unsaved.add(key)

    def recall(self, key: str, kind: type[Value]) -> Value | None:
        with suppress(*MALFORMED, TypeError):
            return msgspec.json.decode(self._notes.get(key, (None, None))[1] or b"", type=kind)
        return None

    def recall_all(self, prefix: str, kind: type[Value]) -> list[Value]:
        values = (self.recall(key, kind) for key in list(self._notes) if key.startswith(prefix))
        return [value for value in values if value is not None]

    def forget(self, source: str) -> None:
        """Drop a source's notes, and those of its events that only memory holds."""
        with self.grown:
            for key in [key for key, note in self._notes.items() if note[0] == source]:
                self.note(key, None)
            self.note("erasures", self.erasures + 1)

    @property
    def erasures(self) -> int:
        return self.recall("erasures", int) or 0

    def close(self) -> None:
        self.save()
        self._disconnect()
        self._marker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _recover(self) -> int:
        try:
            with reading(self._path) as connection:
                if connection is None:
                    return 0
                for key, source, value in connection.execute("SELECT * FROM notes"):
                    self._notes[str(key)] = (source, value)
                return connection.execute("SELECT max(seq) FROM events").fetchone()[0] or 0
        except (sqlite3.Error, UnicodeError) as error:
            if isinstance(error, sqlite3.Error) and not is_damage(error):
                raise StreamerError(f"cannot open the log {self._path}: {error}") from error
            self._put_aside(error)
            return 0

    def _shelter(self) -> None:
        """Open alerts and pauses must outlive a restart even while the log refuses them."""
        with self.grown:
            unsaved = {key: self._notes[key] for key in self._unsaved} if self.fault else {}
        self._marker.keep(msgspec.msgpack.encode(unsaved) if unsaved else b"")
        self._marker.sync()

    def _commit(self) -> None:
        try:
            try:
                self._write()
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
                self._put_aside(error)
                self._write()
        except (sqlite3.Error, OSError) as error:
            if not self.fault:
                logger.error("cannot write %s: %s. Events still go out.", self._path, error)
            self.fault = f"the log cannot be written: {error}"
            with suppress(sqlite3.Error):  # empties the write-ahead log, whose space is ours
                if self._connection:
                    self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        else:
            if self.fault:
                logger.info("the log can be written again")
            self.fault = None

    def _write(self) -> None:
        self._connection = self._connection or open_for_writing(self._path, patience_s=_PATIENCE_S)
        with self.grown:
            rows, notes = list(self._tail), {key: self._notes[key] for key in self._unsaved}
        with self._connection as connection:
            # A commit that reported failure may yet have reached the disk.
            connection.executemany("INSERT OR REPLACE INTO events VALUES (?,?,?,?,?,?)", rows)
            for key, (source, value) in notes.items():
                connection.execute("DELETE FROM notes WHERE key = ?", (key,))
                if value is not None:
                    connection.execute("INSERT INTO notes VALUES (?,?,?)", (key, source, value))
        with self.grown:
            self._tail.clear()
            for key, note in notes.items():
                if self._notes[key] == note:
                    self._unsaved.discard(key)
                    if note[1] is None:
                        del self._notes[key]

    def _put_aside(self, error: Exception) -> None:
        """An unattended node must go on, so it starts a new log and keeps the old for repair."""
        self._disconnect()
        aside = self._path.with_name(f"events.damaged-{time.time_ns()}.db")
        for ending in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                Path(f"{self._path}{ending}").rename(f"{aside}{ending}")
        logger.error("the log is damaged (%s). It is kept as %s; starting anew.", error, aside)
        self.damaged = aside
        with self.grown:
            self._unsaved.update(self._notes)

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


def _row(event: Event) -> Row:
    assert event.seq is not None
    body = encode(event)
    crc = checksum(event.seq, body)
    return Row(event.seq, event.time.timestamp(), event.type, event.source, crc, body)
