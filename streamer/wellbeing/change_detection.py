"""Find lasting departures from a room's own earlier weeks."""

import datetime
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct

from streamer.wellbeing.daily_metrics import DayMetrics

# All lengths count days that were heard well enough, so an outage neither raises nor ends a flag.
WEEK = 7
RECENT_DAYS = 3 * WEEK
MIN_DEPARTED_DAYS = 17
MIN_USUAL_DAYS = 4 * WEEK
MAX_USUAL_DAYS = 20 * WEEK  # long enough that a slow decline does not pass for the usual
MAX_SPELL_DAYS = 26 * WEEK  # after which a further change is measured from the new level
LINGERING = 0.5  # the part of a departure that most days must show, and that keeps a flag up
IQR_IN_SD = 1.349
_MIDDLE = RECENT_DAYS // 2


class Sign(NamedTuple):
    """One figure, and how far it must move to count."""

    figure: str
    worse: Callable[[float], float]  # onto a scale that rises as things get worse
    least: float  # the smallest move that matters, on that scale
    spreads: float  # or this many of the room's own day-to-day deviations, if that is more


class Concern(NamedTuple):
    name: str
    counts: Callable[[DayMetrics], bool]
    signs: tuple[Sign, ...]  # most of them must move


ISOLATION = Concern(
    "isolation",
    lambda day: day.talk_min is not None,
    # The added minute keeps a room with next to no talk from being flagged for having none.
    (Sign("talk_min", lambda minutes: -math.log1p(minutes), -math.log(0.65), 1.0),),
)
LOW_MOOD = Concern(
    "low_mood",
    lambda day: day.shows_voice,
    (
        Sign("pitch_spread_st", lambda spread: -math.log(spread + 0.1), 0.08, 1.2),
        Sign("syllables_per_s", lambda rate: -math.log(rate + 0.1), 0.05, 1.2),
        Sign("sadness", lambda share: share, 0.04, 1.2),
    ),
)


class Change(Struct, frozen=True):
    figure: str
    usual: float
    recent: float


class Spell(Struct):
    """A change, for as long as it lasts."""

    concern: str
    began: datetime.date  # an estimate, among the days that raised it
    flagged: datetime.date
    changes: list[Change]  # the signs that moved, as they are now or were when it was raised
    settled: datetime.date | None = None  # when it had lasted MAX_SPELL_DAYS, and was no more news
    ended: datetime.date | None = None  # its last day

    def covers(self, date: datetime.date) -> bool:
        return self.began <= date <= (self.ended or date)


class Assessment(Struct, frozen=True):
    spells: list[Spell]
    recent: list[datetime.date]  # the last days that could be compared with earlier weeks
    usual: dict[str, float]  # what they were compared with, by figure


Columns = list[list[float]]  # for each sign, its value on each day


class _Usual:
    """A room's ordinary days, against which others are measured."""

    def __init__(self, signs: Sequence[Sign], ordinary: Columns) -> None:
        self._signs = signs
        self.levels: dict[str, float] = {}
        self._scales = []
        for sign, values in zip(signs, map(sorted, ordinary), strict=True):
            quarter, half = len(values) // 4, len(values) // 2
            spread = abs(sign.worse(values[quarter]) - sign.worse(values[~quarter])) / IQR_IN_SD
            self.levels[sign.figure] = level = (values[half] + values[~half]) / 2
            step = max(sign.least, sign.spreads * spread)
            self._scales.append((sign.worse, sign.worse(level), step))

    def departure(self, values: Sequence[float]) -> float:
        """1 or more where most signs have moved far enough to count."""
        return sorted(self._moves(values))[len(values) // 2]

    def is_clear_of(self, stretch: Columns) -> bool:
        """Whether no RECENT_DAYS within the stretch can have a median that departs.

        A median has over half of its days at or beyond it, so none is worse than this bound.
        """
        bound = []
        for sign, values in zip(self._signs, map(sorted, stretch), strict=True):
            bound.append(max(values[_MIDDLE], values[~_MIDDLE], key=sign.worse))
        return self.departure(bound) < 1

    def changes(self, values: Sequence[float]) -> list[Change]:
        return [
            Change(sign.figure, self.levels[sign.figure], value)
            for sign, value, move in zip(self._signs, values, self._moves(values), strict=True)
            if move >= LINGERING
        ]

    def _moves(self, values: Sequence[float]) -> list[float]:
        return [
            (worse(value) - level) / step
            for value, (worse, level, step) in zip(values, self._scales, strict=True)
        ]


def find_departures(metrics: Sequence[DayMetrics], concern: Concern) -> Assessment:
    """Go through a room's finished days in order, judging each three weeks by what came before.

    A spell is always measured against the usual from before it, so it lasts while the change does.
    """
    days = [day for day in metrics if concern.counts(day)]
    if len(days) < MIN_USUAL_DAYS + RECENT_DAYS:
        return Assessment([], [], {})
    columns = [[getattr(day, sign.figure) for day in days] for sign in concern.signs]
    taken = MIN_USUAL_DAYS  # days before this index are ordinary or were flagged
    ordinary = [column[:taken] for column in columns]
    usual = _Usual(concern.signs, ordinary)
    spells: list[Spell] = []
    lasting: list[tuple[Spell, _Usual]] = []
    clear_to = 0  # most weeks are plainly ordinary, and need no look at each of their days

    def medians(start: int) -> list[float]:
        return [sorted(column[start : start + RECENT_DAYS])[_MIDDLE] for column in columns]

    for start in range(taken, len(days) - RECENT_DAYS + 1):
        end = start + RECENT_DAYS
        date = days[end - 1].date
        for spell, before in list(lasting):
            if before.departure(medians(start)) < LINGERING:
                spell.ended = days[end - 2].date
                lasting.remove((spell, before))
                taken = taken if spell.settled else end - WEEK
            elif not spell.settled and start - taken >= MAX_SPELL_DAYS:
                spell.settled = date
        if start < clear_to or not all(spell.settled for spell, _ in lasting):
            continue
        if start - taken >= WEEK:
            ordinary = [
                (kept + column[taken:start])[-MAX_USUAL_DAYS:]
                for kept, column in zip(ordinary, columns, strict=True)
            ]
            usual, taken = _Usual(concern.signs, ordinary), start
            if usual.is_clear_of([column[start : end + WEEK - 1] for column in columns]):
                clear_to = start + WEEK
                continue
        if usual.departure(recent := medians(start)) >= 1:
            daily = [usual.departure([c[day] for c in columns]) for day in range(start, end)]
            # A week in hospital or with the family is no lasting change: most days must show it.
            if sum(departure >= LINGERING for departure in daily) >= MIN_DEPARTED_DAYS:
                spell = Spell(
                    concern.name, days[start + _onset(daily)].date, date, usual.changes(recent)
                )
                spells.append(spell)
                lasting.append((spell, usual))
    for spell, before in lasting:
        spell.changes = before.changes(medians(len(days) - RECENT_DAYS))
    # Charts show the level that the newest lasting change left.
    levels = (lasting[-1][1] if lasting else usual).levels
    return Assessment(spells, [day.date for day in days[-RECENT_DAYS:]], levels)


def _onset(departures: Sequence[float]) -> int:
    """The day that best splits ordinary days from changed ones."""
    votes = [min(max(departure, 0), 1) - LINGERING for departure in departures]
    return max(range(len(votes)), key=lambda first: sum(votes[first:]))
