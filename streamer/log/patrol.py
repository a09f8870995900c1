"""Finds damage in the log before someone needs what it hit."""

import threading
from contextlib import suppress

from streamer.errors import StreamerError
from streamer.log.reader import LogReader

PAGE_EVERY_S = 5.0


class Patrol(threading.Thread):
    """Reads the log slowly, round and round. The reader itself reports what it finds."""

    def __init__(self, reader: LogReader) -> None:
        super().__init__(name="patrol", daemon=True)
        self._reader = reader
        self._stopping = threading.Event()

    def run(self) -> None:
        cursor = 0
        while not self._stopping.wait(PAGE_EVERY_S):
            with suppress(StreamerError):  # a fault that may pass, which the writer reports
                page = self._reader.page(cursor)
                cursor = page.through if page.through < page.last_seq else 0

    def stop(self) -> None:
        self._stopping.set()
