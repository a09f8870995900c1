import datetime as dt
from itertools import pairwise
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.wellbeing.change_detection import ISOLATION, LOW_MOOD, find_departures
from streamer.wellbeing.daily_metrics import daily_metrics
from streamer.wellbeing.day import NO_HOURS, Day
from tests.streamer.wellbeing.simulation import FIRST_DAY, Story, simulate

ROOMS = 30
ONSET = FIRST_DAY + dt.timedelta(Story().onset)


def spells(story, concern, seed, **options):
    return find_departures(daily_metrics(simulate(story, seed=seed, **options)), concern).spells


def flagged_share(story, concern):
    return sum(bool(spells(story, concern, seed)) for seed in range(ROOMS)) / ROOMS


@pytest.mark.parametrize(
    ("story", "concern"),
    [
        (Story(talk=0.4), ISOLATION),
        (Story(talk=0.4, outages=True), ISOLATION),
        (Story(talk=0), ISOLATION),
        (Story(talk=0.33, ramp_days=84), ISOLATION),
        (Story(spread=0.85, rate=0.9, sadness=0.08), LOW_MOOD),
        (Story(spread=0.8, rate=0.85, outages=True), LOW_MOOD),
    ],
)
def test_a_lasting_change_is_flagged(story, concern):
    assert flagged_share(story, concern) >= 0.9


@pytest.mark.parametrize("concern", [ISOLATION, LOW_MOOD])
@pytest.mark.parametrize(
    "story",
    [
        Story(),
        Story(outages=True),
        Story(deaf_hours=tuple(range(14, 19))),
        Story(deaf_hours=tuple(range(8, 22))),
        Story(talk=0.02, lasts_days=7),
        Story(talk=2, spread=1.2, rate=1.1),
    ],
)
def test_outages_short_absences_and_good_news_are_seldom_flagged(story, concern):
    assert flagged_share(story, concern) <= 0.15


def test_a_flag_dates_the_change_and_stays_up_while_it_lasts():
    (spell,) = spells(Story(talk=0.2), ISOLATION, seed=1, count=220)
    assert abs((spell.began - ONSET).days) <= 1
    assert 14 <= (spell.flagged - ONSET).days <= 21
    assert spell.ended is None
    (change,) = spell.changes
    assert change.recent / change.usual == pytest.approx(0.2, rel=0.3)


def test_a_flag_ends_when_the_talk_returns():
    (spell,) = spells(Story(talk=0.2, lasts_days=35), ISOLATION, seed=1)
    assert 35 < (spell.ended - ONSET).days < 35 + 21


def test_after_half_a_year_a_change_is_no_news_but_lasts_until_the_talk_returns():
    (spell,) = spells(Story(talk=0.2), ISOLATION, seed=1, count=400)
    assert 26 * 7 <= (spell.settled - ONSET).days <= 30 * 7 and spell.ended is None
    (spell,) = spells(Story(talk=0.2, lasts_days=280), ISOLATION, seed=1, count=400)
    assert 280 < (spell.ended - ONSET).days < 280 + 21


def test_a_further_fall_is_flagged_from_the_new_level():
    first = simulate(Story(talk=0.4), seed=1, count=460)[:400]
    second = simulate(Story(talk=0.1), seed=1, count=460)[400:]
    old, new = find_departures(daily_metrics(first + second), ISOLATION).spells
    assert old.settled and not new.settled and abs((new.began - FIRST_DAY).days - 400) <= 2


def test_nothing_is_judged_before_seven_weeks():
    figures = daily_metrics(simulate(Story(), seed=0, count=49))
    assert find_departures(figures[:48], ISOLATION).recent == []
    assert find_departures(figures, ISOLATION).recent[-1] == figures[-1].date


def steady_day(index, deaf=()):
    """Ten minutes of talk at 10 o'clock, and thirty at 16."""
    listened = tuple(0 if hour in deaf else 3600 for hour in range(24))
    speech = tuple({10: 600, 16: 1800}.get(hour, 0) if listened[hour] else 0 for hour in range(24))
    return Day("room", FIRST_DAY + dt.timedelta(index), listened, speech)


@pytest.mark.parametrize(
    ("deaf", "heard", "whole_day"),
    [((), 40, 40), (range(9), 40, 40), ((10,), 30, 40), ((16,), 10, None)],
)
def test_an_unheard_hour_weighs_what_the_room_usually_says_in_it(deaf, heard, whole_day):
    last = daily_metrics([*map(steady_day, range(10)), steady_day(10, deaf)])[-1]
    assert last.speech_min == heard
    assert last.talk_min == (whole_day and pytest.approx(whole_day, rel=0.01))


def test_a_room_that_never_talked_is_not_flagged():
    days = [steady_day(index) for index in range(90)]
    for day in days:
        day.speech_s = NO_HOURS
    finding = find_departures(daily_metrics(days), ISOLATION)
    assert (finding.spells, finding.usual) == ([], {"talk_min": 0})


@given(st.integers(0, 999), st.integers(50, 150))
def test_spells_are_ordered_and_only_the_last_is_open(seed, onset):
    found = spells(Story(talk=0.4, onset=onset, lasts_days=40, outages=True), ISOLATION, seed)
    assert all(spell.began <= spell.flagged <= (spell.ended or dt.date.max) for spell in found)
    assert all(a.ended < b.flagged for a, b in pairwise(found))


@given(st.integers(0, 999), st.sampled_from([ISOLATION, LOW_MOOD]))
def test_skipping_ordinary_weeks_changes_no_finding(seed, concern):
    story = Story(talk=0.6, spread=0.9, rate=0.94, sadness=0.05, onset=50 + seed % 70)
    figures = daily_metrics(simulate(story, seed=seed))
    with patch("streamer.wellbeing.change_detection._Usual.is_clear_of", return_value=False):
        day_by_day = find_departures(figures, concern)
    assert find_departures(figures, concern) == day_by_day
