"""The file that keeps one row a room and day. Retention of single events never touches it."""

import datetime
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from streamer.datadir.sqlite import is_damage, open_database, put_aside
from streamer.errors import StreamerError
from streamer.events import MALFORMED
from streamer.wellbeing.day import Day

VERSION = 1
TABLES = """
CREATE TABLE IF NOT EXISTS days (source TEXT, date TEXT, body BLOB, PRIMARY KEY (source, date));
CREATE TABLE IF NOT EXISTS progress (id INTEGER PRIMARY KEY, last_seq INTEGER);
INSERT OR IGNORE INTO progress VALUES (0, 0)
"""

_BODIES = "SELECT CAST(body AS BLOB) FROM days"
_EVERYTHING = 2**53  # as a cursor: count nothing from before now

_decoder = msgspec.json.Decoder(Day)


def diary_path(data_dir: Path) -> Path:
    return data_dir / "diary.db"


def connect(data_dir: Path) -> sqlite3.Connection:
    return open_database(diary_path(data_dir), TABLES, VERSION)


def counted_through(database: sqlite3.Connection) -> int:
    """The `seq` of the last event in the sums."""
    match database.execute("SELECT last_seq FROM progress").fetchone():
        case (int(seq),):
            return seq
    raise sqlite3.DatabaseError("its place in the log is lost")


def check(database: sqlite3.Connection) -> None:
    """Find damage among the old days too, which writing never touches."""
    (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(verdict.splitlines()[-1])


def salvage(data_dir: Path) -> tuple[Path, int]:
    """Set a damaged file aside, and start a new one with the days that can still be read."""
    aside = put_aside(diary_path(data_dir))
    days, last_seq = {}, _EVERYTHING
    with closing(sqlite3.connect(aside)) as damaged:
        with suppress(sqlite3.Error):
            last_seq = counted_through(damaged)
        for order in ("ASC", "DESC"):  # up to the damage, from either end
            with suppress(sqlite3.Error):
                for (body,) in damaged.execute(f"{_BODIES} ORDER BY rowid {order}"):
                    if day := _decode(body):
                        days[day.source, day.date] = day
    with closing(connect(data_dir)) as database:
        # With no day left, those that the log still holds are counted again.
        merge_days(database, days.values(), last_seq if days else 0)
    return aside, len(days)


def merge_days(database: sqlite3.Connection, parts: Iterable[Day], last_seq: int) -> None:
    """Add to the stored days and move the cursor in one step, so that nothing counts twice."""
    with database:
        database.execute("UPDATE progress SET last_seq = ?", (last_seq,))
        for part in parts:
            key = (part.source, part.date.isoformat())
            row = database.execute(f"{_BODIES} WHERE source = ? AND date = ?", key).fetchone()
            whole = part + ((row and _decode(row[0])) or Day(part.source, part.date))
            database.execute(
                "REPLACE INTO days VALUES (?, ?, ?)", (*key, msgspec.json.encode(whole))
            )


def read_days(
    data_dir: Path, source: str | None = None, since: datetime.date | None = None
) -> list[Day]:
    """Stored days by room, oldest first."""
    return [day for body in _bodies(data_dir, source, since) if (day := _decode(body))]


def days_as_json(data_dir: Path, source: str | None, since: datetime.date | None) -> bytes:
    """The same, without the cost of encoding them again."""
    return b"[%b]" % b",".join(body for body in _bodies(data_dir, source, since) if _decode(body))


def _bodies(data_dir: Path, source: str | None, since: datetime.date | None) -> list[bytes]:
    if not diary_path(data_dir).exists():
        return []
    query = f"{_BODIES} WHERE date >= ?"
    values = [(since or datetime.date.min).isoformat()]
    if source is not None:
        query += " AND source = ?"
        values.append(source)
    with _opened(data_dir) as database:
        return [body for (body,) in database.execute(query + " ORDER BY source, date", values)]


def erase_days(data_dir: Path, source: str) -> int:
    """Remove a room's days, and return how many there were."""
    if not diary_path(data_dir).exists():
        return 0
    with _opened(data_dir) as database, database:
        return database.execute("DELETE FROM days WHERE source = ?", (source,)).rowcount


def _decode(body: bytes) -> Day | None:
    try:
        return _decoder.decode(body)
    except (*MALFORMED, TypeError):
        return None  # a damaged day is missing data, like any other that was not heard


@contextmanager
def _opened(data_dir: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(connect(data_dir)) as database:
            yield database
    except sqlite3.Error as error:
        advice = " Restart the node, which saves what it can." if is_damage(error) else ""
        raise StreamerError(
            f"cannot read the daily summaries in {diary_path(data_dir)}: {error}.{advice}"
        ) from error
