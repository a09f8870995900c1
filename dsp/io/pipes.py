"""Byte streams as FFmpeg must be given them."""

import io
from typing import BinaryIO

from dsp.errors import AudioError

MOST_HELD_BYTES = 256 * 2**20
_WAV_HEADER = b"WAVEfmt "
_OGG_START = b"OggS\0\x02" + bytes(8)  # the first page of a stream
_OGG_PAGE = b"OggS\0\0"


class Rejoined:
    """A pipe, with the bytes that were taken from its start put back. It counts WAV headers."""

    def __init__(self, head: bytes, pipe: BinaryIO) -> None:
        self._head, self._pipe = io.BytesIO(head), pipe
        self.wav_headers, self._tail = 0, b""

    def read(self, size: int) -> bytes:
        content = self._head.read(size) or self._pipe.read(size)
        seen = self._tail + content
        self.wav_headers += seen.count(_WAV_HEADER)
        self._tail = seen[1 - len(_WAV_HEADER) :]
        return content


class OggLinks:
    """Reads one link of a chained Ogg at a time, as FFmpeg cannot follow every change."""

    def __init__(self, head: bytes, pipe: BinaryIO) -> None:
        self._held, self._pipe = head, pipe
        self._in_headers = True  # picture and sound each have a first page

    def read(self, size: int) -> bytes:
        while not (ready := self._ready()) and not self._at_next_link():
            more = self._pipe.read(size)
            if not more:
                ready = len(self._held)
                break
            self._held += more
        taken, self._held = self._held[: min(ready, size)], self._held[min(ready, size) :]
        self._in_headers = self._in_headers and _OGG_PAGE not in taken
        return taken

    def next_link(self) -> bool:
        """Move on to the next link, if there is one."""
        while self.read(2**16):
            pass
        self._in_headers = True
        return bool(self._held)

    def _at_next_link(self) -> bool:
        return not self._in_headers and self._held.startswith(_OGG_START)

    def _ready(self) -> int:
        """How many of the held bytes surely belong to this link."""
        if (start := self._held.find(_OGG_START, int(self._in_headers))) >= 0:
            return start
        unsure = (n for n in range(len(_OGG_START), 0, -1) if self._held.endswith(_OGG_START[:n]))
        return len(self._held) - next(unsure, 0)


def read_head(pipe: BinaryIO) -> tuple[bytes, bool]:
    """A pipe's first bytes, and whether they are all of it.

    An MP4 whose index follows its sound must be held whole: in memory, never on disk.
    """
    held = io.BytesIO()

    def hold(end: int) -> bytes:
        """Read as far as `end`, and return the last eight bytes."""
        while held.tell() < end and (more := pipe.read(min(end - held.tell(), 2**20))):
            held.write(more)
            if held.tell() > MOST_HELD_BYTES:
                raise AudioError(
                    f"a piped MP4 or M4A is limited to {MOST_HELD_BYTES >> 20} MiB. Name the file"
                )
        return bytes(held.getbuffer()[end - 8 : end])

    box = hold(8)
    if not held.tell():
        raise AudioError("nothing came through the pipe")
    if box[4:] == b"ftyp":
        while len(box) == 8 and box[4:] != b"moov":
            size = int.from_bytes(box[:4])
            if box[4:] == b"mdat" or size < 8:
                hold(MOST_HELD_BYTES + 1)
                return held.getvalue(), True
            box = hold(held.tell() + size)
    return held.getvalue(), False
