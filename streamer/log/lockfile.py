"""A small file that locks the log, and remembers what matters most when the log itself cannot.

It takes its space early and is overwritten in place, which works on a full disk.
"""

import fcntl
import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

from streamer.errors import LogInUse, StreamerError

_RECORD = re.compile(rb"1 ([0-9a-f]{16}) ([0-9]{15})\n")
_NOTES_AT = 4096  # in another sector than the record
_NOTES_BYTES = 200_000  # compressed, which is many alerts for each of the most sources


class LockFile:
    def __init__(self, data_dir: Path) -> None:
        try:
            self._descriptor = os.open(data_dir / "events.lock", os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise StreamerError(
                f"cannot write to {data_dir}: {error.strerror}. Name another with --data-dir."
            ) from error
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.close()
            raise LogInUse(
                f"another monitor is already using the log in {data_dir}. "
                "Stop it, or give this one its own --data-dir."
            ) from None
        record = _RECORD.match(os.pread(self._descriptor, 64, 0))
        self.log_id = record[1].decode() if record else None
        self.last_seq = int(record[2]) if record else 0
        self._synced = True
        with suppress(OSError):
            os.posix_fallocate(self._descriptor, 0, _NOTES_AT + _NOTES_BYTES)
        held = os.pread(self._descriptor, os.fstat(self._descriptor).st_size, _NOTES_AT)
        self._held_bytes = len(held.rstrip(b"\0"))
        self.notes = b""  # as the last run left them
        with suppress(zlib.error):  # none, or torn by a power cut
            self.notes = zlib.decompress(held)

    def write(self, log_id: str, last_seq: int) -> None:
        self._put(f"1 {log_id} {last_seq:015d}\n".encode(), 0)

    def keep(self, notes: bytes) -> None:
        """Hold these for the next start, leaving no trace of those before."""
        packed = zlib.compress(notes, level=1)
        self._put(packed.ljust(self._held_bytes, b"\0"), _NOTES_AT)
        self._held_bytes = len(packed)

    def sync(self) -> None:
        if not self._synced:
            with suppress(OSError):
                os.fsync(self._descriptor)
                self._synced = True

    def close(self) -> None:
        os.close(self._descriptor)

    def _put(self, content: bytes, offset: int) -> None:
        with suppress(OSError):  # events must go out regardless
            os.pwrite(self._descriptor, content, offset)
            self._synced = False
