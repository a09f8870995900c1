"""Opens a file or a pipe for the decoder."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer

from dsp.errors import AudioError
from dsp.io.length_check import LARGEST_STATED, stated_size

NOT_AUDIO = "it is not audio in a known format, or its header is damaged"
MOST_HELD_BYTES = 256 * 2**20

# A playlist named like a recording must not make FFmpeg reach for the network. And with more
# packets to probe, it would search plain WAV for hidden surround sound.
_OPTIONS = {"protocol_whitelist": "file", "max_probe_packets": "1"}
# By default FFmpeg listens for seconds before it passes anything on.
PROMPTLY = {"analyzeduration": "100000", "max_size": "1024"}
_ENDLESS = {"ignore_length": "1"}  # or a WAV ends after the 2 or 4 GB that its header can count


@contextmanager
def open_container(source: str | os.PathLike[str] | BinaryIO) -> Iterator[InputContainer]:
    """Open a path, or an unbuffered stream whose sound is to be passed on as it comes."""
    with ExitStack() as opened:
        try:
            if not isinstance(source, str | os.PathLike):
                container = _open(source, {}) if source.seekable() else _open_pipe(source, PROMPTLY)
            elif Path(source).is_fifo():
                pipe = opened.enter_context(Path(source).open("rb", buffering=0))
                container = _open_pipe(pipe, {"max_size": "65536"})
            else:
                container = _open_file(Path(source))
        except OSError as error:
            raise AudioError(str(error.strerror).lower()) from error
        except av.FFmpegError as error:
            raise AudioError(NOT_AUDIO) from error
        yield opened.enter_context(container)


def _open(target: Any, options: dict[str, str]) -> InputContainer:
    return av.open(target, "r", options=_OPTIONS | options)


def _open_file(path: Path) -> InputContainer:
    size = path.stat().st_size
    if not size and path.is_file():
        raise AudioError("the file is empty")
    # Large WAV packets are quicker to read but slower to open.
    options = {"max_size": str(min(max(size // 32, 4096), 65536))}
    return _open(f"file:{path}", options | _ENDLESS if size > LARGEST_STATED else options)


class _Rejoined:
    """A pipe, with the bytes that were taken from its start put back."""

    def __init__(self, head: bytes, pipe: BinaryIO) -> None:
        self._head, self._pipe = io.BytesIO(head), pipe

    def read(self, size: int) -> bytes:
        return self._head.read(size) or self._pipe.read(size)


def _open_pipe(pipe: BinaryIO, options: dict[str, str]) -> InputContainer:
    """An MP4 whose index follows its sound must be held whole: in memory, never on disk."""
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
                held.seek(0)
                return _open(held, options)
            box = hold(held.tell() + size)
    if box.startswith(b"RIFF") and not stated_size(box):
        options = options | _ENDLESS
    return _open(_Rejoined(held.getvalue(), pipe), options)
