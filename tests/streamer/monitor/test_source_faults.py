"""Which faults a source's state amounts to, on a made-up clock."""

from types import SimpleNamespace

import pytest

from streamer.monitor import source_faults, source_state
from streamer.monitor.source_faults import SourceFaults
from streamer.monitor.source_state import SourceState
from streamer.settings.source import SourceSettings


@pytest.fixture
def watch(monkeypatch):
    """Gives a function that sets facts of a room, lets time pass, and returns its open faults."""

    def start(*open_before, **settings):
        now, faults = [1.0], set(open_before)
        for module in (source_faults, source_state):
            monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: now[0]))
        room = SourceState(SourceSettings(name="a", **settings))
        judge = SourceFaults(room, input_lost_s=5).judge

        def after(seconds, tick_s=1, **facts):
            for name, value in facts.items():
                assert hasattr(room, name)
                setattr(room, name, value)
            for _ in range(seconds // tick_s):
                now[0] += tick_s
                for reason, holds, _ in judge():
                    (faults.add if holds else faults.discard)(reason)
            return faults

        return after

    return start


FAULTS = ("input_lost", "silent", "sound_lost", "analysis_failed")
UP, DOWN = {"receiving": True, "deaf": False}, {"receiving": False, "deaf": True}


def test_an_outage_is_one_fault_and_not_two(watch):
    after = watch()
    assert after(4, **DOWN) == set() and after(1) == {"input_lost"}
    assert after(1, **UP, lost_s=6) == after(100) == set()


def test_an_outage_too_short_for_input_lost_is_still_lost_sound(watch):
    after = watch()
    after(3, **DOWN)
    assert after(1, **UP, lost_s=3) == {"sound_lost"}


def test_an_input_that_keeps_dropping_out_is_lost(watch):
    after = watch()
    after(3, **DOWN)
    after(2, **UP)
    assert after(3, **DOWN) == {"input_lost"}


def test_a_paused_room_is_not_lost(watch):
    assert watch()(60, **DOWN, paused=True) == set()


@pytest.mark.parametrize("missed", ["lost_s", "late_s"])
def test_missed_sound_is_a_fault_until_a_whole_minute_is_heard(watch, missed):
    after = watch()
    assert after(1, **UP, **{missed: 0.6}) == set()
    assert after(30, **{missed: 1.2}) == after(55, **{missed: 1.3}) == {"sound_lost"}
    assert after(10) == set()
    assert after(100, **{missed: 2}) == after(1, **{missed: 2.7}) == set()


def test_a_room_may_tolerate_more(watch):
    assert watch(sound_lost_s=10)(1, **UP, lost_s=9) == set()


@pytest.mark.parametrize(("hurried", "faults"), [(False, {"sound_lost"}), (True, set())])
def test_analysis_that_is_stuck_is_lost_sound_unless_the_sound_waits(watch, hurried, faults):
    assert watch()(7, **UP, beat=1.0, hurried=hurried) == faults


@pytest.mark.parametrize(
    ("settings", "gates", "minutes"),
    [({}, False, 2), ({}, True, 720), ({"silent_alert_minutes": 30}, True, 30)],
)
def test_a_dead_signal_is_a_fault_soon_unless_the_microphone_gates(watch, settings, gates, minutes):
    after = watch(**settings)
    assert after(1, **UP, has_sounded=True, gates=gates, dead_s=60 * minutes - 1) == set()
    assert after(1, dead_s=60 * minutes) == {"silent"} and after(1, dead_s=0) == set()


def test_a_failure_of_analysis_is_told_however_brief_and_lasts_until_an_utterance(watch):
    after = watch()
    assert after(1, **UP, failures=1, analysis_works=True) == {"analysis_failed"}
    assert after(999, failures=2, analysis_works=False) == {"analysis_failed"}
    assert after(1, analysis_works=True) == set()


def test_faults_from_before_a_restart_stand_until_there_is_proof(watch):
    after = watch(*FAULTS)
    assert after(100) == set(FAULTS)
    assert after(1, **UP) == {"silent", "sound_lost", "analysis_failed"}
    assert after(60, has_sounded=True, analysis_works=True) == set()


def test_a_slow_start_is_not_time_in_which_the_room_was_heard(watch):
    assert watch("sound_lost")(90, tick_s=90, **UP) == {"sound_lost"}
