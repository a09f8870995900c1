"""The one audio decoder: any file or stream that FFmpeg reads, as blocks of samples."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

import numpy as np
from av.container import InputContainer

from dsp.errors import AudioError
from dsp.io.blocks import join_frames
from dsp.io.containers import Source, open_parts
from dsp.io.length_check import length_fault
from dsp.io.raw import RawFormat
from dsp.io.timeline import Timeline
from dsp.io.track import Track
from dsp.resample import Resampler, check_format
from dsp.units import Samples

_FILE_BLOCK = 1 << 16  # sample frames; a live stream is passed on as it comes instead


class Decoder:
    """Iterates over float32 blocks shaped (samples, channels), in the format that the source opens
    with. Sound in any later format is converted to it.

    A path, or anything else with a size, is a recording: it keeps a player's times, with silence
    for a gap, and is checked for damage. The rest is live, and is never held back or filled in.
    `track` counts sound tracks from 1. `on_progress` is told the fraction that has been read.
    """

    def __init__(
        self,
        source: Source,
        on_progress: Callable[[float], None] | None = None,
        *,
        track: int | None = None,
        raw: RawFormat | None = None,
    ) -> None:
        self._on_progress, self._number = on_progress, track
        self._path = Path(source) if isinstance(source, str | os.PathLike) else None
        self._position_s, self._read_bytes, self._hole, self._bad_end = 0.0, 0, "", ""
        self.stamp_s: float | None = None  # the source's own time for the latest block
        with ExitStack() as opened:
            self._parts = opened.enter_context(closing(open_parts(source, raw)))
            self._container = next(self._parts)
            self._live = not self._path and (self._container.size or 0) <= 0
            self._first = Track(self._container, track, live=self._live)
            self.rate: int = self._first.rate
            self.channels: int = self._first.channels
            self.tracks = len(self._container.streams.audio)
            check_format(self.rate, self.channels)
            self._size = self._path.stat().st_size if self._path else 0
            self._opened = opened.pop_all()

    def __iter__(self) -> Iterator[Samples]:
        """Yield all that can be read; then report any damage."""
        try:
            yield from self._read(self._container, self._first)
            while not (self._live and self._bad_end) and (container := next(self._parts, None)):
                yield from self._read(container, Track(container, self._number, live=self._live))
        except AudioError as error:
            self._bad_end = f"it breaks off at {self._position_s:.1f} s ({error})"
        if self._size and self._path and not self._hole:
            with self._path.open("rb") as file:
                fault = length_fault(file, self._read_bytes).format(self._position_s)
            self._bad_end = fault or self._bad_end
        if fault := "; ".join(filter(None, [self._hole, self._bad_end])):
            raise AudioError(fault)

    def _read(self, container: InputContainer, track: Track) -> Iterator[Samples]:
        timeline = Timeline(container, track, live=self._live)
        before_s, before_bytes = self._position_s, self._read_bytes
        block_s = 0 if self._live else _FILE_BLOCK / self.rate
        for block, stamp_s in join_frames(timeline, self.rate, self.channels, block_s=block_s):
            self.stamp_s, self._read_bytes = stamp_s, before_bytes + track.read_bytes
            self._position_s += len(block) / self.rate
            if self._on_progress and self._size:
                self._on_progress(min(self._read_bytes / self._size, 1))
            yield block
        if timeline.hole_s is not None and not self._hole:
            doubt = "" if track.clocked else ", but later times may be off"
            hole_s = before_s + timeline.hole_s
            self._hole = f"it is damaged at {hole_s:.1f} s; the rest was read{doubt}"
        self._bad_end = self._bad_end or track.fault.format(self._position_s)

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read_audio(path: str | os.PathLike[str]) -> Samples:
    """A whole recording as 16 kHz mono samples."""
    with Decoder(path) as decoder:
        resampler = Resampler(decoder.rate, decoder.channels)
        return np.concatenate([*map(resampler.feed, decoder), resampler.flush()])
