"""Rooms over a period, as the report and the dashboard's trends both show them."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from zoneinfo import ZoneInfo

from msgspec import Struct

from streamer.wellbeing.change_detection import ISOLATION, LOW_MOOD, Spell, find_departures
from streamer.wellbeing.daily_metrics import Figures, daily_figures
from streamer.wellbeing.day import Day

LOOK_BACK = datetime.timedelta(weeks=52)  # holds the longest flag and the weeks before it
STALE = datetime.timedelta(weeks=1)


class Period(NamedTuple):
    first: datetime.date
    last: datetime.date
    today: datetime.date  # unfinished, so never judged

    @classmethod
    def of_weeks(
        cls, weeks: int, today: datetime.date, last: datetime.date | None = None
    ) -> "Period":
        last = min(last or today, today)
        return cls(last - datetime.timedelta(7 * weeks - 1), last, today)

    @property
    def history_from(self) -> datetime.date:
        return self.first - LOOK_BACK


class Review(Struct, frozen=True):
    """One room."""

    node: str
    source: str
    days: list[Figures]  # every day of the period since the room was first heard
    spells: list[Spell]  # those that reach into the period
    usual: dict[str, float]  # by figure
    learning: bool  # too few days so far to compare any
    talk_judged: bool  # up to the end of the period
    voice_judged: bool

    @property
    def flags(self) -> list[Spell]:
        return [spell for spell in self.spells if spell.ended is None]


def today_in(timezone: str | None) -> datetime.date:
    return datetime.datetime.now(ZoneInfo(timezone) if timezone else None).date()


def review_rooms(node: str, days: Iterable[Day], period: Period) -> list[Review]:
    """Review a node's rooms from their days, oldest first. A room unheard all period stays in."""
    rooms = defaultdict(list)
    for day in days:
        if day.date <= period.last:
            rooms[day.source].append(day)
    return [_review(node, source, own, period) for source, own in rooms.items()]


def flagged_first(reviews: Iterable[Review]) -> list[Review]:
    return sorted(
        reviews,
        key=lambda room: (not room.flags, room.talk_judged, room.node, by_number(room.source)),
    )


def by_number(name: str) -> list[str]:
    """A key that sorts room-2 before room-10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())]


def _review(node: str, source: str, days: list[Day], period: Period) -> Review:
    figures = daily_figures(days)
    finished = [day for day in figures if day.date < period.today]
    talk, voice = (find_departures(finished, concern) for concern in (ISOLATION, LOW_MOOD))
    by_date = {day.date: day for day in figures}
    first = max(period.first, days[0].date)
    dates = map(datetime.date.fromordinal, range(first.toordinal(), period.last.toordinal() + 1))
    heard_to = max((day.date for day in figures if day.talk_min is not None), default=None)

    def is_current(date: datetime.date | None) -> bool:
        return date is not None and period.last - date <= STALE

    return Review(
        node,
        source,
        days=[by_date.get(date) or Figures(date) for date in dates],
        spells=[
            spell for spell in talk.spells + voice.spells if (spell.ended or period.last) >= first
        ],
        usual=talk.usual | voice.usual,
        learning=talk.judged_to is None and (is_current(days[0].date) or is_current(heard_to)),
        talk_judged=is_current(talk.judged_to),
        voice_judged=is_current(voice.judged_to),
    )
