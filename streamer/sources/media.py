"""Files, standard input and network streams, all through the one decoder."""

import errno
import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import av

from dsp.decoder import Decoder
from dsp.errors import AudioError
from dsp.io.containers import PROMPTLY, raw_options
from dsp.io.raw import RawFormat
from streamer.errors import StreamerError
from streamer.net.urls import host_of
from streamer.settings.source import SourceSettings
from streamer.sources.certificates import authorities, explain_refusal
from streamer.sources.sound import Block, Bookmark, Sound, raw_format

OPENING_S = 10.0  # FFmpeg reads 64 kB of a WAV stream before it passes any on
STALL_S = 3.0
_NETWORK = {
    "protocol_whitelist": "http,https,tcp,tls,rtsp,rtsps,rtp,udp,crypto",
    "rtsp_transport": "tcp",  # UDP would drop samples without a word
    "allowed_media_types": "audio",
    "tls_verify": "1",
}
_BROKE_OFF = "it stalled or broke off"


class Media(Sound):
    def __init__(
        self,
        label: str,
        content: Any,
        source: SourceSettings,
        *,
        recorded: bool,
        usual_fault: str = "",
    ) -> None:
        self.recorded = recorded
        self._label, self._usual_fault = label, usual_fault
        try:
            self._decoder = Decoder(content, track=source.track, raw=raw_format(source))
        except AudioError as error:
            raise StreamerError(f"cannot read {label}: {error}.") from None
        self.rate, self.channels = self._decoder.rate, self._decoder.channels

    def __iter__(self) -> Iterator[Block]:
        due_s = None
        try:
            for block in self._decoder:
                stamp_s = None if self.recorded else self._decoder.stamp_s
                self.skipped_s = 0 if stamp_s is None or due_s is None else stamp_s - due_s
                due_s = None if stamp_s is None else stamp_s + len(block) / self.rate
                yield block
        except AudioError as error:
            cause = self._usual_fault or error
            raise StreamerError(f"cannot go on reading {self._label}: {cause}.") from None

    def close(self) -> None:
        self._decoder.close()


class _NamedPipe(Media):
    """Waits for a writer, and passes its sound on as it comes."""

    def __init__(self, path: Path, source: SourceSettings) -> None:
        with ExitStack() as opened:
            pipe = opened.enter_context(path.open("rb", buffering=0))
            super().__init__(str(path), pipe, source, recorded=False)
            self._opened = opened.pop_all()

    def close(self) -> None:
        with self._opened:
            super().close()


class _Playlist(Media):
    def __init__(self, url: str, source: SourceSettings, bookmark: Bookmark) -> None:
        from streamer.sources.hls import Segments

        self._segments = segments = Segments(url, bookmark, STALL_S)
        self.missed_s = segments.missed_s
        self.burst_s = 0 if segments.recorded else segments.segment_s
        try:
            label, recorded = host_of(url), segments.recorded
            super().__init__(label, segments, source, recorded=recorded, usual_fault=_BROKE_OFF)
        except StreamerError as error:
            segments.close()
            raise segments.failure or error from None

    def __iter__(self) -> Iterator[Block]:
        yield from super().__iter__()
        if self._segments.failure:
            raise self._segments.failure

    def close(self) -> None:
        with self._segments:
            super().close()


def open_file(source: SourceSettings) -> Media:
    path = source.file
    assert path
    if path.is_fifo():
        return _NamedPipe(path, source)
    return Media(str(path), path, source, recorded=True)


def open_stdin(source: SourceSettings) -> Media:
    if sys.stdin is None or sys.stdin.isatty():
        raise StreamerError("`--input -` reads a recording from a pipe, but nothing is piped in.")
    if (redirected := Path("/dev/stdin")).is_file():
        return Media("standard input", redirected, source, recorded=True)
    pipe = io.FileIO(sys.stdin.fileno(), closefd=False)
    return Media("standard input", pipe, source, recorded=False)


def open_url(source: SourceSettings, bookmark: Bookmark) -> Media:
    scheme, _, rest = str(source.url).partition(":")
    url = f"{scheme.lower()}:{rest}"
    if not urlsplit(url).path.lower().endswith(".m3u8"):
        container = _connect(url, raw_format(source))
        if container.format.name != "hls":
            recorded = bool(container.duration) and (container.size or 0) > 0
            return Media(host_of(url), container, source, recorded=recorded, usual_fault=_BROKE_OFF)
        container.close()
    return _Playlist(url, source, bookmark)


def _connect(url: str, raw: RawFormat | None) -> av.container.InputContainer:
    options = PROMPTLY | _NETWORK | raw_options(raw) | {"timeout": str(round(STALL_S * 1e6))}
    if trusted := authorities():
        options["ca_file"] = trusted
    try:
        encoding = raw.encoding if raw else None
        return av.open(url, "r", format=encoding, options=options, timeout=(OPENING_S, STALL_S))
    except (av.FFmpegError, OSError) as error:
        # FFmpeg's errors repeat the URL, password and all, so only their cause is passed on.
        refusal = explain_refusal(url, STALL_S) if error.errno == errno.EIO else None
        cause = refusal or ("no answer" if isinstance(error, av.ExitError) else error.strerror)
        raise StreamerError(f"cannot open {host_of(url)}: {cause}.") from None
