"""Stands in for PortAudio. Each socket in the folder SOUND_CARDS is a microphone."""

import os
import socket
import threading
from pathlib import Path
from types import SimpleNamespace

_CARDS = sorted(Path(os.environ["SOUND_CARDS"]).iterdir())  # read once, as PortAudio does
_BLOCK_BYTES = 4 * 3200
default = SimpleNamespace(device=(-1, -1))


class PortAudioError(Exception):
    pass


def query_devices():
    return [
        {"name": f"{card.name} (hw:{n},0)", "max_input_channels": 1, "default_samplerate": 16000}
        for n, card in enumerate(_CARDS)
    ]


class RawInputStream:
    def __init__(self, *, device, callback, finished_callback, **_):
        self._callback, self._finished = callback, finished_callback
        self._socket = socket.socket(socket.AF_UNIX)
        if self._socket.connect_ex(str(_CARDS[device])):
            raise PortAudioError("Device unavailable")
        self.start = threading.Thread(target=self._run, daemon=True).start

    def _run(self):
        status = SimpleNamespace(input_overflow=False)
        while len(data := self._socket.recv(_BLOCK_BYTES, socket.MSG_WAITALL)) == _BLOCK_BYTES:
            self._callback(data, len(data) // 4, None, status)
        self._finished()
