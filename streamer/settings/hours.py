"""Hours of the day, such as "20:00-07:00" or "13:00-15:00, 20:00-07:00"."""

import re
import time
from collections.abc import Iterable
from datetime import datetime, tzinfo
from functools import cache

from streamer.errors import StreamerError

Hours = str

_DAY_MINUTES = 24 * 60
_TIME = r"\s*([01]?[0-9]|2[0-3]|24(?=[:.]00))[:.]([0-5][0-9])\s*"
_SPAN = re.compile(f"{_TIME}[-\N{EN DASH}]{_TIME}")


def check_hours(hours: Hours | None) -> None:
    if hours is not None:
        _spans(hours)


def is_within(hours: Hours | None, timezone: str | None, when: float | None = None) -> bool:
    """Whether a Unix time, or now, lies in the hours. None is all day, and the machine's zone."""
    if hours is None:
        return True
    local = datetime.fromtimestamp(time.time() if when is None else when, zone_of(timezone))
    return _holds(hours, 60 * local.hour + local.minute)


def zone_of(timezone: str | None) -> tzinfo | None:
    """The zone of the `timezone` setting. None is the machine's."""
    from zoneinfo import ZoneInfo

    return ZoneInfo(timezone) if timezone else None


def uncovered(needed: Iterable[Hours | None], covered: Iterable[Hours | None]) -> Hours:
    """The hours that lie in some of the first and in none of the second, or no text."""
    left = _minutes(needed) - _minutes(covered)
    if len(left) == _DAY_MINUTES:
        return "00:00-24:00"
    spans = []
    for start in sorted(minute for minute in left if (minute - 1) % _DAY_MINUTES not in left):
        end = start
        while end in left:
            end = (end + 1) % _DAY_MINUTES
        spans.append("-".join(f"{minute // 60:02}:{minute % 60:02}" for minute in (start, end)))
    return ", ".join(spans)


def _minutes(several: Iterable[Hours | None]) -> set[int]:
    return {m for hours in set(several) for m in range(_DAY_MINUTES) if _holds(hours, m)}


def _holds(hours: Hours | None, minute: int) -> bool:
    return hours is None or any(
        (minute - start) % _DAY_MINUTES < length for start, length in _spans(hours)
    )


@cache
def _spans(hours: Hours) -> list[tuple[int, int]]:
    """The start and the length of each span, in minutes."""
    spans = []
    for text in hours.split(","):
        if not (match := _SPAN.fullmatch(text)):
            raise StreamerError(
                f'`hours`: "{text.strip()}" is not a span on the 24-hour clock. '
                'Write it like "20:00-07:00", with a comma before another.'
            )
        start, end = (60 * int(match[n]) + int(match[n + 1]) for n in (1, 3))
        if start == end:
            raise StreamerError(f'`hours`: "{text.strip()}" is empty. For all day, leave it out.')
        spans.append((start, (end - start) % _DAY_MINUTES or _DAY_MINUTES))
    return spans
