"""Short stretches of speech, judged as they come, so that nothing waits for an utterance to end."""

import math
from statistics import NormalDist
from typing import NamedTuple

from dsp.segmenter import Segment, Segmenter
from dsp.units import FRAME_S, Floats
from models.bundle import checksum
from models.measurement import Measurement
from models.model import Model
from models.room.timbre import Timbre, TimbreMeter
from models.utterances import Block

_EVERY, _WINDOW, _LONGEST_WHOLE, _SHORTEST_TAIL = 150, 200, 300, 40  # frames
_LEAST_SEPARATION = 0.3


class Passage(NamedTuple):
    """Speech from a person in the room."""

    segment: Segment
    new_s: float  # its length, less what an earlier passage held
    is_whole: bool  # it has a pause, or only a loudspeaker, on both sides
    fear: float  # in standard deviations of calm talk, where 0 is just detected
    pitch_st: float
    timbre: Timbre


class PassageCutter:
    """Follows one unbroken stretch of sound."""

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter, self._cut = segmenter, 0

    def closing(self, utterance: Segment) -> Segment | None:
        """The utterance if it is short, or else its end, unless that has been judged."""
        cut, self._cut = self._cut, max(self._cut, utterance.end_frame)
        if len(utterance.frames) <= _LONGEST_WHOLE:
            return utterance
        if utterance.end_frame - cut < _SHORTEST_TAIL:
            return None
        return Segment(utterance.end_frame - _WINDOW, utterance.frames[-_WINDOW:])

    def running(self, block: Block) -> Segment | None:
        """The latest of the open utterance, each time that enough of it is new."""
        if not block.ends_tick or block.end_frame - self._cut < _EVERY:
            return None
        window = self._segmenter.open_segment(_WINDOW)
        if window is None or len(window.frames) < _EVERY:
            return None
        self._cut = block.end_frame
        return window


class PassageJudge:
    def __init__(self, model: Model) -> None:
        self._model, self._meter = model, TimbreMeter(model)
        self.crc32 = self._meter.crc32 ^ checksum(model.bundle.heads["fear"].all_arrays())
        # Calibrated log-odds spread as far as the classes lie apart, which reliability tells.
        reliability = min(max(model.bundle.heads["fear"].reliability, 0.5), 0.99)
        self._spread = max(2 * NormalDist().inv_cdf(reliability), _LEAST_SEPARATION)

    def judge(self, segment: Segment, measured: Measurement, since: int, is_whole: bool) -> Passage:
        """`since` is the frame at which the last passage ended."""
        return Passage(
            segment,
            max(segment.end_frame - max(segment.first_frame, since), 0) * FRAME_S,
            is_whole,
            self._model.fear_log_odds(measured) / self._spread,
            12 * math.log2(measured.voice.f0_hz / 100),
            self._meter.measure(segment.frames, measured),
        )

    def voice_of(self, passage: Passage) -> Floats | None:
        """Its traits by their worth, for counting voices. A frightened voice is not itself."""
        timbre = passage.timbre
        return timbre.traits * self._meter.worth if passage.fear < 0 < timbre.vocal else None
