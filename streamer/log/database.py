"""The log's file and tables."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from streamer.datadir.sqlite import has_tables, is_damage, open_database
from streamer.errors import StreamerError
from streamer.events import Event, encode

VERSION = 1
ERASED = "erased"  # the type of the empty row that an erased event leaves behind
EXPIRED_NOTE = "expired_through"
LOG_ID_NOTE = "log_id"

_TABLES = """
CREATE TABLE IF NOT EXISTS events (
    seq INTEGER PRIMARY KEY,
    time REAL,
    type TEXT NOT NULL,
    source TEXT,
    crc INTEGER,
    body BLOB
);
CREATE INDEX IF NOT EXISTS by_source ON events (type, source);
CREATE INDEX IF NOT EXISTS by_type ON events (type);
CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, source TEXT, value BLOB) WITHOUT ROWID;
"""
_SETUP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA journal_size_limit = 8000000;
"""


class StoredEvent(NamedTuple):
    seq: int
    time: float
    type: str
    source: str
    crc: int
    body: bytes

    @classmethod
    def of(cls, event: Event) -> Self:
        assert event.seq is not None
        body = encode(event)
        crc = checksum(event.seq, body)
        return cls(event.seq, event.time.timestamp(), event.type, event.source, crc, body)

    def erased(self) -> Self:
        return self._replace(type=ERASED, source="", crc=0, body=b"")


def checksum(seq: int, body: bytes) -> int:
    """SQLite does not notice damage inside a row."""
    return zlib.crc32(body, seq & 0xFFFFFFFF)


def open_for_writing(path: Path, *, patience_s: float) -> sqlite3.Connection:
    return open_database(path, _TABLES, VERSION, patience_s=patience_s, setup=_SETUP)


def explain(path: Path, verb: str, error: sqlite3.Error) -> StreamerError:
    advice = ". To begin a new one, move it away; open alerts and pauses are kept." * is_damage(
        error
    )
    return StreamerError(f"cannot {verb} the log {path}: {error}{advice}")


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection | None]:
    """A short-lived connection, or None if there is no log yet."""
    if not path.exists():
        yield None
        return
    uri = path.absolute().as_uri()
    with closing(sqlite3.connect(f"{uri}?mode=rw", uri=True)) as connection:
        try:
            is_ready = has_tables(connection, path, VERSION)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise
        else:
            yield connection if is_ready else None
            return
    # Even a reader must create a side file, which on a full disk nobody can, writers included.
    with closing(sqlite3.connect(f"{uri}?immutable=1", uri=True)) as connection:
        yield connection if has_tables(connection, path, VERSION) else None
