"""Samples of one room in; its utterances, and its calls for a person, out."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsp import columns
from dsp.segmenter import Segment
from dsp.units import FRAME_S, RATE
from models import extractor
from models.alert_policy import RULES, AlertPolicy
from models.baseline import Baseline
from models.detectors import calling
from models.detectors.interface import Context, Report
from models.detectors.registry import DETECTORS
from models.measurement import Measurement
from models.model import Model
from models.reading import Reading
from models.room.memory import RoomMemory
from models.room.origins import Origins
from models.room.passages import Passage, PassageCutter, PassageJudge
from models.utterances import Block, UtteranceFinder

CALLS = tuple(RULES)
_FEWEST_VOICED = 8  # frames
_RECENT_FRAMES = 300


class Heard(NamedTuple):
    reading: Reading
    origin: str  # room or loudspeaker


class Call(NamedTuple):
    reason: str
    at_s: float  # the end of the sound that decided it


class RoomAnalyzer:
    """Lives as long as its source. `start` each unbroken stretch of sound, and `flush` it.

    Neither its utterances nor its calls depend on how the samples are chunked.
    """

    def __init__(
        self,
        model: Model,
        *,
        memory: RoomMemory | None = None,
        sensitivity: str = "normal",
        calls: Iterable[str] = CALLS,
    ) -> None:
        self.memory, self.sensitivity = memory or RoomMemory(), sensitivity
        self.baseline: Baseline | None = None
        self._model, self._calls, self._judge = model, set(calls), PassageJudge(model)
        self.memory.use_with(self._judge.crc32)
        self._origins, self._policy = Origins(self.memory), AlertPolicy()
        self.start(RATE, 1)

    def start(self, rate: int, channels: int, at_s: float = 0.0) -> None:
        self._finder = UtteranceFinder(rate, channels, self._model.measurer.gate_weights)
        self._cutter = PassageCutter(self._finder.segmenter)
        self._detectors = [
            make(self._model, self.memory)
            for name, make in DETECTORS.items()
            if name in self._calls
        ]
        self._recent: deque[Segment] = deque()
        self._offset_s = self._now_s = at_s
        self._talk_db = self._next_talk_db = self.memory.talk_db()  # it changes only at a tick
        self._person_until = 0

    def feed(self, samples: NDArray[np.number]) -> list[Heard | Call]:
        return [each for block in self._finder.feed_blocks(samples) for each in self._follow(block)]

    def flush(self) -> list[Heard | Call]:
        last = [each for block in self._finder.flush_blocks() for each in self._follow(block)]
        return last + self._decide([r for one in self._detectors for r in one.flush()])

    def teach_loudspeaker(self, at_s: float | None = None) -> bool:
        """Say that the call at `at_s`, or else what is playing now, came from a loudspeaker.

        Returns whether enough had been heard from that place to learn it.
        """
        return self._origins.teach(at_s, self._now_s)

    def forget_loudspeaker(self) -> None:
        self._origins.forget()

    @property
    def loudspeaker_on(self) -> bool:
        return self._origins.is_playing(self._now_s)

    @property
    def missing_s(self) -> float:
        """Less new sound than this cannot bring an utterance or a call."""
        return self._finder.missing_s

    @property
    def speaking(self) -> bool:
        return self._finder.speaking

    @property
    def f0_hz(self) -> float:
        return self._finder.f0_hz

    @property
    def level_db(self) -> float:
        return self._finder.level_db

    def _follow(self, block: Block) -> Iterator[Heard | Call]:
        self._now_s = self._offset_s + block.end_frame * FRAME_S
        self._recent.append(Segment(block.first_frame, block.frames))
        while self._recent[0].end_frame < block.end_frame - _RECENT_FRAMES:
            self._recent.popleft()
        passages: list[Passage] = []
        for utterance in block.segments:
            yield self._hear(utterance, passages)
        if window := self._cutter.running(block):
            passages += self._passage_in(window, None)
        context = Context(self._talk_db, passages, self._policy.is_alarmed(self._now_s))
        yield from self._decide([r for one in self._detectors for r in one.feed(block, context)])
        if block.ends_tick:
            self._origins.floor.follow(block.frames[-1])
            self._talk_db = self._next_talk_db

    def _hear(self, utterance: Segment, passages: list[Passage]) -> Heard:
        """Judge a finished utterance, and add its last passage to the list."""
        measured = self._measure(utterance)
        reading = self._model.decide(measured, baseline=self.baseline)
        if closing := self._cutter.closing(utterance):
            passages += self._passage_in(closing, measured if closing is utterance else None)
        if self._person_until <= utterance.first_frame and self.loudspeaker_on:
            return Heard(reading, "loudspeaker")
        if not self._policy.is_alarmed(self._now_s):
            self.memory.add_talk(reading.voice.level_db)
            self._next_talk_db = self.memory.talk_db()
        return Heard(reading, "room")

    def _passage_in(self, sound: Segment, whole: Measurement | None) -> list[Passage]:
        """What a person said in this sound, if anything. A `whole` utterance comes measured."""
        at_s = self._offset_s + sound.end_s
        person = self._origins.person_in(sound, at_s)
        if not person or np.count_nonzero(person.segment.frames[:, columns.F0]) < _FEWEST_VOICED:
            return []
        segment = person.segment
        measured = whole if whole and segment is sound else self._measure(segment)
        is_whole = whole is not None or (
            sound.first_frame < segment.first_frame and segment.end_frame < sound.end_frame
        )
        passage = self._judge.judge(segment, measured, self._person_until, is_whole)
        self._person_until = max(self._person_until, segment.end_frame)
        self._origins.place(person, self._judge.voice_of(passage), at_s)
        return [passage]

    def _measure(self, segment: Segment) -> Measurement:
        measured = self._model.measurer.measure([segment], self._offset_s)
        assert measured
        return measured

    def _decide(self, reports: list[Report]) -> list[Call]:
        calls = []
        for report in reports:
            at_s = round(self._offset_s + report.end_s, 2)
            if not (report.is_passage or self._origins.person_in(self._sound_of(report), at_s)):
                continue
            if self._policy.add(report.reason, report.evidence, at_s, self.sensitivity):
                self._origins.note_call(at_s)
                calls.append(Call(report.reason, at_s))
        return calls

    def _sound_of(self, report: Report) -> Segment:
        first, frames = self._recent[0].first_frame, [part.frames for part in self._recent]
        start = max(round(report.start_s / FRAME_S), first)
        stop = max(round(report.end_s / FRAME_S), start)
        return Segment(start, np.concatenate(frames)[start - first : stop - first])


def warm_up(model: Model) -> None:
    """Get ready to follow rooms without a stall."""
    tone, room = extractor.warm_up(model.measurer), RoomAnalyzer(model)
    list(room._follow(Block(0, tone, [Segment(0, tone)], [])))
    room.flush()
    calling.warm_up(tone)  # which would pass over a mere tone
