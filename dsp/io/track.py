"""Decodes one sound track of one container, and notes what could not be decoded."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import av
from av.container import InputContainer

from dsp.errors import AudioError
from dsp.io.containers import NOT_AUDIO, choose_track
from dsp.io.length_check import CUT_SHORT, TAGS

PADDING_S = 0.3  # what an encoder may add at either end, or stray bytes may pass for
# Elsewhere a time is only a count of the frames that were found.
_CLOCKED = ("asf", "dhav", "flac", "flv", "hls", "matroska", "mov", "mpeg", "mpegts", "ogg", "rtsp")
_RESYNCING = ("flac", "matroska", "ogg")  # they pass over damage without a word
_MOST_FRAMING_BYTES = 300  # between two packets of those
_LONGEST_PAGE_S = 10.0  # the clock of an Ogg shows a hole only when the next page ends
_MOST_FAILURES = 200  # packets in a row, after which a live stream had better be opened anew


class Decoded(NamedTuple):
    frame: av.AudioFrame
    layout: tuple[int, int, str]  # rate, channels and type of sample
    length_s: float
    time_s: float | None  # by the container's clock, if it has one
    lost_s: float = 0  # a guess at what could not be decoded just before it
    after_skip: bool = False  # the container passed over some bytes shortly before it


class Track:
    """`frames` can be read once. Afterwards, `fault` says what is wrong with the end."""

    def __init__(self, container: InputContainer, number: int | None, *, live: bool) -> None:
        self._container, self._stream, self._live = container, choose_track(container, number), live
        self.format = container.format.name.partition(",")[0]
        self.clocked = self.format in _CLOCKED
        self.read_bytes, self.fault = 0, ""
        self._decoded_s, self._decoded_bytes, self._lost_bytes = 0.0, 1, 0
        self._tagged_s, self._skipped_s = -1.0, -_LONGEST_PAGE_S
        codec = self._stream.codec_context
        if codec.name in ("flac", "wavpack"):  # or a garbled frame is played as noise
            codec.options = {"err_detect": "crccheck+explode"}
        self.frames = self._frames()
        if not codec.rate:  # a broadcast lists its sound before any of it has come
            self.frames = chain(list(islice(self.frames, 1)), self.frames)
        if not codec.rate:
            raise AudioError(NOT_AUDIO)
        self.rate, self.channels = codec.rate, codec.channels

    def _frames(self) -> Iterator[Decoded]:
        layout, frame = None, None
        changed: list[Decoded] = []  # in another layout, or noise that passes for one
        changed_bytes = 0
        for frame, size in self._decode():
            own = frame.rate, frame.layout.nb_channels, frame.format.name
            length_s, time_s = frame.samples / own[0], frame.time if self.clocked else None
            if own != (layout := layout or own):
                changed = [each for each in changed if each.layout == own]
                changed.append(Decoded(frame, own, length_s, time_s))
                changed_bytes += size
                if sum(each.length_s for each in changed) > PADDING_S:
                    yield from changed
                    layout, changed, changed_bytes = own, [], 0
                continue
            if changed:
                self._lose(changed_bytes)
                changed, changed_bytes = [], 0
            self._decoded_s += length_s
            self._decoded_bytes += size
            lost_s, self._lost_bytes = self._lost_bytes and self._lost_s(), 0
            after_skip = self._decoded_s < self._skipped_s + _LONGEST_PAGE_S
            yield Decoded(frame, own, length_s, time_s, lost_s, after_skip)
        self.fault = self._end_fault((frame.time or 0) + length_s if frame else 0)

    def _decode(self) -> Iterator[tuple[av.AudioFrame, int]]:
        """Each frame, with the bytes of its packet."""
        decode, failures, is_mp3 = self._stream.codec_context.decode, 0, self.format == "mp3"
        for packet in self._packets():
            try:
                frames, failures = decode(packet), 0
            except av.FFmpegError:
                frames, failures = [], failures + 1
            if self._live and failures > _MOST_FAILURES:
                raise AudioError("its sound can no longer be decoded")
            if is_mp3 or not frames:
                content = bytes(packet)
                if content.startswith(TAGS):  # after a recording, or between two
                    self._tagged_s = self._decoded_s
                elif failures and (any(content) or not self.clocked):
                    self._lose(len(content))
                elif is_mp3 and content.startswith(b"\0"):  # its decoder skips zeros without a word
                    self._lose(len(content) - len(content.lstrip(b"\0")))
            for frame in frames:
                yield frame, packet.size

    def _packets(self) -> Iterator[av.Packet]:
        resyncing = self.format in _RESYNCING
        place = payload = framing = 0
        # Other tracks' packets account for the bytes between this one's.
        streams = list(self._container.streams) if resyncing else [self._stream]
        try:
            for packet in self._container.demux(*streams):
                if (start := packet.pos) is not None and start > place:
                    if resyncing and place and start - payload - framing > _MOST_FRAMING_BYTES:
                        self._skipped_s = self._decoded_s
                    place, framing, self.read_bytes = start, start - payload, start + packet.size
                payload += packet.size
                if packet.stream is self._stream:
                    yield packet
        except av.FFmpegError as error:
            self.fault = f"it breaks off at {{:.1f}} s ({error.strerror})"

    def _lose(self, count: int) -> None:
        if self._decoded_s > self._tagged_s + PADDING_S:
            self._lost_bytes += count

    def _lost_s(self) -> float:
        return self._lost_bytes * self._decoded_s / self._decoded_bytes

    def _end_fault(self, end_s: float) -> str:
        if (self._lost_bytes or self.fault) and not self._decoded_s:
            return "none of its sound can be decoded"
        if self.clocked and self._lost_s() > PADDING_S:
            return "its sound cannot be decoded after {:.1f} s"
        stream = self._stream
        if self._container.duration_estimation_method == "stream" and stream.duration:
            stated_s = float(((stream.start_time or 0) + stream.duration) * stream.time_base)
            if end_s + PADDING_S >= stated_s:  # whatever broke after that was no sound
                return ""
            if self.format in ("flac", "mp3") or self._lost_bytes:
                return CUT_SHORT
        return self.fault
