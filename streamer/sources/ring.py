"""The buffer between capture and analysis. It needs no NumPy, so the capture process is small."""

import mmap
import threading
from collections import deque
from typing import NamedTuple

SAMPLE_BYTES = 4  # float32
CAPACITY_S = 8.0


class Chunk(NamedTuple):
    """Unbroken samples, and how many frames went missing just before them."""

    data: bytes
    lost: int
    rate: int
    channels: int

    @property
    def seconds(self) -> float:
        return len(self.data) / (SAMPLE_BYTES * self.channels * self.rate)


class Ring:
    """One writer, one reader. When it is full the oldest frames give way, and are counted."""

    def __init__(self, capacity_s: float = CAPACITY_S) -> None:
        self.closed = False
        self._capacity_s = capacity_s
        self._changed = threading.Condition(threading.Lock())
        self._buffer = memoryview(b"")
        self._rate = self._channels = 1
        self._written = self._read = 0  # bytes, ever
        self._breaks: deque[tuple[int, int]] = deque()  # where in the bytes, and frames lost there
        self._lost = 0  # frames, before the next byte to be read
        self._origin = 0  # the byte that was put at the start of the buffer
        self._batch_s = 0.0

    @property
    def backlog_s(self) -> float:
        return (self._written - self._read) / (self._frame_bytes * self._rate)

    @property
    def missing_s(self) -> float:
        """How much more the reader waits for. One that is behind can wait for a whole batch."""
        missing_s = self._batch_s - self.backlog_s
        return missing_s if missing_s > 0 else self._batch_s

    @property
    def drained(self) -> bool:
        with self._changed:
            return self.closed and self._read == self._written

    def allocate(self, rate: int, channels: int) -> None:
        """Call before writing, and again if the format may have changed."""
        with self._changed:
            if (rate, channels) != (self._rate, self._channels):
                self._drop(self._written)
                self._lost = round(self._lost * rate / self._rate)
                self._rate, self._channels = rate, channels
                size = round(self._capacity_s * rate) * self._frame_bytes
                self._buffer = memoryview(mmap.mmap(-1, size, mmap.MAP_PRIVATE))

    def write(self, data: bytes | memoryview, *, patience_s: float | None = 0) -> None:
        """Copy in whole frames, after waiting this long for room, or for ever with None."""
        size = len(self._buffer)
        with self._changed:
            if patience_s != 0:
                room_at = self._written + min(len(data), size) - size
                self._changed.wait_for(lambda: self.closed or self._read >= room_at, patience_s)
            if self.closed:
                return
            if self._read == self._written:  # so most of the buffer takes no memory until needed
                self._origin = self._written
            self._written += len(data)
            self._drop(self._written - size)
            kept = memoryview(data)[-size:]
            start = (self._written - len(kept) - self._origin) % size
            head = min(len(kept), size - start)
            self._buffer[start : start + head] = kept[:head]
            self._buffer[: len(kept) - head] = kept[head:]
            if self._has_batch():
                self._changed.notify_all()

    def skip(self, frames: int) -> None:
        """Record that frames were lost before they got here."""
        with self._changed:
            if self._breaks and self._breaks[-1][0] == self._written:
                frames += self._breaks.pop()[1]
            self._breaks.append((self._written, frames))

    def ask_for(self, batch_s: float) -> None:
        """Say, from any thread, how much sound is worth waking the reader for."""
        with self._changed:
            self._batch_s = batch_s
            if self._has_batch():
                self._changed.notify_all()

    def read(self, timeout_s: float | None) -> Chunk | None:
        """All that is there, up to a break. Waits for a batch; None if there is nothing."""
        with self._changed:
            self._changed.wait_for(lambda: self.closed or self._has_batch(), timeout_s)
            self._drop(self._read)
            end = self._breaks[0][0] if self._breaks else self._written
            if end == self._read:
                return None
            start, count = (self._read - self._origin) % len(self._buffer), end - self._read
            head = self._buffer[start : start + count]
            data = b"".join((head, self._buffer[: count - len(head)]))
            lost, self._lost, self._read = self._lost, 0, end
            self._changed.notify_all()
            return Chunk(data, lost, self._rate, self._channels)

    def close(self) -> None:
        """No more is written. What is there can still be read."""
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    @property
    def _frame_bytes(self) -> int:
        return SAMPLE_BYTES * self._channels

    def _has_batch(self) -> bool:
        return self._written > self._read and self.backlog_s >= self._batch_s

    def _drop(self, position: int) -> None:
        """Count all that lies before the position as lost."""
        if position > self._read:
            self._lost += (position - self._read) // self._frame_bytes
            self._read = position
        while self._breaks and self._breaks[0][0] <= self._read:
            self._lost += self._breaks.popleft()[1]
