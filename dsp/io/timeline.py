"""Finds where a player would hear silence between frames: a late start, a pause or a hole.

Cameras stamp packets as they arrive, so a late frame alone proves nothing. Sound is missing only
if the frames that follow do not catch up.
"""

from collections.abc import Iterator

import av
from av.container import InputContainer

from dsp.io.track import PADDING_S, Decoded, Track

LONGEST_GAP_S = 3600.0
_JITTER_S, _ROUNDING_S = 0.1, 0.005
_CATCH_UP_S = 3.0  # by the container's clock, since the frames last gained on it
_MOST_HELD = 3000  # frames
_SPLICE_S = 10.0  # a broadcast's clock that jumps further was spliced, as players assume


class Timeline:
    """Yields each frame after the seconds of silence that come before it.

    Afterwards, `hole_s` is where the track was first damaged.
    """

    def __init__(self, container: InputContainer, track: Track, *, live: bool) -> None:
        self.hole_s: float | None = None
        self._frames, self._position_s, self._live = track.frames, 0.0, live
        self._spliced = track.format in ("hls", "mpeg", "mpegts")
        self._longest_gap_s = _SPLICE_S if self._spliced else LONGEST_GAP_S
        self._origin_s = None
        if container.start_time is not None and (container.streams.video or not live):
            self._origin_s = container.start_time / av.time_base

    def __iter__(self) -> Iterator[tuple[float, Decoded]]:
        frames, ahead = self._frames, list[Decoded]()
        while decoded := (ahead.pop(0) if ahead else next(frames, None)):
            if self._origin_s is None:
                self._origin_s = decoded.time_s
            gap_s = 0.0
            if not (self._live and self._position_s):
                gap_s = self._gap_before(decoded, ahead, frames)
            self._position_s += gap_s + decoded.length_s
            yield gap_s, decoded

    def _gap_before(self, decoded: Decoded, ahead: list[Decoded], rest: Iterator[Decoded]) -> float:
        first = not self._position_s  # a stream may be joined in the middle of a frame
        damaged = decoded.lost_s > 0 and not first
        if decoded.time_s is None or self._origin_s is None:
            gap_s = decoded.lost_s if damaged else 0.0
        else:
            gap_s = decoded.time_s - self._origin_s - self._position_s
            enough_s = _ROUNDING_S if first or damaged or decoded.after_skip else _JITTER_S
            if gap_s > enough_s and not self._live:
                gap_s = _lasting_lateness(gap_s, enough_s, decoded, ahead, rest)
            if gap_s <= enough_s:
                gap_s = 0.0
            elif first:
                damaged = decoded.lost_s > 0 and gap_s > PADDING_S
            else:
                damaged = damaged or decoded.after_skip
            if gap_s > self._longest_gap_s:
                self._origin_s += gap_s
                gap_s, damaged = 0.0, damaged or not self._spliced
        if damaged and self.hole_s is None:
            self.hole_s = self._position_s
        return min(gap_s, LONGEST_GAP_S)


def _lasting_lateness(
    late_s: float, enough_s: float, first: Decoded, ahead: list[Decoded], rest: Iterator[Decoded]
) -> float:
    """The least by which the frames after `first` are late. Those it reads are added to `ahead`."""
    assert first.time_s is not None
    due_s, gained_s = first.time_s - late_s + first.length_s, first.time_s
    for index in range(_MOST_HELD):
        if index == len(ahead):
            if not (decoded := next(rest, None)):
                break
            ahead.append(decoded)
        if (time_s := ahead[index].time_s) is None:
            time_s = due_s + late_s
        if not first.time_s - _CATCH_UP_S <= time_s <= gained_s + _CATCH_UP_S:
            break
        if time_s - due_s < late_s - _ROUNDING_S:
            late_s, gained_s = time_s - due_s, time_s
        if late_s <= enough_s:
            break
        due_s += ahead[index].length_s
    return late_s
