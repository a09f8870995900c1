"""The output that keeps a node's daily summaries."""

import logging
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from streamer.datadir.sqlite import is_damage
from streamer.errors import StreamerError
from streamer.events import Event
from streamer.settings.hours import zone_of
from streamer.wellbeing import store
from streamer.wellbeing.aggregate import Aggregator

logger = logging.getLogger(__name__)

IDLE_WRITE_S = 60  # when only listening time has passed; spares a small node's flash


class Diary:
    """Give it every numbered event after `last_seq`, and the periodic status events, in order.

    Opening fails if `last_seq` cannot be learnt, since a guess would count events twice. After
    that, what cannot be written now is kept and written later.
    """

    def __init__(self, data_dir: Path, timezone: str | None = None) -> None:
        self._data_dir = data_dir
        self._aggregator = Aggregator(zone_of(timezone))
        self._written_at = time.monotonic()
        self._failing = False
        try:
            self.last_seq = self._stored_seq()  # of the events that are safely stored
        except sqlite3.Error as error:
            self._mend(error)
            self.last_seq = self._stored_seq()
        self._given_seq = self.last_seq

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            self._aggregator.add(event)
            if event.seq is not None:
                self._given_seq = event.seq
        if self._given_seq != self.last_seq or time.monotonic() - self._written_at >= IDLE_WRITE_S:
            self._write()

    def forget(self, source: str) -> None:
        """Drop a room's days, those that are not yet written too."""
        self._aggregator.forget(source)
        store.erase_days(self._data_dir, source)

    def close(self) -> None:
        self._write()

    def _stored_seq(self) -> int:
        with closing(store.connect(self._data_dir)) as database:
            store.check(database)
            return store.counted_through(database)

    def _write(self) -> None:
        try:
            try:
                self._merge()
            except sqlite3.Error as error:
                self._mend(error)
                self._merge()
        except (OSError, sqlite3.Error, StreamerError) as error:
            if not self._failing:
                logger.warning("the daily summaries are not saved yet: %s", error)
            self._failing = True
            return
        self._aggregator.days.clear()
        self.last_seq = self._given_seq
        self._written_at = time.monotonic()
        self._failing = False

    def _merge(self) -> None:
        # Opened each time, so that it writes to the file that is there now.
        with closing(store.connect(self._data_dir)) as database:
            store.merge_days(database, self._aggregator.days.values(), self._given_seq)

    def _mend(self, error: sqlite3.Error) -> None:
        path = store.diary_path(self._data_dir)
        if not is_damage(error):
            raise StreamerError(f"cannot use {path}: {error}") from error
        aside, saved = store.salvage(self._data_dir)
        logger.error(
            "%s was damaged (%s). %d days were saved; it is kept as %s.",
            *(path, error, saved, aside.name),
        )
