"""Samples in, frames and spoken utterances out: the front of the one analysis path."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsp import columns
from dsp.frames import FrameTracker
from dsp.pitch import LATENCY
from dsp.preprocess import Preprocessor
from dsp.segmenter import Segment, Segmenter
from dsp.units import HOP, RATE, Floats, Frames, Samples
from models.bundle import Weights
from models.networks.gate import Gate

SILENCE_DB = -120.0
TICK = 50  # frames


class Block(NamedTuple):
    """The next frames, up to a multiple of TICK or until a sound has ended."""

    first_frame: int
    frames: Frames  # there may be none
    segments: list[Segment]
    scraps: list[Segment]  # sounds that may be a voice, but are too faint or short to be utterances

    @property
    def end_frame(self) -> int:
        return self.first_frame + len(self.frames)

    @property
    def ends_tick(self) -> bool:
        """What is done only then is done at the same frames, however the samples are chunked."""
        return len(self.frames) > 0 and self.end_frame % TICK == 0


class UtteranceFinder:
    """One unbroken stretch of sound. `f0_hz` and `level_db` are for meters."""

    def __init__(
        self, rate: int = RATE, channels: int = 1, gate_weights: Weights | None = None
    ) -> None:
        self._hops, self._tracker = Preprocessor(rate, channels), FrameTracker()
        self._gate, self.segmenter = Gate(gate_weights), Segmenter()
        self._done = 0
        self._held: list[Frames] = []  # since the last block
        self._latest: Frames | None = None

    @property
    def f0_hz(self) -> float:
        return 0.0 if self._latest is None else float(self._latest[-1, columns.F0])

    @property
    def level_db(self) -> float:
        if self._latest is None:
            return SILENCE_DB
        return max(float(self._latest[:, columns.LEVEL].max()), SILENCE_DB)

    @property
    def speaking(self) -> bool:
        return self.segmenter.is_open

    @property
    def missing_s(self) -> float:
        """Less new sound than this cannot bring a block."""
        return self._hops.missing_s

    def feed(self, samples: NDArray[np.number]) -> Iterator[Segment]:
        for hops in self._hops.feed(samples):
            yield from self.segmenter.feed(*self._track(hops))

    def flush(self) -> Iterator[Segment]:
        yield from self.segmenter.feed(*self._track(self._hops.flush(LATENCY)))
        yield from self.segmenter.flush()

    def feed_blocks(self, samples: NDArray[np.number]) -> Iterator[Block]:
        """As `feed`, for a caller that follows the frames as well.

        Samples that cannot end a block wait for the next, since a larger batch costs less.
        """
        for hops in self._hops.feed(samples):
            yield from self._blocks(*self._track(hops))
            self._hops.fewest_hops = min(self.segmenter.frames_to_end, TICK - self._done % TICK)

    def flush_blocks(self) -> Iterator[Block]:
        frames, speech, ahead = self._track(self._hops.flush(LATENCY))
        yield from self._blocks(frames, speech, ahead)
        self._held.append(frames[:0])
        yield self._block(self.segmenter.flush())

    def _track(self, hops: Samples) -> tuple[Frames, Floats, Samples]:
        """The frames now settled, the probability of speech in each, and the newest hops."""
        frames = self._tracker.feed(hops)
        if len(frames):
            self._latest = frames
        ahead = hops[len(hops) - len(frames) * HOP :].reshape(-1, HOP)
        return frames, self._gate.score(frames), ahead

    def _blocks(self, frames: Frames, speech: Floats, ahead: Samples) -> Iterator[Block]:
        start = 0
        while start < len(frames):
            part = slice(start, start + TICK - self._done % TICK)
            utterances = self.segmenter.feed(frames[part], speech[part], ahead[part])
            self._held.append(frames[part])
            start, self._done = part.stop, self._done + len(self._held[-1])
            if utterances or self.segmenter.scraps or self._done % TICK == 0:
                yield self._block(utterances)

    def _block(self, utterances: list[Segment]) -> Block:
        frames, self._held = np.concatenate(self._held), []
        return Block(self._done - len(frames), frames, utterances, self.segmenter.scraps)


def find_utterances(samples: Samples, gate_weights: Weights | None = None) -> list[Segment]:
    """The utterances of a 16 kHz mono recording."""
    finder = UtteranceFinder(gate_weights=gate_weights)
    return [*finder.feed(samples), *finder.flush()]
