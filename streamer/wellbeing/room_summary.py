"""Rooms over a period, as the report and the dashboard's trends both show them."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from streamer.settings.hours import zone_of
from streamer.wellbeing.change_detection import (
    ISOLATION,
    LOW_MOOD,
    RECENT_DAYS,
    WEEK,
    Spell,
    find_departures,
)
from streamer.wellbeing.daily_metrics import DayMetrics, daily_metrics
from streamer.wellbeing.day import Day

STALE = datetime.timedelta(weeks=1)
MUCH_TELEVISION = 0.1  # of a room's speech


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


class RoomSummary(Struct, frozen=True):
    """One room."""

    node: str
    source: str
    display_name: str
    days: list[DayMetrics]  # every day of the period since the room was first heard
    spells: list[Spell]  # those that reach into the period
    usual: dict[str, float]  # by figure
    learning: bool  # too few days so far to compare any
    talk_judged: bool  # up to the end of the period
    voice_judged: bool

    @property
    def flags(self) -> list[Spell]:
        return [spell for spell in self.spells if not spell.ended and not spell.settled]

    @property
    def lasting(self) -> list[Spell]:
        """The flags, and the changes that have outlasted theirs. The newest comes first."""
        return [spell for spell in reversed(self.spells) if not spell.ended]


def today_in(timezone: str | None) -> datetime.date:
    return datetime.datetime.now(zone_of(timezone)).date()


def summarise_rooms(
    node: str, days: Iterable[Day], period: Period, display_names: Mapping[str, str] = {}
) -> list[RoomSummary]:
    """Give it all of each room's days, oldest first, or the verdict would depend on the period."""
    rooms = defaultdict(list)
    for day in days:
        if day.date <= period.last:
            rooms[day.source].append(day)
    return [
        _summarise(node, display_names.get(source, source), own, period)
        for source, own in rooms.items()
    ]


def flagged_first(rooms: Iterable[RoomSummary]) -> list[RoomSummary]:
    return sorted(
        rooms,
        key=lambda room: (
            not room.flags,
            not room.lasting,
            room.talk_judged,
            room.node,
            by_number(room.display_name),
        ),
    )


def by_number(name: str) -> list[str]:
    """A key that sorts room-2 before room-10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())]


def _summarise(node: str, display_name: str, days: list[Day], period: Period) -> RoomSummary:
    metrics = daily_metrics(days)
    finished = [day for day in _comparable(metrics) if day.date < period.today]
    talk, voice = (find_departures(finished, concern) for concern in (ISOLATION, LOW_MOOD))
    by_date = {day.date: day for day in metrics}
    first = max(period.first, days[0].date)
    dates = map(datetime.date.fromordinal, range(first.toordinal(), period.last.toordinal() + 1))
    heard_to = max((day.date for day in metrics if day.talk_min is not None), default=None)

    def is_current(date: datetime.date | None) -> bool:
        return date is not None and period.last - date <= STALE

    def is_judged(recent: Sequence[datetime.date]) -> bool:
        """A verdict is a median, so most of its days must be from the weeks that it speaks of."""
        fresh = sum((period.last - date).days <= RECENT_DAYS for date in recent)
        return fresh > RECENT_DAYS / 2 and is_current(recent[-1])

    spells = sorted(talk.spells + voice.spells, key=lambda spell: spell.flagged)
    return RoomSummary(
        node,
        days[0].source,
        display_name,
        days=[by_date.get(date) or DayMetrics(date) for date in dates],
        spells=[spell for spell in spells if (spell.ended or period.last) >= first],
        usual=talk.usual | voice.usual,
        learning=not talk.recent and (is_current(days[0].date) or is_current(heard_to)),
        talk_judged=is_judged(talk.recent),
        voice_judged=is_judged(voice.recent),
    )


def _comparable(metrics: list[DayMetrics]) -> list[DayMetrics]:
    """Beside days that took the television for talk, later ones would look like a withdrawal."""
    told_apart = [day for day in metrics if day.television_min is not None]
    television_min = sum(day.television_min or 0 for day in told_apart)
    speech_min = sum(day.speech_min or 0 for day in told_apart)
    is_much = len(told_apart) >= WEEK and television_min > MUCH_TELEVISION * speech_min
    return told_apart if is_much else metrics
