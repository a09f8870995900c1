"""A microphone, read from its capture process."""

import json
import math
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from streamer.errors import NoMicrophone
from streamer.sources.capture import FAILURE, HEADER, ORDER_S
from streamer.sources.portaudio import Wanted
from streamer.sources.sound import Block, Sound

OPENING_S = 5.0
STALL_S = 2.0


class Microphone(Sound):
    """The device as it is, with at least `channels` of its channels."""

    queue = False

    def __init__(self, wanted: Wanted, channels: int | None = None) -> None:
        arguments = json.dumps([wanted, channels])
        self._link, theirs = socket.socketpair()  # a pipe would take a batch only in pieces
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "streamer.sources.capture", arguments],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,  # ALSA complains there of every device that it lacks
                start_new_session=True,  # Ctrl-C is for the monitor, which flushes first
            )
        self._link.settimeout(OPENING_S)
        self._order = 0
        try:
            self.device, self.has_twin = json.loads(self._message())
            self._first = self._block()
        except BaseException:
            self.close()
            raise
        self._link.settimeout(STALL_S)

    def __iter__(self) -> Iterator[Block]:
        yield self._first
        while True:
            yield self._block()

    def ask_for(self, batch_s: float) -> None:
        if (order := math.ceil(batch_s / ORDER_S)) != self._order:
            self._order = order
            with suppress(OSError):  # it has just died, or been closed
                self._link.send(bytes([order]))

    def close(self) -> None:
        with self._link, self._process:
            self._process.kill()

    def _block(self) -> Block:
        return np.frombuffer(self._message(), np.float32).reshape(-1, self.channels)

    def _message(self) -> bytearray:
        self.lost, size, self.rate, self.channels = HEADER.unpack(self._take(HEADER.size))
        data = self._take(size)
        if self.rate == FAILURE:
            raise NoMicrophone(data.decode(errors="replace"))
        return data

    def _take(self, size: int) -> bytearray:
        unfilled = memoryview(data := bytearray(size))
        try:
            while unfilled and (count := self._link.recv_into(unfilled)):
                unfilled = unfilled[count:]
        except TimeoutError:
            raise NoMicrophone("the microphone gives no samples.") from None
        except ConnectionResetError:  # it died before it had read an order
            pass
        if unfilled:
            raise NoMicrophone("the microphone's driver failed.")
        return data
