"""A room's days as figures that can be compared, whatever hours each was heard for."""

import datetime
import math
from collections.abc import Sequence
from operator import mul

from msgspec import Struct
from msgspec.structs import replace

from streamer.wellbeing.day import Day

HOUR_S = 3600
MIN_COVERAGE = 0.5
# Hours that were never heard weigh nothing in a room's profile, so the day is asked for outright.
DAYTIME = slice(8, 20)
MIN_DAYTIME_S = 6 * HOUR_S
MIN_UTTERANCES = 20  # fewer say little about a voice
# Each hour weighs at least this share of speech, so that a room without any still has a profile.
FLOOR_RATE = 1e-4


class DayMetrics(Struct, frozen=True, gc=False):
    """One day. None is missing data."""

    date: datetime.date
    listened_h: float = 0.0
    speech_min: float | None = None  # as heard, without television and calling out
    talk_min: float | None = None  # scaled to a whole day, if enough of it was heard
    utterances: int | None = None
    emotions: dict[str, float] | None = None  # shares of the utterances
    pitch_hz: float | None = None
    pitch_spread_st: float | None = None
    syllables_per_s: float | None = None
    television_min: float | None = None
    calling_min: float | None = None
    fear_alerts: int = 0
    scream_alerts: int = 0
    calling_alerts: int = 0
    other_alerts: int = 0

    @property
    def calls(self) -> int:
        return self.fear_alerts + self.scream_alerts + self.calling_alerts

    @property
    def sadness(self) -> float | None:
        return None if self.emotions is None else self.emotions.get("sadness", 0.0)

    @property
    def shows_voice(self) -> bool:
        return (self.utterances or 0) >= MIN_UTTERANCES and self.pitch_hz is not None


def daily_metrics(days: Sequence[Day]) -> list[DayMetrics]:
    """For the days of one room."""
    profile = _talk_profile(days)
    return [_metrics(day, profile) for day in days]


def _talk_profile(days: Sequence[Day]) -> list[float]:
    """The share of the room's daily talk that falls in a second of each hour.

    An outage at night hides little talk and one at tea time much, so hours are not equal.
    """
    speech = map(sum, zip(*(day.speech_s for day in days), strict=True))
    listened = map(sum, zip(*(day.listened_s for day in days), strict=True))
    rates = [
        spoken / max(heard, HOUR_S) + FLOOR_RATE
        for spoken, heard in zip(speech, listened, strict=True)
    ]
    whole_day = sum(rates) * HOUR_S
    return [rate / whole_day for rate in rates]


def _metrics(day: Day, profile: list[float]) -> DayMetrics:
    listened_s = sum(day.listened_s)
    alerts = DayMetrics(
        day.date,
        fear_alerts=day.fear_alerts,
        scream_alerts=day.scream_alerts,
        calling_alerts=day.calling_alerts,
        other_alerts=day.other_alerts,
    )
    if not (listened_s or day.utterances or day.television_s):
        return alerts
    speech_min = max(sum(day.speech_s) - day.calling_s, 0) / 60
    coverage = sum(map(mul, profile, day.listened_s))
    is_whole = coverage >= MIN_COVERAGE and sum(day.listened_s[DAYTIME]) >= MIN_DAYTIME_S
    return replace(
        alerts,
        listened_h=listened_s / HOUR_S,
        speech_min=speech_min,
        talk_min=speech_min / coverage if is_whole else None,
        utterances=day.utterances,
        emotions={label: n / day.utterances for label, n in day.emotions.items() if n} or None,
        pitch_hz=math.exp(day.log_f0_sum / day.voiced) if day.voiced else None,
        pitch_spread_st=day.f0_spread_st_sum / day.voiced if day.voiced else None,
        syllables_per_s=day.syllables_per_s_sum / day.voiced if day.voiced else None,
        television_min=None if day.television_s is None else day.television_s / 60,
        calling_min=day.calling_s / 60,
    )
