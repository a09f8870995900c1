"""Cuts any input into clean 16 kHz hops, the unit that every later stage works in."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from dsp.errors import AudioError
from dsp.hum import HumFilter
from dsp.resample import Resampler
from dsp.units import HOP, RATE, Samples

Result = TypeVar("Result")

_BLOCK = 208 * HOP  # half of a file's block, which keeps later stages in the processor's cache


class Preprocessor:
    def __init__(self, rate: int, channels: int) -> None:
        self._resampler, self._hum = Resampler(rate, channels), HumFilter()
        self._pending: Samples = np.empty(0, np.float32)
        self._step = _BLOCK * rate // RATE
        self.fewest_hops = 1  # that are worth a block: fewer wait for the next samples

    @property
    def missing_s(self) -> float:
        """The next block needs at least this much more sound."""
        return (self.fewest_hops * HOP - len(self._pending)) / RATE - self._resampler.held_s

    def feed(self, samples: NDArray[np.number]) -> Iterator[Samples]:
        """Take samples shaped (n,) or (n, channels); yield blocks of whole hops."""
        for start in range(0, len(samples), self._step):
            mono = self._resampler.feed(samples[start : start + self._step])
            joined = np.concatenate([self._pending, mono]) if len(self._pending) else mono
            ready = len(joined) - len(joined) % HOP
            if ready < self.fewest_hops * HOP:
                self._pending = joined
            else:
                self._pending = joined[ready:]
                yield self._hum.feed(joined[:ready])

    def flush(self, silent_hops: int) -> Samples:
        """What is left, then silence to push it through later stages."""
        rest = np.concatenate([self._pending, self._resampler.flush()])
        silence = np.zeros(-len(rest) % HOP + silent_hops * HOP, np.float32)
        hops = self._hum.feed(np.concatenate([rest, silence]))
        hops[len(rest) :] = 0  # an offset that stops is not a click
        return hops


def drive(
    chunks: Iterable[NDArray[np.number]],
    feed: Callable[[NDArray[np.number]], Iterable[Result]],
    flush: Callable[[], Iterable[Result]],
) -> Iterator[Result]:
    """Run a streaming stage to the end. What came before any damage is finished first."""
    try:
        for chunk in chunks:
            yield from feed(chunk)
    except AudioError:
        yield from flush()
        raise
    yield from flush()
