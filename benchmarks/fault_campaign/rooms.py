"""Rooms in which someone cries every few seconds, and the inputs that carry their sound."""

import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from dsp.units import RATE, Samples
from tests.recordings import demo_line
from tests.streamer.certificates import server_context
from tests.streamer.hls import HlsServer
from tests.streamer.streams import StreamServer

CRY_EVERY_S = 9
CRY = demo_line(7)[RATE // 2 : -RATE // 2]
_STEP = RATE // 5
_HISS = np.random.default_rng(0).normal(0, 1e-3, 117_041).astype(np.float32)


class Room:
    """Its sound is a function of the time, so it goes on whether or not anyone hears it."""

    def __init__(self, name: str, began: float) -> None:
        self.name, self.began = name, began  # in Unix time, as are the cries
        self.fault: str | None = None

    def now(self) -> int:
        return round((time.time() - self.began) * RATE)

    def cries(self, start: float, end: float) -> list[float]:
        return [at for at in np.arange(self.began, end, CRY_EVERY_S).tolist() if at >= start]

    def sound(self, start: int, count: int) -> Samples:
        places = np.arange(start, start + count)
        if self.fault == "repeated buffer":
            return _HISS[places % 1024]
        if self.fault == "last bit":
            return np.sign(_HISS.take(places, mode="wrap")) * np.float32(1.01 / 32767)
        if self.fault in ("zeros", "constant"):
            return np.full(count, 0.2 * (self.fault == "constant"), np.float32)
        within = places % (CRY_EVERY_S * RATE)
        return _HISS.take(places, mode="wrap") + CRY.take(within, mode="clip") * (within < len(CRY))

    def blocks(self) -> Iterator[tuple[int, Samples]]:
        """One connection's sound as the fault lets it through, with its place in samples."""
        first = place = self.now()
        turn = 0
        while self.fault != "outage":
            time.sleep(_STEP / RATE)
            turn, due = turn + 1, (self.now() - place) // _STEP
            if self.fault == "hang" or (self.fault == "gappy" and turn % 4):
                place += due * _STEP
            elif self.fault != "stall":
                for _ in range(turn % 4 == 0 if self.fault == "slow" else due):
                    yield place - first, self.sound(place, _STEP)
                    place += _STEP


class Unhurried:
    """The tests' servers wake often so as to stop quickly, which for fifty of them takes a core."""

    def serve_forever(self, poll_interval: float = 0.5) -> None:
        super().serve_forever(0.5)


class _Stranger(Unhurried, HlsServer):
    pass


class Stream(Unhurried, StreamServer):
    def __init__(self, room: Room, scheme: str) -> None:
        self._room = room
        super().__init__(None)
        self.setting = f'url = "{self.url(scheme)}"'

    def blocks(self) -> Iterator[tuple[int, Samples]]:
        return self._room.blocks()

    def show_fault(self) -> None:
        self.mode = "down" if self._room.fault == "outage" else "up"


class Playlist(Unhurried, HlsServer):
    def __init__(self, room: Room, certificates: Path) -> None:
        self._room = room
        super().__init__(self, 1, server_context(certificates, "ours"))
        self._stranger = _Stranger(_HISS, 1, server_context(certificates, "other"))
        self._offset = room.now() - round((time.monotonic() - self.began) * RATE)
        self.setting = f'url = "{self.url}"'

    def take(self, places: range, mode: str) -> Samples:
        return self._room.sound(places.start + self._offset, len(places))

    def show_fault(self) -> None:
        self.up = self._room.fault != "outage"
        self.segments_at = self._stranger.root if self._room.fault == "certificate" else ""

    def __exit__(self, *details: object) -> None:
        self._stranger.__exit__()
        super().__exit__(*details)


class _Capture(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        with suppress(OSError):
            for _, block in self.server.room.blocks():
                self.request.sendall(block.tobytes())


class Card(socketserver.ThreadingUnixStreamServer):
    """A microphone of the stand-in sound card. Unplugged, it is not listed."""

    daemon_threads = True

    def __init__(self, room: Room, cards: Path) -> None:
        self.room, self._link = room, cards / room.name
        super().__init__(str(cards.with_name(f"{room.name}.socket")), _Capture)
        self.setting = f'device = "{room.name}"'
        self.show_fault()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def show_fault(self) -> None:
        if self.room.fault == "outage":
            self._link.unlink()
        elif not self._link.exists():
            self._link.symlink_to(self.server_address)

    def __exit__(self, *details: object) -> None:
        self.shutdown()
        super().__exit__(*details)
