"""What the report says of a room, in words."""

import csv
import datetime as dt
import io
import re

import pytest
from msgspec.structs import replace

from streamer.wellbeing.report import report_csv, report_html
from streamer.wellbeing.room_summary import Period, summarise_rooms
from tests.streamer.wellbeing.simulation import FIRST_DAY, Story, simulate

NIGHT_ONLY = Story(deaf_hours=tuple(range(7, 22)), onset=0)


def summarise(days, weeks=12):
    period = Period.of_weeks(weeks, days[-1].date + dt.timedelta(1))
    return summarise_rooms("ward", days, period), period


def first(tag, html):
    return " ".join(re.sub(r"<[^>]+>", "", re.search(f"<{tag}.*?</{tag}>", html, re.S)[0]).split())


def verdict(days, weeks=12):
    return first("article", report_html(*summarise(days, weeks)))


@pytest.mark.parametrize("weeks_ago", [32, 100])
def test_talk_that_fell_long_ago_and_stayed_low_is_still_low(weeks_ago):
    text = verdict(simulate(Story(talk=0.4), seed=1, count=70 + 7 * weeks_ago))
    assert "Talk is still low, since about 1" in text
    assert "No lasting change" not in text and "Earlier" not in text


def test_the_verdict_is_the_same_for_every_period():
    days = simulate(Story(talk=0.65, onset=540), seed=5, count=600)
    assert len({verdict(days, weeks).partition("Earlier")[0] for weeks in (2, 12, 52)}) == 1


@pytest.mark.parametrize("gap_days", [21, 120])
def test_three_days_after_a_long_gap_are_not_judged_by_the_days_before_it(gap_days):
    days = simulate(Story(), seed=1, count=100 + gap_days + 14)
    assert "Cannot say" in verdict(days[:100] + days[-3:])
    assert "No lasting change" in verdict(days[:100] + days[-14:])


def test_a_room_that_is_never_heard_by_day_is_not_judged():
    days = simulate(NIGHT_ONLY, seed=1)
    assert "Cannot say" in verdict(days)
    assert {day.talk_min for day in summarise(days)[0][0].days} == {None}


def test_the_heading_claims_no_more_than_was_judged():
    (heard,), period = summarise(simulate(Story(), seed=1))
    (unheard,), _ = summarise(simulate(NIGHT_ONLY, seed=1))
    for rooms, missing, heading in (
        ([heard], [], "No room is flagged"),
        ([unheard], [], "Nothing could be judged"),
        ([], ["ward"], "Nothing could be judged"),
        ([heard], ["other"], "No flag among the rooms that could be judged"),
    ):
        assert first("h2", report_html(rooms, period, missing)) == heading


def test_the_page_and_the_csv_give_a_flag_the_same_days():
    rooms, period = summarise(simulate(Story(talk=0.2, lasts_days=50), seed=1), weeks=26)
    rows = csv.DictReader(io.StringIO("".join(report_csv(rooms))))
    dates = [dt.date.fromisoformat(row["date"]) for row in rows if row["flags"]]
    said = " to ".join(f"{date.day} {date:%b}" for date in (dates[0], dates[-1]))
    assert f"much less talk, {said}." in first("article", report_html(rooms, period))


def test_days_that_took_the_television_for_talk_do_not_make_later_ones_a_withdrawal():
    upgraded = FIRST_DAY + dt.timedelta(100)
    days = simulate(Story(talk=0.3, onset=100), seed=1, count=130)
    assert "Much less talk" in verdict(days)
    days = [replace(d, television_s=2 * sum(d.speech_s)) if d.date >= upgraded else d for d in days]
    assert "Too early to say" in verdict(days)
