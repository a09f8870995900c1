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
from typing import Self

from streamer.datadir import log_path, make_private_folder
from streamer.datadir.sqlite import is_damage, put_aside
from streamer.errors import StreamerError
from streamer.events import Event
from streamer.log.clock import CLOCK_NOTE, SteadyClock
from streamer.log.database import (
    EXPIRED_NOTE,
    LOG_ID_NOTE,
    StoredEvent,
    explain,
    open_for_writing,
    reading,
)
from streamer.log.lockfile import LockFile
from streamer.log.notes import Entries, Notes, Value

logger = logging.getLogger(__name__)

TAIL_EVENTS = 10_000
RECENT_EVENTS = 1000
_PATIENCE_S = 0.5  # for retention or `quaver erase` to finish a batch
_CLOCK_EVERY_S = 60
_DAMAGE_SPAN = 100  # events; damage within one span is told once


class Journal:
    """Commits events, or keeps the newest in memory for as long as the disk refuses them."""

    def __init__(self, data_dir: Path) -> None:
        make_private_folder(data_dir)
        self.data_dir = data_dir
        self.fault: str | None = None  # why nothing can be committed just now
        self.grown = threading.Condition()
        self._path = log_path(data_dir)
        self._lock_file = LockFile(data_dir)
        self._connection: sqlite3.Connection | None = None
        self._files: tuple[int, int, int] | None = None  # as the last commit left them
        self._suspect = False  # a reader has met damage
        self._tail: deque[StoredEvent] = deque()
        self._recent: deque[StoredEvent] = deque(maxlen=RECENT_EVENTS)
        self._copied_revision = -1
        try:
            self._recover()
        except BaseException:
            self._lock_file.close()
            raise
        self.save()

    def append(self, events: Iterable[Event]) -> list[bytes]:
        """Make the events safe to publish, along with any notes, and return their JSON."""
        rows = [StoredEvent.of(event) for event in events]
        if not rows:
            return []
        with self.grown:
            self._tail.extend(rows)
        if not self.fault:  # otherwise `save` retries, so that a dead disk delays no event
            self._commit()
        self._lock_file.write(self.log_id, rows[-1].seq)
        self._copy_notes()
        if self.fault:
            self._lock_file.sync()
        with self.grown:
            while len(self._tail) > TAIL_EVENTS:
                self._tail.popleft()
            self.last_seq = rows[-1].seq
            self.grown.notify_all()
        return [row.body for row in rows]

    def save(self) -> None:
        """Commit whatever is still waiting, and see that the log is still there."""
        if time.monotonic() - self._clock_read >= _CLOCK_EVERY_S:
            self._note_clock()
        self._commit()
        self._copy_notes()
        self._lock_file.sync()

    def uncommitted(self) -> tuple[int, list[StoredEvent]]:
        """The last `seq`, and the events that only memory holds."""
        with self.grown:
            return self.last_seq, list(self._tail)

    def recent(self) -> list[StoredEvent]:
        """A copy of the events last committed, for a reader that finds them gone from the log."""
        with self.grown:
            return list(self._recent)

    def note(self, key: str, value: object, *, source: str | None = None) -> None:
        """Remember a value across restarts, or forget it with None. Safe from any thread."""
        self._notes.put(key, value, source)

    def recall(self, key: str, kind: type[Value]) -> Value | None:
        return self._notes.get(key, kind)

    def recall_all(self, prefix: str, kind: type[Value]) -> list[Value]:
        values = (self.recall(key, kind) for key in self._notes.keys(prefix))
        return [value for value in values if value is not None]

    def forget(self, source: str) -> None:
        """Drop a source's notes, and those of its events that memory holds."""
        self._notes.forget(source)
        self.note("erasures", self.erasures + 1)
        with self.grown:
            self._tail, self._recent = (
                deque((row.erased() if row.source == source else row for row in rows), rows.maxlen)
                for rows in (self._tail, self._recent)
            )

    @property
    def erasures(self) -> int:
        return self.recall("erasures", int) or 0

    def report_damage(self, seq: int) -> None:
        """A reader has met damage near this event. Safe from any thread."""
        self._suspect = True
        with self.grown:
            told = self.recall("damaged spans", set[int]) or set()
            if seq // _DAMAGE_SPAN not in told:
                self.note("damaged spans", sorted({*told, seq // _DAMAGE_SPAN}))
                self._note_damage(f"some events in {self._path.name} cannot be read.")

    def take_damage(self) -> str | None:
        """What damage has been found since the last call."""
        with self.grown:
            damage = self.recall("damage", str)
            self.note("damage", None)
        return damage

    def close(self) -> None:
        self._note_clock()
        self.save()
        self._disconnect()
        self._lock_file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _recover(self) -> None:
        """Take up from the log and the lock file, each making up for what the other has lost."""
        written = self._path.stat().st_mtime if self._path.exists() else time.time()
        try:
            stored_seq, stored = self._read_ends()
        except sqlite3.Error as error:
            if not is_damage(error):
                raise explain(self._path, "open", error) from error
            self._notes, stored_seq = Notes({}, self._lock_file.notes), 0
            self._put_aside(error)
        else:
            self._notes = Notes(stored, self._lock_file.notes)
        stored_seq = max(stored_seq, self.recall(EXPIRED_NOTE, int) or 0)
        self.last_seq = max(stored_seq, self._lock_file.last_seq)
        if stored_seq < self.last_seq and not self.recall("refusing", bool):
            self._note_damage(f"events {stored_seq + 1} to {self.last_seq} are missing.")
        elif self._notes.were_damaged:
            self._note_damage("its open alerts and pauses were restored from their copy.")
        known_id = self.recall(LOG_ID_NOTE, str) or self._lock_file.log_id
        self.log_id: str = known_id or os.urandom(8).hex()
        self.note(LOG_ID_NOTE, self.log_id)
        self._lock_file.write(self.log_id, self.last_seq)

        self._clock = self.recall(CLOCK_NOTE, SteadyClock) or SteadyClock(written)
        self._clock_read = time.monotonic()
        self._note_clock()

    def _read_ends(self) -> tuple[int, Entries]:
        """The last `seq` and the notes, as a new reader finds them."""
        with reading(self._path) as connection:
            if connection is None:
                return 0, {}
            query = "SELECT CAST(key AS TEXT), CAST(source AS TEXT), CAST(value AS BLOB) FROM notes"
            notes = {str(key): (source, value) for key, source, value in connection.execute(query)}
            return connection.execute("SELECT max(seq) FROM events").fetchone()[0] or 0, notes

    def _note_damage(self, detail: str) -> None:
        self.note("damage", self.recall("damage", str) or detail)

    def _note_clock(self) -> None:
        elapsed_s, self._clock_read = time.monotonic() - self._clock_read, time.monotonic()
        self._clock = self._clock.advanced(elapsed_s, time.time())
        self.note(CLOCK_NOTE, self._clock)

    def _copy_notes(self) -> None:
        if (revision := self._notes.revision) != self._copied_revision:
            self._copied_revision = revision
            self._lock_file.keep(self._notes.copy())

    def _commit(self) -> None:
        try:
            try:
                self._check_files()
                self._write()
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
                self._put_aside(error)
                self._write()
        except (sqlite3.Error, OSError, StreamerError) as error:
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
        self.note("refusing", self.fault is not None or None)  # so that is not taken for damage

    def _check_files(self) -> None:
        """SQLite would go on writing to a file that is gone, or that only it can still read."""
        if known := self._files:
            found = self._stat_files()
            if not found or found[:2] != known[:2] or found[2] < known[2]:
                raise sqlite3.DatabaseError("it was deleted, replaced or cut short")
        if self._suspect:
            self._suspect = False
            self._read_ends()

    def _stat_files(self) -> tuple[int, int, int] | None:
        """The inodes of the log and its write-ahead log, and the log's size, which never falls."""
        with suppress(FileNotFoundError):
            log, ahead = self._path.stat(), Path(f"{self._path}-wal").stat()
            return log.st_ino, ahead.st_ino, log.st_size
        return None

    def _write(self) -> None:
        with self.grown:
            rows, notes = list(self._tail), self._notes.unsaved()
        if not (rows or notes):
            return
        self._connection = self._connection or open_for_writing(self._path, patience_s=_PATIENCE_S)
        with self._connection as connection:
            # A commit that reported failure may yet have reached the disk.
            connection.executemany("INSERT OR REPLACE INTO events VALUES (?,?,?,?,?,?)", rows)
            for key, (source, value) in notes.items():
                connection.execute("DELETE FROM notes WHERE key = ?", (key,))
                if value is not None:
                    connection.execute("INSERT INTO notes VALUES (?,?,?)", (key, source, value))
        self._check_files()  # if it went during the commit, these events go to the next log
        self._files = self._stat_files()
        self._notes.mark_saved(notes)
        with self.grown:
            self._recent.extend(self._tail)
            self._tail.clear()

    def _put_aside(self, error: Exception) -> None:
        """An unattended node must go on, so it starts a new log and keeps the old for repair."""
        self._disconnect()
        aside = put_aside(self._path)
        detail = f"it is kept as {aside.name}" if aside.exists() else "it was deleted."
        logger.error("the log is damaged (%s), and a new one is begun: %s", error, detail)
        self._note_damage(detail)
        self._notes.mark_all_unsaved()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self._files = None
