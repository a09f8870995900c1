"""A log that is deleted, cut short or garbled: someone is told, and no alert or pause is lost."""

import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from streamer.log import patrol
from streamer.log.journal import RECENT_EVENTS, Journal
from streamer.log.reader import LogReader
from streamer.log.removal import erase, scrub
from streamer.monitor import loop
from tests.streamer.rig import Station, expect, numbers, until, utterance

PAGE_BYTES = 4096
HARMS = {
    "deleted": lambda folder: (folder / "events.db").unlink(),
    "deleted with its side files": lambda f: [path.unlink() for path in f.glob("events.db*")],
    "emptied": lambda folder: os.truncate(folder / "events.db", 0),
    "cut short": lambda folder: os.truncate(folder / "events.db", 2 * PAGE_BYTES),
    "folder deleted": shutil.rmtree,
}


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr(loop, "STATUS_EVERY_S", 0.05)
    monkeypatch.setattr(patrol, "PAGE_EVERY_S", 0.05)


def leave_a_call_and_a_pause(folder):
    with Station(folder, rooms="ab") as node:
        node.say(40)
        node.say(alarming=True)
        node.monitor.pause("b", None, "Ana")


def calls_and_pauses(node):
    calls = sorted(alert.source for alert in node.monitor.state.alerts if alert.is_call)
    return calls, [name for name, room in node.rooms.items() if room.paused]


@pytest.mark.parametrize("harm", HARMS)
def test_a_cry_after_harm_to_a_running_nodes_log_is_logged_and_the_harm_is_told(folder, harm):
    leave_a_call_and_a_pause(folder)
    with Station(folder, rooms="abc") as node:
        with node.follow() as events:
            expect(events, seq=node.settle())
            HARMS[harm](folder)
            last = node.say(source="c", alarming=True)
            expect(events, reason="log_damaged")
        with node.follow() as late:
            assert expect(late, source="c", reason="fear").seq <= last
    with Station(folder, rooms="abc") as node:
        assert calls_and_pauses(node) == (["a", "c"], ["b"])


@pytest.mark.parametrize("harm", HARMS)
def test_a_reader_that_was_behind_gets_the_recent_events_but_no_erased_one(folder, harm):
    with Journal(folder) as journal:
        journal.append(utterance(seq, "b" if seq == 1100 else "a") for seq in range(1, 1101))
        journal.forget("b")
        erase(folder, "b")
        scrub(folder)
        HARMS[harm](folder)
        reader = LogReader(folder, journal)
        for last in (1100, 1101):  # before the writer has noticed, and after
            found, cursor = [], 1101 - RECENT_EVENTS
            while cursor < last:
                events, cursor = reader.events(cursor)
                found += numbers(events)
            assert found == [seq for seq in range(102, last + 1) if seq != 1100]
            journal.append([utterance(last + 1)])


@pytest.mark.parametrize("harm", list(HARMS)[:-1])
def test_calls_and_pauses_outlive_harm_to_a_stopped_nodes_log(folder, harm):
    leave_a_call_and_a_pause(folder)
    HARMS[harm](folder)
    with Station(folder, rooms="ab") as node, node.follow() as events:
        assert calls_and_pauses(node) == (["a"], ["b"])
        expect(events, reason="log_damaged")


def test_whichever_page_is_garbled_notes_survive_and_any_loss_is_told(tmp_path):
    with Journal(whole := tmp_path / "whole") as journal:
        journal.append(map(utterance, range(1, 21)))
        journal.note("pause b", ["b", None])
    data, chance, losses = (whole / "events.db").read_bytes(), random.Random(5), 0
    for start in range(0, len(data), PAGE_BYTES):
        for offset, size in ((0, PAGE_BYTES), (PAGE_BYTES - 300, 300)):
            copy, at = shutil.copytree(whole, tmp_path / f"{start}-{size}"), start + offset
            (copy / "events.db").write_bytes(data[:at] + chance.randbytes(size) + data[at + size :])
            with Journal(copy) as journal:
                journal.append([utterance(21)])
                reader, found, cursor = LogReader(copy, journal), [], 0
                while cursor < 21:
                    events, cursor = reader.events(cursor)
                    found += numbers(events)
                assert journal.recall("pause b", list) == ["b", None]
                assert journal.take_damage() or found == list(range(1, 22))
                losses += len(found) < 21
    assert losses > 5


def test_a_note_that_is_garbled_without_a_trace_is_restored(folder):
    leave_a_call_and_a_pause(folder)
    with closing(sqlite3.connect(folder / "events.db")) as connection, connection:
        connection.execute("UPDATE notes SET value = x'00' WHERE key LIKE 'alert %'")
        connection.execute("DELETE FROM notes WHERE key LIKE 'pause %'")
    with Station(folder, rooms="ab") as node, node.follow() as events:
        assert calls_and_pauses(node) == (["a"], ["b"])
        expect(events, reason="log_damaged")


def test_a_lock_file_that_a_power_cut_left_behind_does_not_undo_a_resume(folder):
    leave_a_call_and_a_pause(folder)
    stale = (folder / "events.lock").read_bytes()
    with Station(folder, rooms="ab") as node:
        node.monitor.resume("b")
    (folder / "events.lock").write_bytes(stale)
    with Station(folder, rooms="ab") as node:
        assert calls_and_pauses(node) == (["a"], []) and not node.journal.take_damage()


def test_a_log_brought_from_another_folder_keeps_its_own_calls_and_pauses(folder, tmp_path):
    leave_a_call_and_a_pause(tmp_path / "old")
    with Journal(folder) as journal:
        for number in range(1000):
            journal.note("place webhook", number)
    shutil.copy(tmp_path / "old" / "events.db", folder)
    with Station(folder, rooms="ab") as node:
        assert calls_and_pauses(node) == (["a"], ["b"])


def test_damage_that_nobody_asks_for_is_found_and_told_once(folder):
    with Station(folder) as node:
        node.say(5)
        node.close(patience_s=60)
    with Station(folder) as node, node.follow(since=node.first_seq) as events:
        with closing(sqlite3.connect(folder / "events.db")) as connection, connection:
            connection.execute("UPDATE events SET body = x'00' WHERE seq = 3")
        node.monitor.acknowledge(expect(events, reason="log_damaged").id, "Ana")
        assert [event.state for event in until(events, state="cleared")][-2] == "acknowledged"
    with Journal(folder) as journal:
        assert 3 not in numbers(LogReader(folder, journal).events(0)[0])
        assert journal.take_damage() is None


def test_a_garbled_recent_event_is_replayed_from_memory_and_the_damage_is_still_told(folder):
    with Journal(folder) as journal:
        journal.append(map(utterance, range(1, 7)))
        with closing(sqlite3.connect(folder / "events.db")) as connection, connection:
            connection.execute("UPDATE events SET body = x'00' WHERE seq = 2")
            connection.execute("DELETE FROM events WHERE seq = 4")
        reader = LogReader(folder, journal)
        assert [numbers(reader.events(*span)[0]) for span in ((0, 3), (2, 5))] == [
            [1, 2, 3],
            [3, 4, 5],
        ]
        assert journal.take_damage()
