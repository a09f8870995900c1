"""Files, standard input and network streams, all through the one decoder."""

import io
import ssl
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import av

from dsp.decoder import Decoder
from dsp.errors import AudioError
from dsp.io.containers import PROMPTLY
from streamer.errors import StreamerError
from streamer.net.urls import host_of
from streamer.sources.sound import Block, Sound

OPENING_S = 10.0  # FFmpeg reads 64 kB of a WAV stream before it passes any on
STALL_S = 3.0
_NETWORK = {
    "protocol_whitelist": "http,https,tcp,tls,rtsp,rtsps,rtp,udp,crypto",
    "rtsp_transport": "tcp",  # UDP would drop samples without a word
    "allowed_media_types": "audio",
    "tls_verify": "1",
}


class Media(Sound):
    def __init__(self, label: str, source: Any, *, recorded: bool, usual_fault: str = "") -> None:
        self.recorded = recorded
        self._label, self._usual_fault = label, usual_fault
        try:
            self._decoder = Decoder(source)
        except AudioError as error:
            raise StreamerError(f"cannot read {label}: {error}.") from None
        self.rate, self.channels = self._decoder.rate, self._decoder.channels

    def __iter__(self) -> Iterator[Block]:
        try:
            yield from self._decoder
        except AudioError as error:
            cause = self._usual_fault or error
            raise StreamerError(f"cannot go on reading {self._label}: {cause}.") from None

    def close(self) -> None:
        self._decoder.close()


class _NamedPipe(Media):
    """Waits for a writer, and passes its sound on as it comes."""

    def __init__(self, path: Path) -> None:
        with ExitStack() as opened:
            pipe = opened.enter_context(path.open("rb", buffering=0))
            super().__init__(str(path), pipe, recorded=False)
            self._opened = opened.pop_all()

    def close(self) -> None:
        with self._opened:
            super().close()


def open_file(path: Path) -> Media:
    return _NamedPipe(path) if path.is_fifo() else Media(str(path), path, recorded=True)


def open_stdin() -> Media:
    if sys.stdin is None or sys.stdin.isatty():
        raise StreamerError("`--input -` reads a recording from a pipe, but nothing is piped in.")
    if (redirected := Path("/dev/stdin")).is_file():
        return Media("standard input", redirected, recorded=True)
    return Media("standard input", io.FileIO(sys.stdin.fileno(), closefd=False), recorded=False)


def open_url(url: str) -> Media:
    # FFmpeg's errors repeat the URL, password and all, so only their cause is passed on.
    scheme, _, rest = url.partition(":")
    options = PROMPTLY | _NETWORK | {"timeout": str(round(STALL_S * 1e6))}
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    try:
        container = av.open(
            f"{scheme.lower()}:{rest}",
            "r",
            options=options,
            timeout=(OPENING_S, STALL_S),
        )
    except (av.FFmpegError, OSError) as error:
        cause = "no answer" if isinstance(error, av.ExitError) else error.strerror
        raise StreamerError(f"cannot open {host_of(url)}: {cause}.") from None
    recorded = bool(container.duration) and (container.size or 0) > 0
    return Media(host_of(url), container, recorded=recorded, usual_fault="it stalled or broke off")
