"""The board with clocks that the test turns, and then alerts through a real node."""

import time

import pytest

from streamer.errors import StreamerError
from streamer.log.journal import Journal
from streamer.monitor.sequencer import Sequencer
from streamer.settings import Settings
from streamer.settings.source import SourceSettings
from tests.streamer.rig import expect, quaver, refusal, utterance

DAY_S = 86400


class Ward:
    def __init__(self, folder, monkeypatch):
        self.elapsed_s = self.clock_error_s = 0
        self.folder, self.journal = folder, None
        monkeypatch.setattr(time, "monotonic", lambda: 1000 + self.elapsed_s)
        monkeypatch.setattr(time, "time", lambda: 1.8e9 + self.elapsed_s + self.clock_error_s)
        self.restart()

    def restart(self, names="ab"):
        """As after a power cut: nothing gets the chance to tidy up."""
        if self.journal:
            self.journal.close()
        sources = [SourceSettings(name=name, silent_alert_minutes=30) for name in names]
        self.journal = Journal(self.folder)
        self.board = Sequencer(Settings(node="ward", sources=sources), self.journal, None)
        self.room = self.board.rooms[names[0]]

    def wait(self, seconds=0):
        """The alerts that go out meanwhile."""
        for _ in range(seconds):
            self.elapsed_s += 1
            self.board.tick()
        events, self.board.new_events = self.board.new_events, []
        self.journal.append(events)
        return [event for event in events if event.type == "alert"]

    def cry(self, source="a"):
        self.board.hear(utterance(source=source), alarming=True)
        (alert,) = self.wait()
        return alert

    def input(self, works):
        self.room.receiving, self.room.deaf = works, not works
        self.board.change("a", "listening" if works else "input_lost")


@pytest.fixture
def ward(folder, monkeypatch):
    ward = Ward(folder, monkeypatch)
    yield ward
    ward.journal.close()


def states(alerts):
    return [(alert.reason, alert.state) for alert in alerts]


def test_fear_repeats_until_acknowledged_and_more_fear_joins_it(ward):
    first, joined, elsewhere = ward.cry(), ward.cry(), ward.cry("b")
    assert first.id == joined.id != elsewhere.id
    assert (first.utterance_seq, joined.utterance_seq, joined.repeat) == (1, 3, 1)
    ward.board.acknowledge("b", "nurse")
    ward.wait()
    assert [(alert.id, alert.state) for alert in ward.wait(180)] == [(first.id, "raised")] * 3
    ward.board.acknowledge(first.id, "nurse")
    assert states(ward.wait(600)) == [("fear", "acknowledged")]
    assert ward.cry().id != first.id


def test_an_unknown_alert_cannot_be_acknowledged(ward):
    with pytest.raises(StreamerError, match="neither an open alert nor a source"):
        ward.board.acknowledge("nothing", "nurse")


def test_a_lost_input_alerts_and_clears_but_a_blip_does_not(ward):
    ward.input(works=False)
    assert ward.wait(3) == []
    ward.input(works=True)
    ward.wait(60)
    ward.input(works=False)
    assert states(ward.wait(6)) == [("input_lost", "raised")]
    ward.board.acknowledge("a", "nurse")
    assert states(ward.wait(600)) == [("input_lost", "acknowledged")]
    ward.input(works=True)
    assert states(ward.wait(600)) == [("input_lost", "cleared")]


def test_an_input_that_keeps_dropping_out_alerts(ward):
    alerts = []
    for works, seconds in [(False, 3), (True, 1)] * 3:
        ward.input(works)
        alerts += ward.wait(seconds)
    assert ("input_lost", "raised") in states(alerts)


def test_silence_alerts_after_the_sources_own_delay_and_only_sound_clears_it(ward):
    ward.room.zeros_s = 29 * 60
    assert ward.wait(1) == []
    ward.room.zeros_s = 30 * 60
    assert states(ward.wait(1)) == [("silent", "raised")]
    ward.restart()
    ward.input(works=True)
    assert states(ward.wait(5)) == [("silent", "raised")]
    ward.room.has_sounded = True
    assert states(ward.wait(1)) == [("silent", "cleared")]


def test_an_alert_is_neither_lost_nor_stuck_when_the_input_dies_or_the_node_restarts(ward):
    fear = ward.cry()
    ward.input(works=False)
    ward.wait(6)
    ward.restart()
    assert sorted(states(ward.wait(3))) == [("fear", "raised"), ("input_lost", "raised")]
    ward.restart(names="b")
    assert states(ward.wait()) == [("input_lost", "cleared")]
    assert ward.board.acknowledge(fear.id, "nurse")[0].raised_at == fear.raised_at
    ward.wait()
    ward.restart()
    assert ward.wait(600) == []


@pytest.mark.parametrize("jump_s", [DAY_S, -DAY_S])
def test_a_jump_of_the_clock_changes_no_order_repeat_or_pause(ward, jump_s):
    first = ward.cry()
    ward.board.pause("a", 100)
    ward.clock_error_s = jump_s
    assert ward.wait(59) == []
    assert [alert.seq for alert in ward.wait(1)] == [first.seq + 1]
    ward.clock_error_s = 2 * jump_s
    ward.restart()
    ward.wait(39)
    assert ward.room.paused
    ward.wait(11)
    assert not ward.room.paused


def test_a_pause_without_end_survives_until_resumed(ward):
    ward.board.pause("a", None)
    ward.restart()
    ward.wait(4000)
    assert ward.room.paused and not ward.board.rooms["b"].paused
    ward.board.resume("a")
    ward.restart()
    assert not ward.room.paused


def test_the_commands_list_and_acknowledge(station):
    with station.follow() as events:
        station.say(alarming=True)
        alert = expect(events, type="alert")
        listing = quaver("acknowledge")
        assert alert.id in listing.stdout and "nothing was acknowledged" in refusal(listing)
        assert quaver("acknowledge", alert.id, "--by", "night shift").returncode == 0
        assert expect(events, id=alert.id, state="acknowledged").by == "night shift"
    assert station.client().state().alerts == []


def test_a_pause_lasts_an_hour_unless_told_otherwise(station):
    assert "name the source: a, b" in refusal(quaver("pause"))
    assert 'no source is named "c"' in refusal(quaver("pause", "c"))
    assert quaver("pause", "a").returncode == 0 and station.rooms["a"].paused
    with station.follow() as events:
        station.monitor.report("a", "paused")
        status = expect(events, state="paused")
    assert (status.paused_until - status.time).total_seconds() == pytest.approx(3600, abs=60)
    assert quaver("resume", "a").returncode == 0 and not station.rooms["a"].paused
