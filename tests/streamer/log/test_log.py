import json
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest

from streamer import subscribe
from streamer.errors import StreamerError
from streamer.log import journal as journal_module
from streamer.log.clock import SteadyClock
from streamer.log.journal import Journal
from streamer.log.reader import LogReader
from streamer.log.removal import DAY_S, erase, expire
from streamer.messages.notices import Gap
from streamer.outputs import summaries
from streamer.wellbeing.recorder import Diary
from tests.recordings import ROOT
from tests.streamer.rig import (
    Station,
    eventually,
    expect,
    numbers,
    quaver,
    refusal,
    until,
    utterance,
)


def replay(journal):
    """Each event's `seq`, and each gap's ends and reason."""
    reader, items, cursor = LogReader(journal.data_dir, journal), [], 0
    while cursor < journal.last_seq:
        page = reader.page(cursor)
        items, cursor = items + page.items, page.through
    return [
        (i.first_seq, i.last_seq, i.reason) if isinstance(i, Gap) else json.loads(bytes(i))["seq"]
        for i in items
    ]


def covered(items):
    ranges = ([i] if isinstance(i, int) else range(i[0], i[1] + 1) for i in items)
    return [seq for numbers in ranges for seq in numbers]


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while filler.write(bytes(4096)):
            pass


def test_seq_has_no_gap_across_restarts(folder):
    for _ in range(2):
        with Station(folder) as node:
            node.say(2)
    with Station(folder) as node, node.follow() as events:
        seen = until(events, seq=9)
    assert numbers(seen) == list(range(1, 10))
    assert [getattr(e, "state", None) for e in seen[:5]] == [
        *("listening", None, None, "stopped", "listening")
    ]


