"""The sums behind the handover."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.events import Status
from streamer.web.shift import Interval, Pause, account, shift_at

ROME = ZoneInfo("Europe/Rome")
START = datetime(2026, 6, 1, 20, tzinfo=UTC)


def at(minute):
    return START + timedelta(minutes=minute)


def status(minute, state, **facts):
    sound = {"level_db": None, "lag_s": 0, "lost_samples": 0}
    return Status(node="n", source="room", time=at(minute), state=state, **sound, **facts)


def night(statuses, faults=()):
    faults = [Interval(at(start), at(end)) for start, end in faults]
    return account(None, "room", "Rose", statuses, faults, Interval(at(0), at(720)))


@pytest.mark.parametrize(("date", "hours"), [("06-02", 12), ("03-29", 11), ("10-25", 13)])
def test_a_night_shift_goes_by_the_clock_on_the_wall(date, hours):
    moment = datetime.fromisoformat(f"2026-{date} 03:00Z")
    start, end = shift_at(moment, [time(19, 30), time(7, 30)], ROME)
    assert (start.astimezone(ROME).time(), end - start) == (time(19, 30), timedelta(hours=hours))


def test_pauses_hours_faults_and_a_killed_node_are_each_counted_once():
    room = night(
        [
            status(-30, "paused", paused_since=at(-30), by="Ana", action="pause"),
            status(10, "listening", by="Ben", action="resume"),
            status(100, "input_lost"),
            status(120, "listening"),
            status(300, "listening", unwatched_since=at(240)),
            status(400, "listening", action="sensitivity", sensitivity="low", by="Ben"),
            status(600, "paused", off_hours=True),
            status(700, "paused", paused_since=at(700), by="Ben", action="pause"),
            status(760, "listening"),
        ],
        faults=[(101, 120), (500, 505)],
    )
    minutes = [seconds / 60 for seconds in (room.paused_s, room.off_hours_s, room.fault_s)]
    assert minutes == [10 + 20, 100, 20 + 60 + 5] and room.unrecorded_s == 0
    assert room.pauses == [Pause(at(-30), "Ana", at(10), "Ben"), Pause(at(700), "Ben", None, None)]
    assert [change.sensitivity for change in room.changes] == ["low"]


def test_time_before_the_first_record_is_not_taken_as_heard():
    assert night([status(600, "listening")]).unrecorded_s == 600 * 60


@given(
    st.dictionaries(st.integers(-60, 800), st.sampled_from(["listening", "paused", "stopped"])),
    st.lists(st.tuples(st.integers(-60, 800), st.integers(-60, 800)), max_size=4),
)
def test_the_time_unheard_is_what_counting_each_minute_gives(changes, faults):
    def is_heard(minute):
        state = changes.get(max((each for each in changes if each <= minute), default=None))
        return state == "listening" and not any(start <= minute < end for start, end in faults)

    room = night([status(*change) for change in sorted(changes.items())], faults)
    assert room.unheard_s == 60 * sum(not is_heard(minute) for minute in range(720))
