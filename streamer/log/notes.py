"""What must outlive a restart besides events: open alerts, pauses, and each output's place.

The log holds them, and the lock file a copy, so that they outlive damage and a full disk too.
"""

import threading
from contextlib import suppress
from typing import TypeVar

import msgspec

from streamer.events import MALFORMED, encode
from streamer.log.database import EXPIRED_NOTE, LOG_ID_NOTE

_REVISION = "revision"  # counts changes, and so tells whether the log or the copy is the newer

Value = TypeVar("Value")
Entries = dict[str, tuple[str | None, bytes | None]]  # by key: the source, and JSON or None


class Notes:
    """Safe from any thread."""

    def __init__(self, stored: Entries, copy: bytes) -> None:
        copied: Entries = {}
        with suppress(*MALFORMED):
            copied = msgspec.msgpack.decode(copy, type=Entries)
        log_ids = {_decode(entries, LOG_ID_NOTE, str) for entries in (stored, copied)}
        if len(log_ids - {None}) > 1:
            copied = {}  # another log has been put in this one's place
        if EXPIRED_NOTE in stored:  # retention writes that one straight to the log
            copied[EXPIRED_NOTE] = stored[EXPIRED_NOTE]
        stored_revision, copied_revision = (
            _decode(entries, _REVISION, int) or 0 for entries in (stored, copied)
        )
        if not copied_revision:  # a lock file of format 1 has only what the log refused
            self._entries = stored | copied
        elif copied_revision >= stored_revision:
            self._entries = dict.fromkeys(stored, (None, None)) | copied
        else:
            self._entries = dict(stored)
        self._unsaved = {key for key, entry in self._entries.items() if entry != stored.get(key)}
        self._lock = threading.RLock()
        self.revision = max(stored_revision, copied_revision)
        self.were_damaged = bool(self._unsaved) and 0 < copied_revision == stored_revision

    def put(self, key: str, value: object, source: str | None = None) -> None:
        entry = (None, None) if value is None else (source, encode(value))
        with self._lock:
            if self._entries.get(key, (None, None)) != entry:
                self.revision += 1
                self._entries |= {key: entry, _REVISION: (None, encode(self.revision))}
                self._unsaved |= {key, _REVISION}

    def get(self, key: str, kind: type[Value]) -> Value | None:
        return _decode(self._entries, key, kind)

    def keys(self, prefix: str) -> list[str]:
        with self._lock:
            return [key for key in self._entries if key.startswith(prefix)]

    def forget(self, source: str) -> None:
        with self._lock:
            for key in [key for key, entry in self._entries.items() if entry[0] == source]:
                self.put(key, None)

    def copy(self) -> bytes:
        with self._lock:
            kept = {key: entry for key, entry in self._entries.items() if entry[1] is not None}
        return msgspec.msgpack.encode(kept)

    def unsaved(self) -> Entries:
        with self._lock:
            return {key: self._entries[key] for key in self._unsaved}

    def mark_saved(self, saved: Entries) -> None:
        with self._lock:
            for key, entry in saved.items():
                if self._entries[key] == entry:
                    self._unsaved.discard(key)
                    if entry[1] is None:
                        del self._entries[key]

    def mark_all_unsaved(self) -> None:
        with self._lock:
            self._unsaved.update(self._entries)


def _decode(entries: Entries, key: str, kind: type[Value]) -> Value | None:
    with suppress(*MALFORMED, TypeError):
        return msgspec.json.decode(entries.get(key, (None, None))[1] or b"", type=kind)
    return None
