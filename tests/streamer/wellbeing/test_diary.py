import csv
import datetime as dt
import io
import shutil
import sqlite3
from contextlib import closing
from zoneinfo import ZoneInfo

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from streamer.errors import StreamerError
from streamer.events import Alert, Status, utc
from streamer.wellbeing import store
from streamer.wellbeing.daily_metrics import daily_metrics
from streamer.wellbeing.recorder import Diary
from streamer.wellbeing.report import report_csv
from streamer.wellbeing.room_summary import Period, flagged_first, summarise_rooms
from streamer.wellbeing.store import days_as_json, diary_path, read_days
from tests.recordings import ROOT
from tests.streamer.web.ward import store_months, utterance
from tests.streamer.wellbeing.simulation import Story

ROME = "Europe/Rome"


def at(text, zone=ROME):
    return dt.datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(zone)).timestamp()


NOON = at("2026-06-01 12:00")


def statuses(start, end, state="listening", source="room"):
    common = {"node": "n", "source": source, "level_db": None, "lag_s": 0, "lost_samples": 0}
    return [Status(time=utc(t), state=state, **common) for t in range(int(start), int(end), 30)]


def alert(time, seq, reason="fear", state="raised", repeat=0, source="room", **others):
    facts = others | {"reason": reason, "state": state, "repeat": repeat, "raised_at": utc(time)}
    return Alert(node="n", source=source, seq=seq, time=utc(time), id="a", **facts)


def write(folder, events, zone=ROME):
    with closing(Diary(folder, zone)) as diary:
        diary.add(events)
    return read_days(folder)


def test_a_day_shows_its_speech_emotions_voice_and_alerts(tmp_path):
    days = write(
        tmp_path,
        [
            *statuses(NOON, NOON + 3601),
            utterance("room", at=NOON, seq=1, seconds=4, f0=100),
            utterance("room", at=NOON, seq=2, seconds=2, f0=400, label="sadness"),
            alert(NOON, 3),
            alert(NOON, 4, repeat=1),
            alert(NOON, 5, state="acknowledged"),
            alert(NOON, 6, reason="input_lost"),
            alert(NOON, 7, reason="disk_full", source=""),
        ],
    )
    (room,) = summarise_rooms("n", days, Period.of_weeks(1, dt.date(2026, 6, 1)))
    (day,) = room.days
    assert (day.listened_h, day.speech_min, day.utterances) == (1, 0.1, 2)
    assert day.emotions == {"neutral": 0.5, "sadness": 0.5}
    assert (day.pitch_hz, day.syllables_per_s) == pytest.approx((200, 3.9))
    assert (day.fear_alerts, day.other_alerts) == (1, 1)


def test_the_television_is_neither_talk_nor_fear(tmp_path):
    drama = utterance("room", at=NOON, seq=2, seconds=30, fear=0.9, origin="loudspeaker")
    (day,) = daily_metrics(write(tmp_path, [utterance("room", at=NOON, seq=1, seconds=6), drama]))
    assert (day.speech_min, day.television_min, day.utterances) == (0.1, 0.5, 1)
    assert day.emotions == {"neutral": 1}


def test_calling_out_is_not_company_and_each_kind_of_call_is_counted(tmp_path):
    def said(start_s):
        return replace(
            utterance("room", at=NOON + start_s, seq=1), start_s=start_s, end_s=start_s + 3
        )

    with closing(Diary(tmp_path, ROME)) as diary:
        for start_s in (0, 3, *range(600, 965, 5), 2000):  # a chat, 73 calls, and a word later on
            diary.add([said(start_s)])
            if start_s in range(620, 965, 100):
                cause, repeat = ("new", 0) if start_s == 620 else ("more", 1)
                diary.add([alert(NOON, 2, "calling", repeat=repeat, cause=cause, at_s=start_s)])
        diary.add([alert(NOON, 3, "scream"), alert(NOON, 4)])
    (day,) = daily_metrics(read_days(tmp_path))
    assert (60 * day.speech_min, 60 * day.calling_min) == pytest.approx((3 * 3, 73 * 3))
    assert (day.fear_alerts, day.scream_alerts, day.calling_alerts, day.other_alerts) == (
        1,
        1,
        1,
        0,
    )


