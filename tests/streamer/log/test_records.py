"""What is held on a source: history, `quaver export` and `quaver erase`."""

import json
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest

from streamer.datadir import baseline_path, memory_path, write_private
from streamer.datadir.sqlite import damaged_copies, put_aside
from streamer.events import utc
from streamer.log.journal import Journal
from streamer.log.reader import LogReader
from streamer.log.removal import DAY_S, expire
from tests.streamer.rig import Station, expect, quaver, refusal, store_as_newer_node, utterance

ROOM = "Mrs-Secret"


@pytest.fixture
def lived_in(folder):
    """The room has had talk, an open call, a pause, an event of a newer type, and its files."""
    with Station(folder, rooms=("a", ROOM)) as node:
        node.say(600, ROOM)
        node.say(2)
        node.say(source=ROOM, alarming=True)
        node.monitor.set_sensitivity(ROOM, "low", "Ana")
        node.monitor.pause(ROOM, None, "Ana")
        node.close(patience_s=60)
    store_as_newer_node(folder, {"type": "fall", "source": ROOM})
    for path in (baseline_path(folder, ROOM), memory_path(folder, ROOM)):
        write_private(path, b'{"version": 1}')


def files_that_hold(folder, text):
    # Closing a database's file in this process would drop the node's locks on it.
    found = subprocess.run(["grep", "-rl", text, folder], capture_output=True, text=True)
    return found.stdout.split() + list(folder.rglob(f"*{text}*"))


def notes_that_hold(folder, text):
    """Those in the lock file are compressed."""
    with Journal(folder) as journal:
        return text.encode() in journal._lock_file.notes


@pytest.mark.usefixtures("lived_in")
def test_all_on_a_source_is_exported_and_then_erased_beside_a_running_node(folder):
    exported = [json.loads(line) for line in quaver("export", ROOM).stdout.splitlines()]
    kinds = [record["type"] for record in exported]
    assert kinds.count("utterance") == 601 and kinds[-4:] == ["fall", "day", "baseline", "memory"]
    assert {record["source"] for record in exported} == {ROOM}

    assert f'Did you mean "{ROOM}"' in refusal(quaver("erase", "mrs-secre", "--yes"))
    assert quaver("erase", ROOM, input="n\n").returncode != 0
    assert notes_that_hold(folder, "Secret")
    with Station(folder) as node, node.follow(since=None, periodic=True) as events:
        assert len(node.client().history("utterance", limit=1000)) == 603
        assert expect(events, type="status").erasures == 0
        assert quaver("erase", ROOM, "--yes").returncode == 0
        expect(events, source=ROOM, reason="fear", state="cleared")
        state = node.client().state()
        assert state.alerts == [] and state.erasures == expect(events, type="status").erasures != 0
        assert len(node.client().history("utterance")) == 2
        assert files_that_hold(folder, "Secret") == []
    assert files_that_hold(folder, "Secret") == [] and not notes_that_hold(folder, "Secret")


@pytest.mark.usefixtures("lived_in")
def test_a_room_that_has_left_the_settings_is_erased_while_the_node_is_stopped(folder, tmp_path):
    (config := tmp_path / "quaver.toml").write_text("[[sources]]\nname = 'a'")
    quaver("erase", ROOM, "--yes", "--config", config, check=True)
    assert files_that_hold(folder, "Secret") == [] and not notes_that_hold(folder, "Secret")


@pytest.mark.usefixtures("lived_in")
def test_a_room_that_stays_starts_afresh_but_is_not_listened_to_unasked(folder):
    with Station(folder, rooms=("a", ROOM)) as node:
        quaver("erase", ROOM, "--yes", check=True)
        assert node.client().history("alert") == node.client().state().alerts == []
    with Station(folder, rooms=("a", ROOM)) as node:
        room = node.rooms[ROOM]
        assert (room.sensitivity, room.paused, node.monitor.state.alerts) == ("normal", True, [])


def test_erasing_reaches_events_that_a_full_disk_has_kept_in_memory(folder):
    with Journal(folder) as journal:
        journal.fault = "the disk is full"
        journal.append([utterance(1, ROOM), utterance(2)])
        journal.forget(ROOM)
        assert LogReader(folder, journal).page(0).items[0].reason == "erased"
    assert LogReader(folder).sources() == {"a"} and files_that_hold(folder, "Secret") == []


def test_history_is_bounded_by_time_on_disk_and_in_memory(station):
    for hour in range(6):
        station.journal.fault = "the disk is full" if hour > 2 else None
        station.monitor.submit(utterance(at=3600 * hour))
        station.settle()
    found = station.client().history("utterance", since=utc(3600), before=utc(5 * 3600))
    assert [event.time.hour for event in found] == [4, 3, 2, 1]


def test_an_export_says_when_damage_has_left_it_incomplete(folder):
    with Journal(folder) as journal:
        journal.append(map(utterance, (1, 2, 3)))
    with closing(sqlite3.connect(folder / "events.db")) as connection, connection:
        connection.execute("UPDATE events SET body = x'00' WHERE seq = 2")
    result = quaver("export", "a")
    assert [json.loads(line)["seq"] for line in result.stdout.splitlines()] == [1, 3]
    assert "1 damaged" in refusal(result)


@pytest.mark.usefixtures("lived_in")
def test_erasing_reaches_damaged_copies_and_drafts(folder, tmp_path):
    (config := tmp_path / "quaver.toml").write_text("[[sources]]\nname = 'a'")
    for name in ("events.db", "diary.db"):
        shutil.copy(folder / name, folder / "whole")
        put_aside(folder / name)
        (folder / "whole").rename(folder / name)
    with (  # a power cut, before the draft has its name
        mock.patch.object(Path, "replace"),
        mock.patch.object(Path, "unlink"),
    ):
        write_private(memory_path(folder, ROOM), b"Secret")
    declined = quaver("erase", ROOM, input="n\n")
    assert "events.damaged-" in declined.stderr and len(damaged_copies(folder)) == 2
    quaver("erase", ROOM, "--yes", "--config", config, check=True)
    assert files_that_hold(folder, "Secret") == [] and "a" in LogReader(folder).sources()


def test_retention_reaches_a_damaged_copy_of_the_log_and_none_of_the_summaries(folder):
    Journal(folder).close()
    for name, days in (("events.damaged-1", 91), ("events.damaged-2", 89), ("diary.damaged-1", 91)):
        (folder / name).touch()
        os.utime(folder / name, (written := time.time() - days * DAY_S, written))
    expire(folder, 90, at_most=0)
    assert [path.name for path in damaged_copies(folder)] == ["diary.damaged-1", "events.damaged-2"]
