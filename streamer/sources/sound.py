"""What every kind of source looks like once it is open."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dsp.errors import AudioError
from dsp.io.raw import RawFormat, parse_raw
from streamer.errors import StreamerError
from streamer.settings.source import SourceSettings

Block = NDArray[np.float32]  # (frames, channels)


@dataclass
class Bookmark:
    """What an input remembers from one connection to the next."""

    device: str | None = None  # the microphone that it is tied to
    has_twin: bool = False  # another differs from that one only by its card number
    segment: int | None = None  # of HLS: the number of the next one


class Sound:
    """Iterates over blocks at its own rate. Raises StreamerError when it fails."""

    rate: int
    channels: int
    recorded = False  # it has an end, and would come as fast as it is read
    queue = True  # late sound can wait somewhere on the way
    burst_s = 0.0  # how much of it comes at once, if that is long
    missed_s: float | None = None  # since the last connection, if the input can tell
    lost = 0  # frames that went missing just before the latest block
    skipped_s = 0.0  # how far the latest block's timestamp jumped

    def __iter__(self) -> Iterator[Block]:
        raise NotImplementedError

    def ask_for(self, batch_s: float) -> None:
        """Say, from any thread, that no block is needed until this much sound has gathered."""

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def raw_format(source: SourceSettings) -> RawFormat | None:
    try:
        return parse_raw(source.raw) if source.raw else None
    except AudioError as error:
        raise StreamerError(f"{source.name}: {error}.") from None


def select_channel(channel: int | None, channels: int) -> slice:
    """The columns of one channel, counted from 1, or of all."""
    if channel is None:
        return slice(0, channels)
    if channel > channels:
        raise StreamerError(f"it has {channels} channel(s), so no channel {channel}.")
    return slice(channel - 1, channel)
