"""Finds damage in the log before someone needs what it hit."""

import threading
from contextlib import suppress

from streamer.errors import StreamerError
from streamer.log.reader import LogReader

FIRST_ROUND_PAGE_S = 0.1  # a start may follow a power cut or a restore
PAGE_EVERY_S = 5.0


class Patrol(threading.Thread):
    """Reads the log slowly, round and round. The reader itself reports what it finds."""

    def __init__(self, reader: LogReader) -> None:
        super().__init__(name="patrol", daemon=True)
        self._reader = reader
        self._stopping = threading.Event()

    def run(self) -> None:
        cursor, wait_s = 0, FIRST_ROUND_PAGE_S
        while not self._stopping.wait(wait_s):
            with suppress(StreamerError):  # a fault that may pass, which the writer reports
                page = self._reader.page(cursor)
                cursor = page.through
                if cursor >= page.last_seq:
                    cursor, wait_s = 0, PAGE_EVERY_S

    def stop(self) -> None:
        self._stopping.set()
