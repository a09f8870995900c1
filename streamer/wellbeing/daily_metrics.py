"""A room's days as figures that can be compared, whatever hours each was heard for."""

import datetime
import math
from collections.abc import Sequence
from operator import mul

from msgspec import Struct

from streamer.wellbeing.day import Day

HOUR_S = 3600
MIN_COVERAGE = 0.5
MIN_UTTERANCES = 20  # fewer say little about a voice
# Each hour weighs at least this share of speech, so that a room without any still has a profile.
FLOOR_RATE = 1e-4


class Figures(Struct, frozen=True, gc=False):
    """One day. None is missing data."""

    date: datetime.date
    listened_h: float = 0.0
    speech_min: float | None = None  # as heard
    talk_min: float | None = None  # scaled to a whole day, if enough of it was heard
    utterances: int | None = None
    emotions: dict[str, float] | None = None  # shares of the utterances
    pitch_hz: float | None = None
    pitch_spread_st: float | None = None
    syllables_per_s: float | None = None
    fear_alerts: int = 0
    other_alerts: int = 0

    @property
    def sadness(self) -> float | None:
        return None if self.emotions is None else self.emotions.get("sadness", 0.0)

    @property
    def shows_voice(self) -> bool:
        return (self.utterances or 0) >= MIN_UTTERANCES and self.pitch_hz is not None


def daily_figures(days: Sequence[Day]) -> list[Figures]:
    """Figures for the days of one room."""
    profile = _talk_profile(days)
    return [_figures(day, profile) for day in days]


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


def _figures(day: Day, profile: list[float]) -> Figures:
    listened_s = sum(day.listened_s)
    if not listened_s and not day.utterances:
        return Figures(day.date, fear_alerts=day.fear_alerts, other_alerts=day.other_alerts)
    speech_min = sum(day.speech_s) / 60
    coverage = sum(map(mul, profile, day.listened_s))
    return Figures(
        day.date,
        listened_h=listened_s / HOUR_S,
        speech_min=speech_min,
        talk_min=speech_min / coverage if coverage >= MIN_COVERAGE else None,
        utterances=day.utterances,
        emotions={label: n / day.utterances for label, n in day.emotions.items() if n} or None,
        pitch_hz=math.exp(day.log_f0_sum / day.voiced) if day.voiced else None,
        pitch_spread_st=day.f0_spread_st_sum / day.voiced if day.voiced else None,
        syllables_per_s=day.syllables_per_s_sum / day.voiced if day.voiced else None,
        fear_alerts=day.fear_alerts,
        other_alerts=day.other_alerts,
    )
