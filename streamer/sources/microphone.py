"""A microphone, read from its capture process."""

import json
import os
import select
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from streamer.errors import NoMicrophone
from streamer.sources.capture import FAILURE, HEADER, HURRY, RELAX
from streamer.sources.portaudio import Wanted
from streamer.sources.sound import Block, Sound

OPENING_S = 5.0
STALL_S = 2.0


class Microphone(Sound):
    """The device as it is, with at least `channels` of its channels."""

    queue = False

    def __init__(self, wanted: Wanted, channels: int | None = None) -> None:
        arguments = json.dumps([wanted, channels])
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "streamer.sources.capture", arguments],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # ALSA complains there of every device that it lacks
            start_new_session=True,  # Ctrl-C is for the monitor, which flushes first
        )
        assert self._process.stdout
        self._pipe = self._process.stdout.fileno()
        self._poller = select.poll()
        self._poller.register(self._pipe, select.POLLIN)
        self._unread = bytearray()
        self._relaxed = False
        try:
            self.device, self.has_twin = json.loads(self._message(OPENING_S))
            self._first = self._block(OPENING_S)
        except BaseException:
            self.close()
            raise

    def __iter__(self) -> Iterator[Block]:
        yield self._first
        while True:
            yield self._block(STALL_S)

    def relax(self, relaxed: bool) -> None:
        assert self._process.stdin
        if relaxed != self._relaxed:
            self._relaxed = relaxed
            with suppress(OSError, ValueError):  # it has just died, or been closed
                self._process.stdin.write(RELAX if relaxed else HURRY)

    def close(self) -> None:
        with self._process:
            self._process.kill()

    def _block(self, timeout_s: float) -> Block:
        return np.frombuffer(self._message(timeout_s), np.float32).reshape(-1, self.channels)

    def _message(self, timeout_s: float) -> bytearray:
        self.lost, size, self.rate, self.channels = HEADER.unpack(
            self._take(HEADER.size, timeout_s)
        )
        data = self._take(size, timeout_s)
        if self.rate == FAILURE:
            raise NoMicrophone(data.decode(errors="replace"))
        return data

    def _take(self, size: int, timeout_s: float) -> bytearray:
        while len(self._unread) < size:
            if not self._poller.poll(1000 * timeout_s):
                raise NoMicrophone("the microphone gives no samples.")
            if not (data := os.read(self._pipe, 1 << 17)):
                raise NoMicrophone("the microphone's driver failed.")
            self._unread += data
        taken = self._unread[:size]
        del self._unread[:size]
        return taken
