"""The geometry of the trend charts, in percent, so that they fit any width."""

import datetime
import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from streamer.wellbeing.daily_metrics import DayMetrics
from streamer.wellbeing.room_summary import RoomSummary

MAX_DAILY_POINTS = 26 * 7  # longer periods are drawn by the week
MIN_POINTS = 14


class Measure(NamedTuple):
    title: str
    unit: str
    spec: str
    bars: bool = False  # from zero; a line has its own range
    concern: str = ""

    def text(self, value: float) -> str:
        return f"{value:{self.spec}} {self.unit}".strip()


MEASURES = {
    "talk_min": Measure("Talk", "min a day", ".0f", bars=True, concern="isolation"),
    "pitch_spread_st": Measure("Pitch movement", "semitones", ".1f", concern="low_mood"),
    "syllables_per_s": Measure("Speaking rate", "syllables/s", ".1f", concern="low_mood"),
    "sadness": Measure("Sad-sounding speech", "", ".0%", bars=True, concern="low_mood"),
    "pitch_hz": Measure("Pitch", "Hz", ".0f"),
    "calls": Measure("Calls", "", ".0f", bars=True),
}


class Span(NamedTuple):
    x: float
    width: float


class Chart(NamedTuple):
    measure: Measure
    path: str
    top: str
    bottom: str
    usual: float | None
    usual_y: float | None
    missing: list[Span]
    flagged: list[Span]
    first: datetime.date
    last: datetime.date
    weekly: bool


def draw(room: RoomSummary, figure: str, least_days: int = 0) -> Chart:
    """Charts that stand above each other get one time scale by `least_days`."""
    measure = MEASURES[figure]
    values = [_value(day, figure) for day in room.days]
    values = [None] * (max(least_days, MIN_POINTS) - len(values)) + values
    weekly = len(values) > MAX_DAILY_POINTS
    last = room.days[-1].date
    first, day_width = last - datetime.timedelta(len(values) - 1), 100 / len(values)
    if weekly:
        values = list(_by_week(values, total=figure == "calls"))
    usual = room.usual.get(figure)
    known = [value for value in (*values, usual) if value is not None]
    low, high = _range(known or [0], measure)

    def height(value: float) -> float:
        return round(100 * (high - value) / (high - low), 1)

    def flagged(began: datetime.date, ended: datetime.date) -> Span:
        start = max((began - first).days, 0)
        return Span(start * day_width, ((ended - first).days + 1 - start) * day_width)

    heights = [None if value is None else height(value) for value in values]
    return Chart(
        measure,
        path=_bars(heights) if measure.bars else _line(heights),
        top=format(high, measure.spec) if known else "",
        bottom=format(low, measure.spec) if known else "",
        usual=usual,
        usual_y=None if usual is None else height(usual),
        missing=list(_gaps(heights)),
        flagged=[
            flagged(spell.began, spell.ended or last)
            for spell in room.spells
            if spell.concern == measure.concern
        ],
        first=first,
        last=last,
        weekly=weekly,
    )


def _value(day: DayMetrics, figure: str) -> float | None:
    if figure == "calls":
        return None if day.utterances is None else day.calls
    return getattr(day, figure) if figure == "talk_min" or day.shows_voice else None


def _by_week(values: Sequence[float | None], total: bool) -> Iterator[float | None]:
    for end in range(len(values) % 7 or 7, len(values) + 1, 7):
        known = [value for value in values[max(end - 7, 0) : end] if value is not None]
        yield (sum(known) if total else fmean(known)) if known else None


def _range(values: Sequence[float], measure: Measure) -> tuple[float, float]:
    """Round limits. A line's span at least a third of its level, lest scatter look like news."""
    smallest = {".0f": 1, ".1f": 0.1, ".0%": 0.05}[measure.spec]
    low, high = min(values), max(*values, smallest)
    middle = (low + high) / 2
    low, high = (0, high) if measure.bars else (min(low, middle * 0.85), max(high, middle * 1.15))
    step = max(10 ** math.floor(math.log10(high - low)) / 2, smallest)
    return math.floor(low / step) * step, math.ceil(high / step) * step


def _bars(heights: Sequence[float | None]) -> str:
    width = 100 / len(heights)
    return "".join(
        f"M{(index + 0.12) * width:.2f} 100V{y}h{0.76 * width:.2f}V100z"
        for index, y in enumerate(heights)
        if y is not None and y < 100
    )


def _line(heights: Sequence[float | None]) -> str:
    width = 100 / len(heights)
    return "".join(
        f"{'L' if before is not None else 'M'}{(index + 0.5) * width:.2f} {y}h0"
        for index, (before, y) in enumerate(zip([None, *heights], heights, strict=False))
        if y is not None
    )


def _gaps(heights: Sequence[float | None]) -> Iterator[Span]:
    width, start = 100 / len(heights), 0
    for is_missing, run in groupby(heights, lambda y: y is None):
        length = len(list(run))
        if is_missing:
            yield Span(start * width, length * width)
        start += length
