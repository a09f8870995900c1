"""Reads the chosen channels of a recording at 16 kHz, on a second thread if a core is free."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from typing import Literal, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from dsp.errors import AudioError, QuaverError
from dsp.io.raw import RawFormat, parse_raw
from dsp.preprocess import drive
from dsp.resample import Resampler
from dsp.units import Samples
from streamer.batch.files import Recording

Result = TypeVar("Result", covariant=True)
Blocks = Iterator[Samples]  # each shaped (channels to analyse, samples), at 16 kHz

EACH: Literal["each"] = "each"
_BLOCKS_AHEAD = 4
_SHORT_BYTES = 16_000  # about one block, which leaves nothing to read ahead


class SoundChoice(NamedTuple):
    """Which sound to take from each recording. Channels and tracks count from 1."""

    channel: int | Literal["each"] | None = None  # their mix if None
    track: int | None = None
    raw: RawFormat | None = None


class Stage(Protocol[Result]):
    def feed(self, samples: NDArray[np.number]) -> Iterable[Result]: ...
    def flush(self) -> Iterable[Result]: ...


def choose_sound(channel: int | str | None, track: int | None, raw: str | None) -> SoundChoice:
    """Check the options as a user gave them."""
    choice = SoundChoice(None, track, None if raw is None else parse_raw(raw))
    if channel is None:
        return choice
    if (text := str(channel).lower()) == EACH:
        return choice._replace(channel=EACH)
    if not (text.isdecimal() and len(text) < 4 and int(text)):
        raise QuaverError(f'a channel is a number, counted from 1, or "each", not "{channel}".')
    return choice._replace(channel=int(text))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def read_channels(
    recording: Recording,
    choice: SoundChoice,
    on_progress: Callable[[float], None] = lambda _: None,
    *,
    read_ahead: bool = False,
) -> Generator[Samples]:
    """A recording's blocks. `on_progress` is called by the thread that takes them."""
    from dsp.decoder import Decoder

    if recording.fault:
        raise AudioError(recording.fault)
    done = deque([0.0], maxlen=1)
    with ExitStack() as opened:
        decoder = Decoder(recording.path, done.append, track=choice.track, raw=choice.raw)
        opened.enter_context(decoder)
        blocks = split_channels(decoder, decoder.rate, decoder.channels, choice)
        if read_ahead and recording.size > _SHORT_BYTES:  # never a pipe, whose read may not end
            blocks = opened.enter_context(closing(_read_ahead(blocks)))
        for block in blocks:
            on_progress(done[0])
            yield block


def split_channels(
    chunks: Iterable[NDArray[np.number]], rate: int, channels: int, choice: SoundChoice
) -> Blocks:
    """Blocks from chunks shaped (samples, channels), as floats or integers."""
    if choice.channel is None:
        spans = [slice(0, channels)]
    elif choice.channel == EACH:
        spans = [slice(index, index + 1) for index in range(channels)]
    elif choice.channel <= channels:
        spans = [slice(choice.channel - 1, choice.channel)]
    else:
        raise AudioError(f"it has {channels} channel(s), so no channel {choice.channel}")
    resamplers = [(span, Resampler(rate, span.stop - span.start)) for span in spans]
    return drive(
        chunks,
        lambda chunk: [_as_rows([each.feed(chunk[:, span]) for span, each in resamplers])],
        lambda: [_as_rows([each.flush() for _, each in resamplers])],
    )


def _as_rows(channels: list[Samples]) -> Samples:
    return np.stack(channels) if len(channels) > 1 else channels[0][None]  # which saves a copy


def run_on_each(blocks: Blocks, start: Callable[[], Stage[Result]]) -> Iterator[tuple[int, Result]]:
    """Give each row of the blocks a stage of its own. Yield each result with its row, from 1."""
    stages: dict[int, Stage[Result]] = defaultdict(start)
    return drive(
        blocks,
        lambda rows: [(n, found) for n, row in enumerate(rows, 1) for found in stages[n].feed(row)],
        lambda: [(n, found) for n, stage in stages.items() for found in stage.flush()],
    )


def _read_ahead(blocks: Blocks) -> Generator[Samples]:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1, "decoder") as thread:
        ahead = deque(thread.submit(next, blocks, None) for _ in range(_BLOCKS_AHEAD))
        while (block := ahead.popleft().result()) is not None:
            ahead.append(thread.submit(next, blocks, None))
            yield block
