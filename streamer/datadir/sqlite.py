"""Opens the SQLite files of a data folder: private, versioned, and put aside when damaged."""

import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from streamer.datadir import make_private_folder
from streamer.errors import StreamerError


def open_database(
    path: Path, tables: str, version: int, *, patience_s: float = 5, setup: str = ""
) -> sqlite3.Connection:
    """Connect for writing. The script `setup` runs each time, and `tables` for a new file."""
    if not path.exists():  # closing any descriptor of an open database would drop its locks
        make_private_folder(path.parent)
        os.close(os.open(path, os.O_CREAT, 0o600))  # SQLite gives its side files the same mode
    connection = sqlite3.connect(path, timeout=patience_s, check_same_thread=False)
    try:
        is_new = not has_tables(connection, path, version)
        connection.executescript(f"PRAGMA secure_delete = ON; {setup}")
        if is_new:
            connection.executescript(
                f"BEGIN IMMEDIATE; {tables}; PRAGMA user_version = {version}; COMMIT;"
            )
    except BaseException:
        connection.close()
        raise
    return connection


def has_tables(connection: sqlite3.Connection, path: Path, version: int) -> bool:
    """False for a new file. One of another format is refused."""
    (stored,) = connection.execute("PRAGMA user_version").fetchone()
    if stored not in (0, version):
        raise StreamerError(
            f"{path} has format {stored}, and this Quaver reads format {version}. "
            "Upgrade Quaver, or use another --data-dir."
        )
    return stored == version


def is_damage(error: sqlite3.Error) -> bool:
    """As opposed to a fault that may pass, such as a full disk or a lock."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    return code & 0xFF in damage or code == sqlite3.SQLITE_IOERR_SHORT_READ


def put_aside(path: Path) -> Path:
    """Rename a damaged file and its side files, to be kept for repair. Return the new path."""
    aside = path.with_name(f"{path.stem}.damaged-{time.time_ns()}{path.suffix}")
    for ending in ("-wal", "-shm", "-journal", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{ending}").rename(f"{aside}{ending}")
    return aside


def damaged_copies(data_dir: Path, stem: str = "*") -> list[Path]:
    """What `put_aside` has kept, side files included."""
    return sorted(data_dir.glob(f"{stem}.damaged-*"))
