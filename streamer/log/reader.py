"""Reads the log, from any thread or process."""

import math
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import Raw
from msgspec.structs import asdict

from streamer.datadir import log_path
from streamer.datadir.sqlite import is_damage
from streamer.errors import StreamerError
from streamer.events import Event, decode_known
from streamer.log.database import ERASED, EXPIRED_NOTE, checksum, explain, reading
from streamer.log.journal import Journal
from streamer.messages.notices import Gap, GapReason
from streamer.messages.protocol import PAGE_EVENTS, History, Page

_NO_LIMIT = 2**62
_STEP_OVER_DAMAGE = 4  # events, about what one of SQLite's pages holds

_Rows = list[tuple[int, bytes | None]]  # `seq` and JSON


class LogReader:
    """Replay needs the running node's journal, which knows the last `seq` and the tail."""

    def __init__(self, data_dir: Path, journal: Journal | None = None, node: str = "") -> None:
        self.data_dir = data_dir
        self._journal = journal
        self._node = node

    def page(self, since: int, until: int | None = None) -> Page[Raw | Gap]:
        """The next events after `since`, as JSON, with a gap wherever some are missing."""
        assert self._journal
        last_seq, tail = self._journal.uncommitted()  # first: rows only ever move to the file
        through = max(since, min(last_seq, _NO_LIMIT if until is None else until))
        on_disk = min(through, tail[0].seq - 1) if tail else through
        rows, expired, covered = self._stored(since, on_disk)
        rows = self._mended(rows, range(max(since, expired) + 1, covered + 1))
        if len(rows) == PAGE_EVENTS:
            covered = min(covered, rows[-1][0])
        if covered < on_disk:
            through = covered
        else:
            waiting = [(row.seq, row.body) for row in tail if since < row.seq <= through]
            rows += waiting[:PAGE_EVENTS]
            through = rows[-1][0] if len(waiting) > PAGE_EVENTS else through

        items: list[Raw | Gap] = []
        cursor = since
        for seq, body in rows:
            if cursor < seq <= through:
                if seq > cursor + 1:
                    self._add_absent(items, cursor + 1, seq - 1, expired)
                if body:
                    items.append(Raw(body))
                else:
                    self._add_gap(items, seq, seq, "erased")
                cursor = seq
        self._add_absent(items, cursor + 1, through, expired)
        return Page(items, through, last_seq, self._journal.log_id)

    def events(self, since: int, until: int | None = None) -> tuple[list[Event], int]:
        """The next events after `since` that this version can read, and how far they reach."""
        page = self.page(since, until)
        return decode_known(item for item in page.items if isinstance(item, Raw)), page.through

    def bodies(self, wanted: History, containing: bytes = b"") -> list[Raw]:
        """The JSON of the newest events of one type, newest first."""
        tail = self._journal.uncommitted()[1] if self._journal else []
        before_seq = _NO_LIMIT if wanted.before_seq is None else wanted.before_seq
        since = wanted.since.timestamp() if wanted.since else -math.inf
        before = wanted.before.timestamp() if wanted.before else math.inf
        newest = [
            (row.seq, row.crc, row.body)
            for row in reversed(tail)
            if (row.type == wanted.type and wanted.source in (None, row.source))
            and (row.seq < before_seq and since <= row.time < before and containing in row.body)
        ]
        query = f"""SELECT seq, crc, body FROM events
            WHERE type = :type {"" if wanted.source is None else "AND source = :source"}
            AND seq < :before_seq AND time >= :since AND time < :before
            AND instr(body, :containing) ORDER BY seq DESC LIMIT :limit"""
        values = asdict(wanted) | {
            "before_seq": min(before_seq, tail[0].seq) if tail else before_seq,
            "since": since,
            "before": before,
            "containing": containing,
        }
        try:
            with self._connection() as connection:
                if connection:
                    newest += connection.execute(query, values)
        except StreamerError as error:
            self._report(error, newest[-1][0] if newest else 0)
        return [Raw(body) for seq, crc, body in newest[: wanted.limit] if _intact(seq, crc, body)]

    def history(
        self, type: str, source: str | None = None, before_seq: int | None = None, limit: int = 100
    ) -> list[Event]:
        return decode_known(self.bodies(History(type, source, before_seq, limit)))

    def sources(self) -> set[str]:
        with self._connection() as connection:
            rows = connection.execute("SELECT DISTINCT source FROM events") if connection else []
            return {source for (source,) in rows if source}

    def of_source(self, source: str) -> Iterator[bytes | None]:
        """The JSON of every stored event of one source, in order; None for a damaged one."""
        with self._connection() as connection:
            if connection:
                query = (
                    "SELECT seq, crc, body FROM events NOT INDEXED WHERE source = ? ORDER BY seq"
                )
                for seq, crc, body in connection.execute(query, (source,)):
                    yield body if _intact(seq, crc, body) else None

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection | None]:
        path = log_path(self.data_dir)
        try:
            with reading(path) as connection:
                yield connection
        except sqlite3.Error as error:
            raise explain(path, "read", error) from error

    def _stored(self, since: int, until: int) -> tuple[_Rows, int, int]:
        """Intact rows (None where erased), the last expired `seq`, and how far they reach."""
        found: list[Any] = []
        expired, limit, damaged = 0, min(PAGE_EVENTS, until - since), False
        try:
            with self._connection() as connection:
                if connection and limit > 0:
                    connection.execute("BEGIN")  # retention must not run between the two queries
                    query = "SELECT CAST(value AS INTEGER) FROM notes WHERE key = ?"
                    (expired,) = connection.execute(query, (EXPIRED_NOTE,)).fetchone() or (0,)
                    # No upper bound here, since one garbled `seq` would end the search.
                    query = "SELECT seq, type, crc, body FROM events WHERE seq > ? LIMIT ?"
                    found.extend(connection.execute(query, (since, limit)))
        except StreamerError as error:
            self._report(error, found[-1][0] if found else since)
            damaged = True
        rows = [
            (seq, None if kind == ERASED else body)
            for seq, kind, crc, body in found
            if seq > since and (kind == ERASED or _intact(seq, crc, body))
        ]
        if self._journal:
            for seq in {row[0] for row in found} - {seq for seq, _ in rows}:
                self._journal.report_damage(seq)
        if len(found) < limit and not damaged:
            return rows, expired, until
        return rows, expired, min(until, rows[-1][0] if rows else since + _STEP_OVER_DAMAGE)

    def _mended(self, rows: _Rows, seqs: range) -> _Rows:
        """With those that the file has lost and memory still holds, up to a page."""
        assert self._journal
        copies: dict[int, bytes | None]
        copies = {row.seq: row.body for row in self._journal.recent() if row.seq in seqs}
        return sorted((copies | dict(rows)).items())[:PAGE_EVENTS]

    def _report(self, error: StreamerError, seq: int) -> None:
        """A running node tells of damage, and its readers go on with what there is."""
        cause = error.__cause__
        if not (self._journal and isinstance(cause, sqlite3.Error) and is_damage(cause)):
            raise error
        self._journal.report_damage(seq)

    def _add_absent(self, items: list[Raw | Gap], first: int, last: int, expired: int) -> None:
        self._add_gap(items, first, min(last, expired), "expired")
        self._add_gap(items, max(first, expired + 1), last, "lost")

    def _add_gap(self, items: list[Raw | Gap], first: int, last: int, reason: GapReason) -> None:
        if first <= last:
            if items and isinstance(before := items[-1], Gap) and before.reason == reason:
                first = before.first_seq
                items.pop()
            items.append(Gap(self._node, first, last, reason))


def _intact(seq: int, crc: object, body: object) -> bool:
    return isinstance(body, bytes) and checksum(seq, body) == crc
