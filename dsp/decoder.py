"""The one audio decoder: any file or stream that FFmpeg reads, as blocks of samples."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Self

import av
import numpy as np
from av.container import InputContainer

from dsp.errors import AudioError
from dsp.io.containers import NOT_AUDIO, open_container
from dsp.io.length_check import CUT_SHORT, TAGS, length_fault
from dsp.resample import Resampler, check_format, to_float
from dsp.units import Samples

_FILE_BLOCK = 1 << 16  # sample frames; a live stream is passed on as it comes instead
_JITTER_S, _LONGEST_HOLE_S = 0.05, 60.0
_PADDING_S = 0.3  # what an encoder may add at either end, or stray bytes may pass for
_CLOCKLESS = ("mp3", "aac")  # bare frames: their times are only a count of those that were found
_PACKED = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}


class Decoder:
    """Iterates over float32 blocks of shape (samples, channels), at the source's own rate.

    A path is a recording, and is checked for damage. Anything else is taken to be live.
    `on_progress` is told the fraction that has been read.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | BinaryIO | InputContainer,
        on_progress: Callable[[float], None] | None = None,
    ) -> None:
        self._on_progress = on_progress
        self._path = Path(source) if isinstance(source, str | os.PathLike) else None
        self._position_s, self._hole, self._bad_end = 0.0, "", ""
        with ExitStack() as opened:
            self._container = opened.enter_context(
                source if isinstance(source, InputContainer) else open_container(source)
            )
            if not self._container.streams.audio:
                raise AudioError("it has no sound track")
            self._stream = self._container.streams.audio[0]
            if self._stream.codec_context is None:
                raise AudioError("its sound track is in an unknown coding")
            self.rate: int = self._stream.rate
            self.channels: int = self._stream.channels
            if not self.rate:
                raise AudioError(NOT_AUDIO)
            check_format(self.rate, self.channels)
            self._opened = opened.pop_all()
        self._format = self._container.format.name
        if self._stream.name in ("flac", "wavpack"):  # or a garbled frame is played as noise
            self._stream.codec_context.options = {"err_detect": "crccheck+explode"}
        duration = self._container.duration
        self.duration_s: float | None = duration / av.time_base if duration else None

    def __iter__(self) -> Iterator[Samples]:
        """Yield all that can be read, with silence where a file has a hole; then report damage."""
        pending: list[av.AudioFrame] = []
        count = 0
        for frame, missing_s in self._frames():
            if pending and (missing_s or count >= _FILE_BLOCK):
                yield self._join(pending)
                pending, count = [], 0
            for left in range(round(missing_s * self.rate), 0, -_FILE_BLOCK):
                yield np.zeros((min(left, _FILE_BLOCK), self.channels), np.float32)
            pending.append(frame)
            count += frame.samples
            if not self._path:
                yield self._join([pending.pop()])
        if pending:
            yield self._join(pending)
        if self._hole or self._bad_end:
            raise AudioError("; ".join(filter(None, [self._hole, self._bad_end])))

    def _frames(self) -> Iterator[tuple[av.AudioFrame, float]]:
        """Each frame, and the seconds of sound that are missing before it."""
        clockless = self._format in _CLOCKLESS
        jitter_s = 1e-3 if self._format == "flac" else _JITTER_S  # FLAC numbers its samples
        due_s, tagged_s = (self._stream.start_time or 0) * float(self._stream.time_base or 0), -1.0
        read_bytes, lost_bytes = 1, 0
        for packet, frames in self._packets():
            if not frames and bytes(packet).startswith(TAGS):  # after a recording, or between two
                tagged_s = self._position_s
            if self._position_s > tagged_s + _PADDING_S:
                lost_bytes += packet.size if frames is None else clockless and _blank(packet)
            for frame in frames or ():
                time_s, length_s = frame.time, frame.samples / self.rate
                late_s = 0.0 if time_s is None else time_s - due_s
                due_s += late_s + length_s
                if not self._position_s:  # a stream may be joined in the middle of a frame
                    damaged = lost_bytes > 0 and late_s > _PADDING_S
                elif clockless:
                    damaged, late_s = lost_bytes > 0, lost_bytes * self._position_s / read_bytes
                else:
                    damaged = lost_bytes > 0 or late_s > jitter_s
                missing_s = 0.0
                if damaged and self._path:
                    self._note_hole()
                    missing_s = min(max(late_s, 0), _LONGEST_HOLE_S)
                self._position_s += missing_s + length_s
                read_bytes, lost_bytes = read_bytes + lost_bytes + packet.size, 0
                yield frame, missing_s
        stated_s = 0 if clockless else self.duration_s or 0
        if lost_bytes and not self._position_s:
            self._note_end("none of its sound can be decoded")
        elif (lost_bytes or self._format == "flac") and self._position_s + _PADDING_S < stated_s:
            self._note_end(CUT_SHORT)

    def _packets(self) -> Iterator[tuple[av.Packet, list[av.AudioFrame] | None]]:
        """Each packet with its frames, or with None if it is not this recording's sound."""
        start = end = count = 0
        foreign_s, decode = 0.0, self._stream.codec_context.decode
        try:
            for packet in self._container.demux(self._stream):
                if (place := packet.pos) is not None:
                    start, end = start or place, place + packet.size
                count += 1
                try:
                    frames: list[av.AudioFrame] | None = decode(packet)
                except av.FFmpegError:
                    yield packet, None if any(bytes(packet)) else []
                    continue
                for frame in frames or ():
                    if frame.rate != self.rate or frame.layout.nb_channels != self.channels:
                        foreign_s, frames = foreign_s + frame.samples / frame.rate, None
                        break
                    foreign_s = 0.0
                if foreign_s > _PADDING_S:
                    self._note_end("its rate or channel count changes at {:.1f} s")
                    return
                yield packet, frames
        except av.FFmpegError as error:
            self._note_end(f"it breaks off at {{:.1f}} s ({error.strerror})")
        if self._path and self._path.is_file() and not self._hole:
            with self._path.open("rb") as file:
                self._note_end(length_fault(file, self._format, range(start, end), count))

    def _note_hole(self) -> None:
        doubt = ", but later times may be off" * (self._format in _CLOCKLESS)
        first = f"it is damaged at {self._position_s:.1f} s; the rest was read{doubt}"
        self._hole = self._hole or first

    def _note_end(self, fault: str) -> None:
        self._bad_end = self._bad_end or fault.format(self._position_s)

    def _join(self, frames: list[av.AudioFrame]) -> Samples:
        if self._on_progress and self.duration_s:
            self._on_progress(min(self._position_s / self.duration_s, 1))
        # Reading the planes directly is several times faster than a conversion per frame.
        layout = frames[0].format
        dtype = np.dtype(_PACKED[layout.packed.name])
        width = 1 if layout.is_planar else self.channels
        step = width * dtype.itemsize
        parts = [memoryview(plane)[: one.samples * step] for one in frames for plane in one.planes]
        count = self.channels // width
        planes = [np.frombuffer(bytearray().join(parts[i::count]), dtype) for i in range(count)]
        raw = planes[0] if count == 1 else np.column_stack(planes)
        return to_float(raw.reshape(-1, self.channels))

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _blank(packet: av.Packet) -> int:
    """How many zeros it starts with. The MP3 decoder skips them without a word."""
    content = bytes(packet)
    return len(content) - len(content.lstrip(b"\0"))


def read_audio(path: str | os.PathLike[str]) -> Samples:
    """A whole recording as 16 kHz mono samples."""
    with Decoder(path) as decoder:
        resampler = Resampler(decoder.rate, decoder.channels)
        return np.concatenate([*map(resampler.feed, decoder), resampler.flush()])
