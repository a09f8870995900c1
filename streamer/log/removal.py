"""The two ways that events leave the log. Both work in batches, beside a running monitor."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from streamer.datadir import log_path
from streamer.datadir.sqlite import damaged_copies
from streamer.errors import StreamerError
from streamer.log.clock import CLOCK_NOTE, SteadyClock
from streamer.log.database import ERASED, EXPIRED_NOTE, explain, open_for_writing

DAY_S = 86400
_BATCH = 500
_BREATHER_S = 0.02  # lets the monitor commit between two batches


def expire(
    data_dir: Path, days: float, *, at_most: int, stopped: Callable[[], bool] = lambda: False
) -> None:
    """Delete the start of the log, up to its last event that is over `days` old, or `at_most`.

    Only a start is ever deleted, so that events dated by a wrong clock go with their neighbours.
    An event is old only if both the wall clock and the journal's steady clock say so.
    A damaged copy of the log goes whole, once it was last written that long ago.
    """
    with _editing(data_dir) as connection:
        query = "SELECT CAST(value AS TEXT) FROM notes WHERE key = ?"
        if not (clock := connection.execute(query, (CLOCK_NOTE,)).fetchone()):
            return
        now = min(time.time(), msgspec.json.decode(clock[0], type=SteadyClock).time)
        times = {"old": now - days * DAY_S, "soon": now + DAY_S, "end": at_most + 1}
        for copy in damaged_copies(data_dir, log_path(data_dir).stem):
            if copy.stat().st_mtime < times["old"]:
                copy.unlink()
        (through,) = connection.execute(
            """SELECT max(seq) FROM events WHERE time < :old AND seq < min(:end, coalesce(
                   (SELECT seq FROM events WHERE time BETWEEN :old AND :soon ORDER BY seq), :end
               ))""",
            times,
        ).fetchone()
        while through and not stopped():
            (first,) = connection.execute("SELECT min(seq) FROM events").fetchone()
            if first is None or first > through:
                connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
                break
            last = min(first + _BATCH - 1, through)
            with connection:
                connection.execute("DELETE FROM events WHERE seq <= ?", (last,))
                note = (EXPIRED_NOTE, str(last).encode())
                connection.execute("INSERT OR REPLACE INTO notes VALUES (?, NULL, ?)", note)
            time.sleep(_BREATHER_S)


def erase(data_dir: Path, source: str) -> int:
    """Blank a source's events, keeping only their numbers, and count them."""
    with _editing(data_dir) as connection:
        # Not by the index, which goes by type first: events of every type must go.
        query = "SELECT seq FROM events NOT INDEXED WHERE source = ?"
        seqs = connection.execute(query, (source,)).fetchall()
        for start in range(0, len(seqs), _BATCH):
            with connection:
                connection.executemany(
                    f"""UPDATE events SET type = '{ERASED}', time = NULL, source = NULL,
                        crc = NULL, body = NULL WHERE seq = ?""",
                    seqs[start : start + _BATCH],
                )
            time.sleep(_BREATHER_S)
    return len(seqs)


def scrub(data_dir: Path) -> None:
    """Empty the write-ahead log, which holds old copies of what has been erased."""
    with _editing(data_dir) as connection:
        (busy, *_) = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        raise StreamerError(
            "a reader, such as `quaver export`, is holding on to old copies of the events. "
            "They go when it has ended and the node is restarted."
        )


@contextmanager
def _editing(data_dir: Path) -> Iterator[sqlite3.Connection]:
    path = log_path(data_dir)
    try:
        with closing(open_for_writing(path, patience_s=5)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise explain(path, "change", error) from error