def test_the_summaries_of_the_first_release_open_whole_and_can_be_added_to(tmp_path):
    released = ROOT / "tests" / "released" / "diary"
    shutil.copy(released / "diary.db", tmp_path)
    with closing(Diary(tmp_path, ROME)) as diary:
        assert diary.last_seq == 192
    rooms = summarise_rooms("ward", read_days(tmp_path), Period.of_weeks(1, dt.date(2026, 6, 3)))
    now = csv.DictReader(io.StringIO("".join(report_csv(flagged_first(rooms)))))
    then = list(csv.DictReader(io.StringIO((released / "report.csv").read_text("utf-8"))))
    assert now.fieldnames[: len(then[0])] == list(then[0])
    assert [{column: row[column] for column in then[0]} for row in now] == then
    days = write(tmp_path, [utterance("room", at=NOON, seq=193)])
    assert [day.utterances for day in days if day.source == "room"] == [31, 30, 30]


@pytest.mark.parametrize(
    ("zone", "date", "hours"),
    [
        (ROME, "2026-03-29", 23),
        (ROME, "2026-10-25", 25),
        ("Asia/Kathmandu", "2026-10-25", 24),
        ("Australia/Lord_Howe", "2026-04-05", 24.5),
    ],
)
def test_a_day_is_as_long_as_the_local_clock_makes_it(tmp_path, zone, date, hours):
    midnight = at(date, zone)
    said = [utterance("room", at=midnight + offset, seq=1) for offset in (-1, 0, hours * 3600 - 1)]
    before, day, _ = write(tmp_path, statuses(midnight - 600, midnight + 26 * 3600) + said, zone)
    assert (str(day.date), sum(day.listened_s) / 3600) == (date, hours)
    assert (before.utterances, day.utterances) == (1, 2)


@pytest.mark.parametrize("state", ["paused", "input_lost", "stopped", None])
def test_time_not_listening_is_not_counted(tmp_path, state):
    between = statuses(NOON + 600, NOON + 1200, state) if state else []  # None: killed
    events = [*statuses(NOON, NOON + 601), *between, *statuses(NOON + 1200, NOON + 1801)]
    assert sum(write(tmp_path, events)[0].listened_s) == 1200


def test_time_in_which_sound_was_dropped_is_not_counted(tmp_path):
    events = enumerate(statuses(NOON, NOON + 601))
    overloaded = [replace(status, lost_samples=8000 * max(n - 10, 0)) for n, status in events]
    assert sum(write(tmp_path, overloaded)[0].listened_s) == 300


@pytest.mark.parametrize("jump", [-86400, 86400])
def test_a_jump_of_the_clock_adds_no_listening(tmp_path, jump):
    days = write(tmp_path, statuses(NOON, NOON + 61) + statuses(NOON + jump, NOON + jump + 61))
    assert [sum(day.listened_s) for day in days] == [60, 60]


@pytest.mark.parametrize(
    ("during", "after", "listened_s"),
    [
        ([], [], 660),
        ([alert(NOON + 300, 1, "silent")], [], 60),
        ([], [alert(NOON + 600, 1, "silent", "cleared")], 60),
    ],
    ids=["a quiet room", "a dead microphone", "dead since before a restart"],
)
def test_zeros_are_silence_only_if_they_raise_no_alert(tmp_path, during, after, listened_s):
    first, *rest = statuses(NOON + 600, NOON + 661)
    zeros = statuses(NOON, NOON + 600, "silent")
    zeros = [*statuses(NOON, NOON + 1), *zeros[:10], *during, *zeros[10:]]
    assert sum(write(tmp_path, [*zeros, first, *after, *rest])[0].listened_s) == listened_s


@given(st.lists(st.integers(0, 20), max_size=4))
def test_restarts_at_any_point_count_each_utterance_once(tmp_path_factory, kills):
    folder = tmp_path_factory.mktemp("diary")
    said = [utterance("room", at=NOON + seq * 9000, seq=seq) for seq in range(1, 21)]
    for end in [*sorted(kills), 20]:
        with closing(Diary(folder, ROME)) as diary:
            diary.add(said[diary.last_seq : end])
    assert [day.utterances for day in read_days(folder)] == [4, 10, 6]


