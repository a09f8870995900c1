"""Measurements of a stream, a file or an array, all by the same path."""

import os
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from dsp.errors import damage_deferred
from dsp.frames import track_frames
from dsp.preprocess import drive
from dsp.segmenter import Segment
from dsp.units import RATE, Frames, Samples
from models.embedders import feature_names
from models.measurement import Measurement, Measurer
from models.utterances import UtteranceFinder, find_utterances

__all__ = ["Extractor", "Measurement", "feature_names", "measure_file", "measure_samples"]

Sets = Iterable[str] | Measurer  # a model's own measurer carries the model's own networks


def _measurer(sets: Sets) -> Measurer:
    return sets if isinstance(sets, Measurer) else Measurer(sets)


class Extractor:
    """Measures each utterance of a stream. The result does not depend on the chunking."""

    def __init__(self, sets: Sets, *, rate: int = RATE, channels: int = 1) -> None:
        self._measurer, self._format = _measurer(sets), (rate, channels)
        self.finder = UtteranceFinder(rate, channels, self._measurer.gate_weights)
        self._offset_s, self._samples = 0.0, 0

    def feed(self, samples: NDArray[np.number]) -> list[Measurement]:
        """Take samples shaped (n,) or (n, channels); measure the utterances that they end."""
        self._samples += len(samples)
        return self._measure_each(self.finder.feed(samples))

    def flush(self) -> list[Measurement]:
        """The stream has ended: measure the open utterance, if any."""
        return self.skip(0)

    def skip(self, seconds: float) -> list[Measurement]:
        """Move the clock over missing sound. No utterance spans the gap."""
        last = self._measure_each(self.finder.flush())
        self._offset_s += self._samples / self._format[0] + seconds
        self.finder, self._samples = UtteranceFinder(*self._format, self._measurer.gate_weights), 0
        return last

    def _measure_each(self, utterances: Iterable[Segment]) -> list[Measurement]:
        measure, offset_s = self._measurer.measure, self._offset_s
        return [measured for each in utterances if (measured := measure([each], offset_s))]


def measure_samples(samples: Samples, sets: Sets, *, whole: bool = False) -> Iterator[Measurement]:
    """Measure each utterance of a 16 kHz mono recording or, with `whole`, all of them as one."""
    measurer = _measurer(sets)
    return _measure(measurer, find_utterances(samples, measurer.gate_weights), whole)


def measure_file(
    path: str | os.PathLike[str],
    sets: Sets,
    *,
    whole: bool = False,
    on_progress: Callable[[float], None] | None = None,
) -> Iterator[Measurement]:
    """Measure each utterance of a file or, with `whole`, all of them as one."""
    measurer = _measurer(sets)
    return _measure(measurer, _utterances_of_file(path, measurer, on_progress), whole)


def warm_up(sets: Sets) -> Frames:
    """Load or compile every kernel now, since doing so later would stall capture.

    Returns the half second of a tone that it measured, for any later stages.
    """
    tone = np.sin(2 * np.pi * 200 / RATE * np.arange(RATE // 2), dtype=np.float32) / 4
    Extractor([], channels=2).feed(np.column_stack([tone, tone]))
    tone.flags.writeable = False  # as live samples are, which makes another kind of array
    frames = track_frames(tone)
    _measurer(sets).measure([Segment(0, frames)])
    return frames


def _utterances_of_file(
    path: str | os.PathLike[str], measurer: Measurer, on_progress: Callable[[float], None] | None
) -> Iterator[Segment]:
    from dsp.decoder import Decoder

    with Decoder(path, on_progress) as decoder:
        finder = UtteranceFinder(decoder.rate, decoder.channels, measurer.gate_weights)
        yield from drive(decoder, finder.feed, finder.flush)


def _measure(
    measurer: Measurer, utterances: Iterable[Segment], whole: bool
) -> Iterator[Measurement]:
    with damage_deferred(utterances) as readable:
        groups = [readable] if whole else ([utterance] for utterance in readable)
        yield from filter(None, (measurer.measure(group) for group in groups))
