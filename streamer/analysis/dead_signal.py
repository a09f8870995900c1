"""Tells a live microphone from one whose samples hold nothing of the room."""

import math
from collections import deque

import numpy as np

from streamer.sources.sound import Block

FLAT = "zeros, a constant or its last bit of noise"
REPEATED = "one buffer over and over"

_PIECE_S = 0.25
_LAST_BIT = 0.9 / 32768  # standard deviation, -91 dB: above 16-bit noise of one step either way
_CLEAR_SWING = 10 * _LAST_BIT
_FEWEST_LEVELS = 4  # a coarser converter's last bit is louder, but has no more levels
_PROBE_S = 0.05
_LONGEST_BUFFER_S = 2.0
_GATINGS, _GATING_WITHIN_S, LONGEST_GATING_S = 10, 3600.0, 60.0


class DeadSignal:
    """Follows one source, across pauses and outages."""

    def __init__(self) -> None:
        self.seconds = 0.0  # of a dead signal, up to now
        self.kind = FLAT
        self.has_sounded = False
        self.gates = False  # it is flat whenever the room is quiet, so that proves little
        self._heard_s = 0.0
        self._gatings: deque[float] = deque(maxlen=_GATINGS)
        self._probe = self._tail = b""  # some loud samples to look for, and the latest ones
        self._unmatched_s = 0.0
        self._repeats = False

    def feed(self, samples: Block, rate: int) -> None:
        count = max(1, len(samples) // round(_PIECE_S * rate))
        for i in range(count):
            piece = samples[i * len(samples) // count : (i + 1) * len(samples) // count]
            seconds = len(piece) / rate
            self._heard_s += seconds
            if _is_flat(piece):
                self.seconds += seconds
                self.kind = REPEATED if self._repeats else FLAT
            elif self._is_repeat(piece, rate):
                self.seconds, self.kind = self.seconds + seconds, REPEATED
            else:
                self._note_sound()

    def _note_sound(self) -> None:
        if self.kind == FLAT and _PIECE_S <= self.seconds < LONGEST_GATING_S:
            self._gatings.append(self._heard_s)
            recent = self._gatings[0] > self._heard_s - _GATING_WITHIN_S
            self.gates |= recent and len(self._gatings) == _GATINGS
        self.seconds = 0

    def _is_repeat(self, piece: Block, rate: int) -> bool:
        """Live sound never has the same twentieth of a second twice, bit for bit."""
        data, frames = piece.tobytes(), round(_PROBE_S * rate)
        size = frames * piece[0].nbytes
        searched = self._tail + data
        self._tail = searched[-size + 1 :]
        if self._probe and self._probe in searched:
            self._repeats, self._unmatched_s = True, 0
        elif self._probe and self._unmatched_s < _LONGEST_BUFFER_S:
            self._unmatched_s += len(piece) / rate
        else:
            self.has_sounded |= bool(self._probe)
            self._repeats, self._unmatched_s = False, 0
            peak = (len(searched) - len(data)) + int(piece.argmax()) * piece.itemsize
            start = max(0, min(peak, len(searched) - size))
            self._probe = searched[start : start + size] if len(searched) >= size else b""
        return self._repeats


def _is_flat(piece: Block) -> bool:
    """Whether no channel has more than its last bit of noise."""
    for channel in piece.T:
        # A few of its samples show most live channels to be so, at a fraction of the cost.
        some = channel[:: len(channel) // 32 + 1].tolist()
        if len(set(some)) >= _FEWEST_LEVELS and _CLEAR_SWING < max(some) - min(some) < math.inf:
            return False
        finite = np.nan_to_num(channel, posinf=0, neginf=0)
        if finite.std(dtype=float) > _LAST_BIT and len(np.unique(finite)) >= _FEWEST_LEVELS:
            return False
    return True