def test_months_of_events_with_an_outage_and_a_clock_change_flag_only_the_quiet_room(tmp_path):
    first = dt.date(2026, 9, 1)
    with closing(Diary(tmp_path, ROME)) as diary:
        for index in set(range(85)) - set(range(40, 50)):
            start = at(f"{first + dt.timedelta(index)} 15:00")
            for source, count in (("steady", 60), ("withdrawn", 60 if index < 60 else 10)):
                diary.add(statuses(start - 6 * 3600, start + 3601, source=source))
                diary.add(utterance(source, at=start + n, seconds=8, seq=1) for n in range(count))
    steady, withdrawn = summarise_rooms(
        "n", read_days(tmp_path), Period.of_weeks(12, dt.date(2026, 11, 25))
    )
    assert steady.talk_judged and not steady.spells
    assert [(s.concern, s.began) for s in withdrawn.flags] == [("isolation", dt.date(2026, 10, 31))]


def test_erasing_leaves_no_trace_and_a_running_diary_does_not_bring_it_back(tmp_path):
    with closing(Diary(tmp_path, ROME)) as diary:
        diary.add([utterance("departed", at=NOON, seq=1), utterance("stays", at=NOON, seq=2)])
        diary.add(statuses(NOON, NOON + 61, source="departed"))  # which are not written at once
        diary.forget("departed")
        diary.add([utterance("stays", at=NOON, seq=3)])
    assert [(day.source, day.utterances) for day in read_days(tmp_path)] == [("stays", 2)]
    assert not any(b"departed" in path.read_bytes() for path in tmp_path.iterdir())
    assert diary_path(tmp_path).stat().st_mode & 0o077 == 0


def test_a_full_disk_loses_nothing(tmp_path, caplog, monkeypatch):
    def connect_without_room(data_dir, connect=store.connect):
        database = connect(data_dir)
        database.execute("PRAGMA max_page_count = 1")
        return database

    with closing(Diary(tmp_path, ROME)) as diary, monkeypatch.context() as full:
        full.setattr(store, "connect", connect_without_room)
        diary.add(utterance(f"room-{n}", at=NOON, seq=n) for n in range(1, 101))
        assert diary.last_seq == 0 and "full" in caplog.text
    assert len(read_days(tmp_path)) == 100


def test_a_damaged_file_is_named_to_a_reader_and_set_aside_by_the_node(tmp_path):
    diary_path(tmp_path).write_bytes(b"no database" * 1000)
    with pytest.raises(StreamerError, match=r"diary\.db"):
        read_days(tmp_path)
    assert len(write(tmp_path, [utterance("room", at=NOON, seq=1)])) == 1
    (aside,) = tmp_path.glob("diary.damaged-*")
    assert aside.read_bytes().startswith(b"no database")


@pytest.mark.parametrize("page", [2, 3, 20], ids=["index", "place in the log", "old days"])
def test_a_damaged_page_costs_its_own_days_and_counts_none_twice(tmp_path, page):
    store_months(tmp_path, {"room": Story()}, last_seq=7)
    before = read_days(tmp_path)
    with diary_path(tmp_path).open("r+b") as file:
        file.seek(page * 4096)
        file.write(b"\xff" * 4096)
    with closing(Diary(tmp_path, ROME)) as diary:
        assert diary.last_seq >= 7
    after = read_days(tmp_path)
    assert len(after) >= len(before) - 8 and all(day in before for day in after)
    assert len(list(tmp_path.glob("diary.damaged-*"))) == 1


@pytest.mark.parametrize(
    "damage",
    [
        "x'7bff'",
        "NULL",
        "CAST(x'7bff' AS TEXT)",
        *(
            f"json_set(CAST(body AS TEXT), '$.{field}', {value})"
            for field, value in (("utterances", 0), ("log_f0_sum", 9000), ("speech_s[3]", -900))
        ),
    ],
)
def test_a_damaged_row_costs_that_day_alone(tmp_path, damage):
    write(tmp_path, [utterance("room", at=NOON - day * 86400, seq=1) for day in range(3)])
    with closing(sqlite3.connect(diary_path(tmp_path))) as database, database:
        database.execute(f"UPDATE days SET body = {damage} WHERE date = '2026-06-01'")
    assert len(read_days(tmp_path)) == 2
    assert days_as_json(tmp_path, None, None) == msgspec.json.encode(read_days(tmp_path))
    assert len(write(tmp_path, [utterance("room", at=NOON, seq=2)])) == 3


def test_a_newer_format_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(diary_path(tmp_path))) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(StreamerError, match="format 99"):
        read_days(tmp_path)
    with pytest.raises(StreamerError, match="format 99"):  # rather than count from the start again
        Diary(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["diary.db"]
