"""Decodes one sound track of one container, and notes what could not be decoded."""

from collections.abc import Iterator
from typing import NamedTuple

import av
from av.container import InputContainer

from dsp.errors import AudioError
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
    lost_s: float  # a guess at what could not be decoded just before it
    after_skip: bool  # the container passed over some bytes shortly before it


class Track:
    """Iterates over decoded frames. Afterwards, `fault` says what is wrong with the end."""

    def __init__(self, container: InputContainer, stream: av.AudioStream, *, live: bool) -> None:
        self._container, self._stream, self._live = container, stream, live
        self.format = container.format.name.partition(",")[0]
        self.clocked = self.format in _CLOCKED
        self.read_bytes, self.fault = 0, ""
        self._decoded_s, self._decoded_bytes, self._skipped_s = 0.0, 1, -_LONGEST_PAGE_S
        if stream.codec_context.name in (
            "flac",
            "wavpack",
        ):  # or a garbled frame is played as noise
            stream.codec_context.options = {"err_detect": "crccheck+explode"}

    def __iter__(self) -> Iterator[Decoded]:
        clocked, decode = self.clocked, self._stream.codec_context.decode
        tagged_s, end_s, lost_bytes, failures = -1.0, 0.0, 0, 0
        layout = None
        strangers: list[Decoded] = []  # in another layout: a change, or noise that passes for one
        stranger_bytes = 0
        for packet in self._packets():
            frames, unread = [], 0
            try:
                frames, failures = decode(packet), 0
                unread = _blank(packet) if self.format == "mp3" else 0
            except av.FFmpegError:
                unread, failures = (
                    packet.size if any(bytes(packet)) or not clocked else 0,
                    failures + 1,
                )
                if self._live and failures > _MOST_FAILURES:
                    raise AudioError("its sound can no longer be decoded") from None
            if not frames and bytes(packet).startswith(TAGS):  # after a recording, or between two
                tagged_s = self._decoded_s
            if self._decoded_s > tagged_s + PADDING_S:
                lost_bytes += unread
            for frame in frames:
                own = frame.rate, frame.layout.nb_channels, frame.format.name
                layout, length_s = layout or own, frame.samples / own[0]
                time_s = frame.time if clocked else None
                if own != layout:
                    strangers.append(Decoded(frame, own, length_s, time_s, 0, False))
                    stranger_bytes += packet.size
                    if sum(each.length_s for each in strangers if each.layout == own) > PADDING_S:
                        yield from (each for each in strangers if each.layout == own)
                        layout, strangers, stranger_bytes = own, [], 0
                    continue
                if strangers:
                    lost_bytes += stranger_bytes * (self._decoded_s > tagged_s + PADDING_S)
                    strangers, stranger_bytes = [], 0
                self._decoded_s += length_s
                self._decoded_bytes += packet.size
                lost_s = lost_bytes * self._decoded_s / self._decoded_bytes
                after_skip = self._decoded_s < self._skipped_s + _LONGEST_PAGE_S
                lost_bytes = 0
                end_s = (frame.time or 0) + length_s
                yield Decoded(frame, own, length_s, time_s, lost_s, after_skip)
        self.fault = self._end_fault(lost_bytes, end_s)

    def _packets(self) -> Iterator[av.Packet]:
        index, resyncing, framing = self._stream.index, self.format in _RESYNCING, 0
        place = payload = 0
        try:
            # Another track's packets account for the bytes between this one's.
            for packet in (
                self._container.demux() if resyncing else self._container.demux(self._stream)
            ):
                if (start := packet.pos) is not None and start > place:
                    if resyncing and place and start - payload - framing > _MOST_FRAMING_BYTES:
                        self._skipped_s = self._decoded_s
                    framing = start - payload
                    place, self.read_bytes = start, start + packet.size
                payload += packet.size
                if not resyncing or packet.stream.index == index:
                    yield packet
        except av.FFmpegError as error:
            self.fault = f"it breaks off at {{:.1f}} s ({error.strerror})"

    def _end_fault(self, lost_bytes: int, end_s: float) -> str:
        if (lost_bytes or self.fault) and not self._decoded_s:
            return "none of its sound can be decoded"
        if self.clocked and lost_bytes * self._decoded_s > PADDING_S * self._decoded_bytes:
            return "its sound cannot be decoded after {:.1f} s"
        stream = self._stream
        if self._container.duration_estimation_method == "stream" and stream.duration:
            stated_s = float(((stream.start_time or 0) + stream.duration) * stream.time_base)
            if end_s + PADDING_S >= stated_s:  # whatever broke after that was no sound
                return ""
            if self.format in ("flac", "mp3") or lost_bytes:
                return CUT_SHORT
        return self.fault


def _blank(packet: av.Packet) -> int:
    """How many zeros it starts with. The MP3 decoder skips them without a word."""
    content = bytes(packet)
    return len(content) - len(content.lstrip(b"\0"))
