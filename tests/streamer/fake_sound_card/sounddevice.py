"""Stands in for what the virtual microphone cannot do: insist on a format, overflow, move.

The file named by FAKE_CARDS lists the cards. Like PortAudio, this reads it only once.
Each card is 48 kHz with 4 channels, and repeats FAKE_SOUND on its third.
"""

import array
import os
import threading
import time
from pathlib import Path
from types import SimpleNamespace

RATE, CHANNELS = 48000, 4
_cards = Path(os.environ["FAKE_CARDS"])
_names = _cards.read_text().splitlines()
default = SimpleNamespace(device=(0 if _names else -1, -1))


class PortAudioError(Exception):
    pass


def query_devices():
    return [{"name": n, "max_input_channels": CHANNELS, "default_samplerate": RATE} for n in _names]


class RawInputStream:
    def __init__(
        self, *, device, samplerate, channels, dtype, latency, callback, finished_callback
    ):
        if (samplerate, channels, dtype) != (RATE, CHANNELS, "float32"):
            raise PortAudioError("Invalid sample rate or number of channels")
        self.start = threading.Thread(
            target=_run,
            args=(_names[device], round(RATE * latency / 4), callback, finished_callback),
            daemon=True,
        ).start


def _run(name, frames, callback, finished):
    sound = array.array("f", Path(os.environ["FAKE_SOUND"]).read_bytes())
    overflow = _cards.with_name("overflow")
    began, sent = time.monotonic(), 0
    while name in _cards.read_text():
        status = SimpleNamespace(input_overflow=overflow.exists())
        if status.input_overflow:
            overflow.unlink()
            sent += RATE // 2
        time.sleep(max(0, began + (sent + frames) / RATE - time.monotonic()))
        block = array.array("f", bytes(4 * CHANNELS * frames))
        start = sent % (len(sound) - frames)
        block[2::CHANNELS] = sound[start : start + frames]
        callback(block.tobytes(), frames, None, status)
        sent += frames
    finished()
