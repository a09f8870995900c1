"""Joins decoded frames into blocks of samples, all at one rate and number of channels."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import av
import numpy as np
import soxr

from dsp.io.track import Decoded
from dsp.resample import Resampler, check_format, to_float
from dsp.units import RATE, Samples

_PACKED = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}
_LONGEST = 1 << 16  # sample frames in a block of silence


def join_frames(
    placed: Iterable[tuple[float, Decoded]], rate: int, channels: int, *, block_s: float
) -> Iterator[tuple[Samples, float | None]]:
    """Blocks shaped (n, channels) of about `block_s`, each with the time stamped on its start."""
    for (own_rate, own_channels, _), run in groupby(placed, key=lambda each: each[1].layout):
        blocks = _blocks(run, own_rate, own_channels, block_s)
        if (own_rate, own_channels) == (rate, channels):
            yield from blocks
        else:
            yield from _converted(blocks, own_rate, own_channels, rate, channels)


def _blocks(
    placed: Iterable[tuple[float, Decoded]], rate: int, channels: int, block_s: float
) -> Iterator[tuple[Samples, float | None]]:
    pending: list[av.AudioFrame] = []
    pending_s = 0.0
    for gap_s, decoded in placed:
        if gap_s and pending:
            yield _samples(pending, channels), pending[0].time
            pending, pending_s = [], 0.0
        for left in range(round(gap_s * rate), 0, -_LONGEST):
            stamp_s = None if decoded.time_s is None else decoded.time_s - left / rate
            yield np.zeros((min(left, _LONGEST), channels), np.float32), stamp_s
        pending.append(decoded.frame)
        pending_s += decoded.length_s
        if pending_s >= block_s:
            yield _samples(pending, channels), pending[0].time
            pending, pending_s = [], 0.0
    if pending:
        yield _samples(pending, channels), pending[0].time


def _samples(frames: list[av.AudioFrame], channels: int) -> Samples:
    # Reading the planes directly is several times faster than a conversion per frame.
    layout = frames[0].format
    dtype = np.dtype(_PACKED[layout.packed.name])
    width = 1 if layout.is_planar else channels
    step = width * dtype.itemsize
    parts = [memoryview(plane)[: one.samples * step] for one in frames for plane in one.planes]
    count = channels // width
    planes = [np.frombuffer(bytearray().join(parts[i::count]), dtype) for i in range(count)]
    raw = planes[0] if count == 1 else np.column_stack(planes)
    return to_float(raw.reshape(-1, channels))


def _converted(
    blocks: Iterable[tuple[Samples, float | None]],
    own_rate: int,
    own_channels: int,
    rate: int,
    channels: int,
) -> Iterator[tuple[Samples, float | None]]:
    """Where the number of channels differs, each is given the mix that analysis would make."""
    check_format(own_rate, own_channels)
    mixer = Resampler(own_rate, own_channels) if own_channels != channels else None
    stream = soxr.ResampleStream(RATE if mixer else own_rate, rate, channels)

    def convert(block: Samples, *, last: bool) -> Samples:
        if mixer:
            block = (mixer.flush() if last else mixer.feed(block))[:, None].repeat(channels, axis=1)
        return stream.resample_chunk(block, last=last)

    for block, stamp_s in blocks:
        if len(converted := convert(block, last=False)):
            yield converted, stamp_s
    if len(rest := convert(np.empty((0, channels), np.float32), last=True)):
        yield rest, None
