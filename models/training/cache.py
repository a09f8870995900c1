"""Keeps extracted features (never audio) between runs. Losing it costs only time."""

import contextlib
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import platformdirs

from models.heads import Array

SAVE_EVERY = 500
SCHEMA = "CREATE TABLE IF NOT EXISTS features (name TEXT PRIMARY KEY, stamp TEXT, rows BLOB)"


class FeatureCache:
    """One entry for each name; an entry with another stamp is stale, and is overwritten."""

    def __init__(self, folder: Path | None) -> None:
        self._path = (folder or platformdirs.user_cache_path("quaver")) / "features-1.sqlite"
        self._database = sqlite3.connect(":memory:")  # stands in if the folder is read-only
        self._unsaved: list[tuple[str, str, bytes]] = []
        with contextlib.suppress(OSError), self._mending():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._open()

    def get(self, name: str, stamp: str) -> Array | None:
        with self._mending():
            query = "SELECT rows FROM features WHERE name = ? AND stamp = ?"
            for (rows,) in self._database.execute(query, (name, stamp)).fetchall():
                with contextlib.suppress(zlib.error):
                    return np.frombuffer(zlib.decompress(rows))
        return None

    def put(self, name: str, stamp: str, values: Array) -> None:
        self._unsaved.append((name, stamp, zlib.compress(values.tobytes(), 0)))  # for its checksum
        if len(self._unsaved) >= SAVE_EVERY:
            self._save()

    def close(self) -> None:
        self._save()
        self._database.close()

    def _save(self) -> None:
        entries, self._unsaved = self._unsaved, []
        with self._mending(), self._database:
            self._database.executemany("REPLACE INTO features VALUES (?, ?, ?)", entries)

    def _open(self) -> None:
        self._path.touch(mode=0o600)
        self._database.close()
        self._database = sqlite3.connect(self._path)
        self._database.execute("PRAGMA synchronous = OFF")
        self._database.execute(SCHEMA)

    @contextlib.contextmanager
    def _mending(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError:  # locked, read-only or full: go without
            pass
        except sqlite3.DatabaseError:  # damaged
            with contextlib.suppress(OSError, sqlite3.Error):
                self._path.unlink()
                self._open()
