"""Simulated months of a room, with known changes. The benchmarks use them too.

Every size here is an assumption: no recordings of real rooms stand behind it.
"""

import datetime as dt
from dataclasses import dataclass
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np

from streamer.wellbeing.day import Day

ZONE = ZoneInfo("Europe/Rome")
FIRST_DAY = dt.date(2026, 1, 5)
UTTERANCE_S = 2.5
WAKING = np.array(
    [1, 1, 1, 1, 1, 2, 8, 30, 60, 50, 60, 70, 60, 30, 40, 80, 90, 70, 60, 70, 50, 20, 5, 2]
)


@dataclass(frozen=True)
class Story:
    """What happens to the room from day `onset`. Factors multiply the usual."""

    talk: float = 1.0
    spread: float = 1.0
    rate: float = 1.0
    sadness: float = 0.0  # added to the share
    onset: int = 70
    ramp_days: int = 1
    lasts_days: int = 10_000
    outages: bool = False  # of hours to days, at any time
    deaf_hours: tuple[int, ...] = ()  # not heard on any day from the onset


@cache
def hour_lengths(date):
    """Seconds in each hour of the wall clock, which daylight saving makes 0 or 7200."""
    midnight = dt.datetime.combine(date, dt.time(), ZONE).timestamp()
    moments = (dt.datetime.fromtimestamp(midnight + 3600 * n, ZONE) for n in range(25))
    return 3600.0 * np.bincount([at.hour for at in moments if at.date() == date], minlength=24)


def wander(rng, count, daily, slow):
    """Day-to-day scatter on top of good and bad spells that last about ten days."""
    drift = np.empty(count)
    level = rng.normal()
    for index, step in enumerate(rng.normal(size=count)):
        drift[index] = level = 0.9 * level + np.sqrt(1 - 0.9**2) * step
    return daily * rng.normal(size=count) + slow * drift


def heard_shares(rng, count, story):
    heard = np.ones(count * 24)
    for _ in range(rng.poisson(count / 7) if story.outages else 0):
        start = rng.integers(heard.size)
        heard[start : start + int(rng.lognormal(np.log(12), 1.2))] = 0
    heard = heard.reshape(count, 24)
    heard[story.onset :, list(story.deaf_hours)] = 0
    return heard


def simulate(story, *, seed, count=182, source="room", first_day=FIRST_DAY, utterances=None):
    """Days of a room with habits of its own: hours, visiting days, voice and steadiness."""
    rng = np.random.default_rng(seed)
    since = np.arange(count) - story.onset
    effect = np.clip((since + 1) / story.ramp_days, 0, 1) * (since < story.lasts_days)
    unsteady = rng.uniform(0.7, 1.4)
    profile = WAKING * rng.lognormal(0, 0.5, 24)
    visits = np.resize(np.where(rng.random(7) < 0.25, 1.6, 1.0), count)
    talk = (utterances or rng.lognormal(np.log(600), 0.7)) * visits / visits.mean()
    talk *= np.exp(unsteady * wander(rng, count, 0.25, 0.10)) * story.talk**effect
    # Good and bad days move all three signs of mood together, which makes false flags likelier.
    low = unsteady * wander(rng, count, 0.6, 0.4)

    def sign():
        return low + unsteady * wander(rng, count, 0.6, 0.3)

    spread = rng.uniform(2.2, 3.6) * np.exp(-0.06 * sign()) * story.spread**effect
    rate = rng.uniform(3.0, 4.6) * np.exp(-0.04 * sign()) * story.rate**effect
    sadness = rng.uniform(0.04, 0.15) * np.exp(0.25 * sign()) + story.sadness * effect
    log_f0 = np.log(rng.uniform(110, 220)) + wander(rng, count, 0.04, 0.02)

    dates = [first_day + dt.timedelta(index) for index in range(count)]
    listened = heard_shares(rng, count, story) * [hour_lengths(date) for date in dates]
    bursts = rng.gamma(2, 1 / 2, (count, 24))  # talk comes in conversations
    counts = rng.poisson(talk[:, None] * profile / profile.sum() * bursts * listened / 3600)
    days = []
    for index, date in enumerate(dates):
        total = int(counts[index].sum())
        if not listened[index].any():
            continue
        sad = min(sadness[index], 0.8)
        shares = {"anger": 0.03, "fear": 0.01, "joy": 0.07, "neutral": 0.89 - sad, "sadness": sad}
        drawn = rng.multinomial(total, list(shares.values())).tolist()
        day = Day(
            source,
            date,
            tuple(listened[index].tolist()),
            tuple((counts[index] * UTTERANCE_S).tolist()),
            utterances=total,
            emotions={label: n for label, n in zip(shares, drawn, strict=True) if n},
            voiced=total,
            log_f0_sum=float(total * log_f0[index]),
            f0_spread_st_sum=float(abs(rng.normal(total * spread[index], np.sqrt(total)))),
            syllables_per_s_sum=float(abs(rng.normal(total * rate[index], np.sqrt(total)))),
            fear_alerts=int(rng.poisson(0.04)),
        )
        days.append(day)
    return days