def test_what_was_published_survives_kill_9_at_any_moment(folder):
    script = (
        "import sys, pathlib; from tests.streamer.rig import Station\n"
        "node = Station(pathlib.Path(sys.argv[1])); node.start()\n"
        "print(node.endpoint, flush=True)\n"
        "while True: node.say(3)"
    )
    published, chance = {}, random.Random(1)
    for _ in range(4):
        command = [sys.executable, "-c", script, folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as writer:
            with subscribe(writer.stdout.readline(), periodic=False) as events:
                seen = [expect(events, type="utterance") for _ in range(chance.randint(1, 60))]
                writer.kill()
                seen += iter(lambda: events.receive(0.1), None)
            published |= {event.seq: event for event in seen if event.type == "utterance"}
    with Journal(folder) as journal:
        assert replay(journal) == list(range(1, journal.last_seq + 1))
    stored = {event.seq: event for event in LogReader(folder).history("utterance", limit=10**6)}
    assert all(stored[seq] == event for seq, event in published.items())


def test_two_monitors_on_one_log_get_a_clear_error(station):
    result = quaver("listen", "--publish", "tcp://127.0.0.1:*")
    assert "another monitor is already using the log" in refusal(result)


def test_a_full_disk_is_reported_and_events_still_go_out(small_disk):
    with Station(small_disk) as node, node.follow() as events:
        fill(small_disk)
        last = node.say(50)
        seen = until(events, reason="disk_full", state="raised")
        with node.follow() as late:
            assert numbers(until(late, seq=last)) == list(range(1, last + 1))
        assert len(node.client().history("utterance")) == 50
        (small_disk / "filler").unlink()
        seen += until(events, reason="disk_full", state="cleared")
        assert numbers(seen) == list(range(1, len(seen) + 1))
    assert len(LogReader(small_disk).history("utterance")) == 50


def test_the_tail_is_bounded_and_no_seq_is_used_twice(small_disk, monkeypatch):
    monkeypatch.setattr(journal_module, "TAIL_EVENTS", 10)
    with Journal(small_disk) as journal:
        journal.append([utterance(1)])
    fill(small_disk)
    with Journal(small_disk) as journal:
        journal.append(map(utterance, range(2, 31)))
        assert replay(journal) == [1, (2, 20, "lost"), *range(21, 31)]
    with Journal(small_disk) as journal:
        assert journal.last_seq == 30
        (small_disk / "filler").unlink()
        journal.append([utterance(31)])
        journal.save()
        assert (replay(journal), journal.fault) == ([1, (2, 30, "lost"), 31], None)


def test_open_alerts_and_pauses_survive_restarts_on_a_full_disk(small_disk):
    def restarted():
        with Station(small_disk, rooms=("a", "b")) as node:
            fears = [alert.source for alert in node.monitor.state.alerts if alert.reason == "fear"]
            return fears, node.rooms["b"].paused

    with Station(small_disk, rooms=("a", "b")) as node:
        node.say(source="b", alarming=True)
    fill(small_disk)
    with Station(small_disk, rooms=("a", "b")) as node:
        node.say(alarming=True)
        node.monitor.acknowledge("b", "nurse")
        node.monitor.pause("b", None)
        assert node.journal.fault
    assert restarted() == (["a"], True)
    (small_disk / "filler").unlink()
    with Station(small_disk, rooms=("a", "b")) as node:
        node.monitor.resume("b")
    assert restarted() == (["a"], False)


@pytest.mark.parametrize("damage", [lambda data: b"junk" + data[4:], lambda data: data[:5000]])
def test_a_damaged_log_is_put_aside_and_numbering_goes_on(folder, damage):
    with Station(folder) as node:
        node.say(100)
    log = folder / "events.db"
    log.write_bytes(damaged := damage(log.read_bytes()))
    with Station(folder) as node, node.follow() as events:
        seen = until(events, reason="log_damaged")
    assert seen[0] == Gap("ward", 1, 102, "lost") and numbers(seen) == [103, 104]
    assert [path.read_bytes() for path in folder.glob("events.damaged-*.db")] == [damaged]


def test_damage_anywhere_loses_only_what_it_hits(tmp_path):
    with Journal(tmp_path / "whole") as journal:
        journal.append(map(utterance, range(1, 301)))
    data, chance = (tmp_path / "whole" / "events.db").read_bytes(), random.Random(7)
    salvaged = []
    for trial in range(40):
        (copy := tmp_path / str(trial)).mkdir()
        start, size = chance.randrange(len(data)), chance.choice([1, 50, 5000])
        (copy / "events.db").write_bytes(
            data[:start] + chance.randbytes(size) + data[start + size :]
        )
        (copy / "events.lock").write_bytes((tmp_path / "whole" / "events.lock").read_bytes())
        with Journal(copy) as journal:
            journal.append([utterance(301)])
            items = replay(journal)
        assert covered(items) == list(range(1, 302))
        salvaged.append(sum(isinstance(item, int) for item in items))
    assert sorted(salvaged)[10] > 250 and min(salvaged) < 301


def test_a_newer_format_is_refused_and_left_alone(folder):
    Journal(folder).close()
    with closing(sqlite3.connect(folder / "events.db")) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(StreamerError, match="has format 2"):
        Journal(folder)
    assert not list(folder.glob("*damaged*"))


def test_replay_tells_expired_from_erased_from_lost(folder):
    old = time.time() - 10 * DAY_S
    with Journal(folder) as journal:
        journal.append([utterance(1, at=old), utterance(2, at=old), utterance(3)])
        journal.append([utterance(4, "b"), utterance(5, "b"), utterance(8), utterance(9, "b")])
        expire(folder, 9, at_most=9)
        assert erase(folder, "b") == 3
        assert replay(journal) == [
            *((1, 2, "expired"), 3, (4, 5, "erased"), (6, 7, "lost"), 8, (9, 9, "erased"))
        ]


@pytest.mark.parametrize(
    ("ages", "kept"),
    [([1, 20000, 1], [1, 2, 3]), ([-400, 10, 1], [3]), ([-400, -400], [1, 2]), ([10, 10], [])],
    ids=["booted in 1970", "once in the future", "now in the past", "all old"],
)
def test_retention_survives_a_wrong_clock(folder, ages, kept):
    with Journal(folder) as journal:
        journal.append(utterance(n, at=time.time() - age * DAY_S) for n, age in enumerate(ages, 1))
        expire(folder, 9, at_most=9)
        assert [item for item in replay(journal) if isinstance(item, int)] == kept
    (folder / "events.lock").unlink()
    with Journal(folder) as journal:
        assert journal.last_seq == len(ages)


def test_a_clock_a_year_ahead_deletes_nothing(folder, monkeypatch):
    with Journal(folder) as journal:
        journal.append(map(utterance, (1, 2, 3)))
    next_year = time.time() + 365 * DAY_S
    monkeypatch.setattr(time, "time", lambda: next_year)
    for _ in range(2):
        with Journal(folder) as journal:
            journal.append([utterance(journal.last_seq + 1)])
            expire(folder, 9, at_most=journal.last_seq)
            assert replay(journal) == list(range(1, journal.last_seq + 1))


def test_time_that_the_node_was_off_counts_once_the_clock_has_held_and_a_jump_never_does():
    clock, wall_time = SteadyClock(0), 30 * DAY_S
    for day in range(1, 15):
        wall_time += DAY_S
        clock = clock.advanced(DAY_S, wall_time + 365 * DAY_S * (day in (1, 7, 14)))
        assert clock.time == (day * DAY_S if day < 7 else wall_time)


def test_nothing_is_deleted_unless_retention_is_set_and_summaries_outlive_it(folder):
    with Journal(folder) as journal:
        journal.append(utterance(n, at=time.time() - 400 * DAY_S) for n in range(1, 1201))
    with Station(folder) as node:
        eventually(lambda: node.client().days())
    assert len(LogReader(folder).history("utterance", limit=5000)) == 1200
    with Station(folder, retention_days=90) as node:
        eventually(lambda: not node.client().history("utterance"))
        assert node.client().days("a")[0].utterances == 1200


def test_summaries_that_cannot_be_opened_at_first_count_each_event_once(folder, monkeypatch):
    with Station(folder) as node:
        node.say(5)
        node.close(patience_s=60)
    failures = [StreamerError("locked")]

    def open_diary(*arguments):
        if failures:
            raise failures.pop()
        return Diary(*arguments)

    monkeypatch.setattr(summaries, "Diary", open_diary)
    monkeypatch.setattr(summaries, "ROUND_S", 0.05)
    with Station(folder) as node:
        node.say(2)
        eventually(lambda: sum(day.utterances for day in node.client().days()) == 7)


def test_only_the_owner_can_read_the_data(folder):
    assert quaver("keys", "new", umask=0).returncode == 0
    with Station(folder, keys=True) as node:
        node.say()
        modes = {}
        for path in (folder, *folder.rglob("*")):
            with suppress(FileNotFoundError):  # SQLite's journals come and go
                modes[path.name] = path.stat().st_mode & 0o077
    assert {"events.db", "events.db-wal", "own.json"} <= set(modes) and not any(modes.values())
