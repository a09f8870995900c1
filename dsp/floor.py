"""The noise floor: the lowest smoothed level of the last second or two, band by band."""

import numpy as np

from dsp.jit import inline
from dsp.records import Record, floats, layout

_SMOOTHING = np.float32(0.3)
_SPANS, _SPAN_FRAMES = 6, 30
_UNKNOWN = np.float32(1e9)


def floor_layout(bands: int) -> np.dtype:
    return layout(
        level_db=floats(bands),  # the caller's, for each frame
        floor_db=floats(bands),
        smooth_db=floats(bands),
        lowest_db=floats(_SPANS, bands),  # in each of the last spans
        frames=np.int64,
    )


@inline
def follow_floor(state: Record) -> None:
    """Take one frame's `level_db`, and set the `floor_db` under it."""
    span, position = state.frames // _SPAN_FRAMES, state.frames % _SPAN_FRAMES
    level, smooth, lowest, floor = state.level_db, state.smooth_db, state.lowest_db, state.floor_db
    current = span % _SPANS
    if state.frames <= 3:  # the stream's first windows are half empty, so they set no minimum
        for band in range(len(level)):
            floor[band] = smooth[band] = lowest[current, band] = level[band]
    else:
        if position == 0:
            for band in range(len(level)):
                floor[band] = lowest[current, band] = _UNKNOWN
                for other in range(min(span, _SPANS)):
                    floor[band] = min(floor[band], lowest[other, band])
        for band in range(len(level)):
            smooth[band] += _SMOOTHING * (level[band] - smooth[band])
            lowest[current, band] = min(lowest[current, band], smooth[band])
            floor[band] = min(floor[band], smooth[band])
    state.frames += 1


@inline
def floor_under(state: Record, level_db: np.float32) -> np.float32:
    """`follow_floor`, for a single band."""
    state.level_db[0] = level_db
    follow_floor(state)
    return state.floor_db[0]
