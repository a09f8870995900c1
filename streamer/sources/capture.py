"""Captures one microphone, and writes its samples to standard output.

Each microphone has a small process like this, because PortAudio sees a device that was plugged
in again only after a restart that ends all its other streams, and hangs on one that stalls.
"""

import json
import os
import struct
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from streamer.errors import StreamerError
from streamer.sources.portaudio import Wanted, find_input, has_twin, list_inputs, load_portaudio
from streamer.sources.ring import Ring
from streamer.swap import keep_out_of_swap

BLOCK_S = 0.056
_DRIVER_BUFFER_S = 4 * BLOCK_S  # PortAudio hands it over a quarter at a time
HEADER = struct.Struct("=qiii")  # frames lost, bytes that follow, rate, channels
FAILURE, FOUND = 0, -1  # in place of the rate: the bytes are a message, or say which device it is
# Waking up costs more than analysing silence, so while nobody speaks the samples go in batches.
# Hardly any utterance closes this soon after it opens, so that delays few decisions.
RELAXED_S = 0.5
ORDER_S = RELAXED_S / 250  # each byte on standard input asks for batches of so many of these


def capture(wanted: Wanted, highest_channel: int | None, ring: Ring) -> None:
    sounddevice, devices = load_portaudio(), list_inputs()
    device = find_input(wanted, devices)
    twin = has_twin(device.name, (other.name for other in devices))
    _send(json.dumps([device.name, twin]).encode(), rate=FOUND)
    channels = device.channels_to_open(highest_channel)
    ring.allocate(device.rate, channels)
    last_call = time.monotonic()

    def callback(samples: Any, frames: int, _time: Any, status: Any) -> None:
        nonlocal last_call
        now = time.monotonic()
        if status.input_overflow:  # the driver does not say how much it dropped
            ring.skip(max(frames, round((now - last_call) * device.rate) - frames))
        last_call = now
        ring.write(memoryview(samples))

    try:
        stream = sounddevice.RawInputStream(
            device=device.number,
            samplerate=device.rate,
            channels=channels,
            dtype="float32",
            # A block size of our own would make PortAudio hold each block back for 20 ms or more.
            latency=_DRIVER_BUFFER_S,
            callback=callback,
            finished_callback=ring.close,
        )
        stream.start()
    except sounddevice.PortAudioError as error:
        raise StreamerError(f'cannot open the microphone "{device.name}": {error}.') from error
    while not ring.drained:
        if chunk := ring.read(RELAXED_S + BLOCK_S):
            _send(chunk.data, chunk.lost, chunk.rate, chunk.channels)
    raise StreamerError(f'the microphone "{device.name}" is gone.')


def _send(data: bytes, lost: int = 0, rate: int = FAILURE, channels: int = 0) -> None:
    sys.stdout.buffer.write(HEADER.pack(lost, len(data), rate, channels) + data)
    sys.stdout.buffer.flush()


def _obey_parent(ring: Ring) -> None:
    with suppress(OSError):
        while order := os.read(0, 1):
            ring.ask_for(order[0] * ORDER_S)
    os._exit(0)  # the parent is gone


if __name__ == "__main__":
    keep_out_of_swap()
    ring = Ring()
    threading.Thread(target=_obey_parent, args=[ring], daemon=True).start()
    try:
        fields, highest = json.loads(sys.argv[1])
        capture(Wanted(*fields), highest, ring)
    except StreamerError as failure:
        _send(str(failure).encode(errors="replace"))
    finally:
        os._exit(0)  # an orderly exit would wait for the device
