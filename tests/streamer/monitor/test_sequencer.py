"""The life of alerts and pauses, with clocks that the test turns."""

import time

import pytest
from msgspec.structs import replace

from streamer.errors import StreamerError
from streamer.events import NODE_ITSELF
from streamer.log.journal import Journal
from streamer.messages.reasons import CALLS, REASONS
from streamer.monitor.sequencer import Sequencer
from streamer.monitor.source_state import Lesson
from streamer.settings import Settings
from streamer.settings.source import SourceSettings
from tests.streamer.rig import utterance

HOUR_S, DAY_S = 3600, 86400
EIGHT_AM = 1.8e9  # UTC


class Ward:
    def __init__(self, folder, monkeypatch):
        self.elapsed_s = self.clock_error_s = 0
        self.folder, self.journal = folder, None
        monkeypatch.setattr(time, "monotonic", lambda: 1000 + self.elapsed_s)
        monkeypatch.setattr(time, "time", lambda: EIGHT_AM + self.elapsed_s + self.clock_error_s)
        self.restart()

    def restart(self, names="ab", **source):
        """As after a power cut, unless the test has stopped the sequencer."""
        if self.journal:
            self.journal.close()
        sources = [SourceSettings(name=name, **source) for name in names]
        self.journal = Journal(self.folder)
        settings = Settings(node="ward", sources=sources, timezone="UTC")
        self.sequencer = Sequencer(settings, self.journal, None)
        self.answers, self.room = self.sequencer.answers, self.sequencer.rooms[names[0]]

    def wait(self, seconds=0, type="alert", step_s=1):
        """The events of one type that go out meanwhile."""
        for _ in range(seconds // step_s):
            self.elapsed_s += step_s
            self.sequencer.tick()
        events = self.sequencer.take_events()
        self.journal.append(events)
        return [event for event in events if event.type == type]

    def cry(self, source="a", reason="fear", at_s=7.5):
        self.sequencer.add_utterance(utterance(source=source))
        self.sequencer.call(source, reason, at_s)
        (alert,) = self.wait()
        return alert

    def input(self, works):
        self.room.receiving, self.room.deaf = works, not works
        self.sequencer.change_state("a", "listening" if works else "input_lost")

    def report(self, state):
        """Play the listener, and return the statuses since the last look."""
        self.sequencer.change_state("a", state)
        return self.wait(type="status")

    def status(self):
        return self.sequencer.snapshot().sources[0]


@pytest.fixture
def ward(folder, monkeypatch):
    ward = Ward(folder, monkeypatch)
    yield ward
    ward.journal.close()


def states(alerts):
    return [(alert.reason, alert.state) for alert in alerts]


@pytest.mark.parametrize(
    ("origin", "after_s", "linked"), [("room", 5, 1), ("room", 600, None), ("loudspeaker", 5, None)]
)
def test_a_call_links_only_what_a_person_has_just_said(ward, origin, after_s, linked):
    ward.sequencer.add_utterance(said := replace(utterance(), origin=origin))
    ward.sequencer.call("a", "fear", said.end_s + after_s)
    assert [alert.utterance_seq for alert in ward.wait()] == [linked]


@pytest.mark.parametrize("reason", CALLS)
def test_a_call_reminds_until_acknowledged_and_more_evidence_joins_it(ward, reason):
    first, joined = ward.cry("a", reason), ward.cry("a", reason, at_s=9)
    assert first.id == joined.id != ward.cry("b", reason).id
    assert [(a.category, a.cause, a.repeat, a.at_s) for a in (first, joined)] == [
        *(("call", "new", 0, 7.5), ("call", "more", 1, 9))
    ]
    assert joined.utterance_seq == (3 if reason == "fear" else None)
    ward.answers.acknowledge("b", "nurse")
    ward.wait()
    assert [(alert.id, alert.cause) for alert in ward.wait(180)] == [(first.id, "reminder")] * 3
    ward.sequencer.alerts.escalate(first.id)
    assert [alert.cause for alert in ward.wait()] == ["escalated"]
    ward.answers.acknowledge(first.id, "nurse")
    ward.sequencer.alerts.escalate(first.id)
    assert [(alert.state, alert.cause) for alert in ward.wait(600)] == [("acknowledged", None)]
    assert ward.cry("a", reason).id != first.id


def test_a_summary_names_the_room_as_staff_know_it(ward):
    ward.restart("a", display_name="Room {12}")
    assert ward.cry().summary == "Someone in Room {12} sounds frightened."
    assert all("{place}" in reason.summary for reason in REASONS.values())


def test_every_acknowledged_fault_ends_with_cleared(ward):
    for reason in sorted(REASONS.keys() - CALLS):
        ward.sequencer.alerts.track(NODE_ITSELF, reason, True)
        ward.answers.acknowledge(NODE_ITSELF, "nurse")
        ward.sequencer.alerts.track(NODE_ITSELF, reason, False)
        assert [alert.state for alert in ward.wait()] == ["raised", "acknowledged", "cleared"]


def test_an_acknowledged_fault_reminds_every_few_hours_even_across_a_restart(ward):
    ward.input(works=False)
    assert states(ward.wait(6)) == [("input_lost", "raised")]
    ward.answers.acknowledge("a", "nurse")
    assert states(ward.wait(3 * HOUR_S, step_s=60)) == [("input_lost", "acknowledged")]
    ward.sequencer.stop()
    ward.wait()
    ward.restart()
    ward.input(works=False)
    assert ward.wait(HOUR_S - 60, step_s=60) == []
    reminders = ward.wait(5 * HOUR_S, step_s=60)
    assert [(alert.state, alert.cause) for alert in reminders] == [("raised", "reminder")] * 2
    ward.input(works=True)
    assert states(ward.wait(DAY_S, step_s=600)) == [("input_lost", "cleared")]


def test_each_failing_part_has_its_own_alert_and_only_a_change_is_published(ward):
    for part, holds in [("webhook", True), ("webhook", True), ("mqtt", True), ("webhook", False)]:
        ward.sequencer.alerts.track(NODE_ITSELF, "output_failing", holds, part=part)
    assert [(alert.part, alert.state) for alert in ward.wait()] == [
        *(("webhook", "raised"), ("mqtt", "raised"), ("webhook", "cleared"))
    ]


@pytest.mark.parametrize("committed", [True, False])
def test_the_slower_of_two_learns_who_answered(ward, committed):
    alert = ward.cry()
    ward.answers.acknowledge(alert.id, "Ana")
    events = ward.wait() if committed else []
    assert [answer.by for answer in ward.answers.acknowledge(alert.id, "Bo")] == ["Ana"]
    assert len(events + ward.wait()) == 1


def test_an_outcome_is_added_long_after_and_leaves_a_newer_call_open(ward):
    old = ward.cry()
    (answer,) = ward.answers.acknowledge("a", "Ana", note="asleep")
    ward.wait(DAY_S, step_s=HOUR_S)
    ward.restart()
    new = ward.cry()
    ward.answers.record_outcome(old.id, "Bo", "false-alarm")
    (found,) = ward.wait()
    assert (found.id, found.state, found.answered_at) == (old.id, "acknowledged", answer.time)
    assert (found.by, found.noted_by) == ("Ana", "Bo")
    assert (found.outcome, found.note) == ("false-alarm", "asleep")
    assert ward.sequencer.snapshot().alerts == [new]
    ward.answers.acknowledge("a", "Ana")
    assert ward.answers.record_outcome(old.id, "Bo", note="").note is None
    ward.wait()
    assert [alert.id for alert in ward.answers.acknowledge("a", "Bo", "needed-help")] == [new.id]


def test_an_outcome_for_a_room_is_not_pinned_on_its_faults(ward):
    ward.cry()
    ward.input(works=False)
    ward.wait(6)
    answered = ward.answers.acknowledge("a", "Ana", "false-alarm")
    assert {alert.reason: alert.outcome for alert in answered} == {
        "fear": "false-alarm",
        "input_lost": None,
    }


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("nothing", "Ana"), "neither an alert nor a source"),
        (("b", "Ana", "false-alarm"), "has had no call"),
        (("a", "Ana", "fine"), "not an outcome"),
        (("a", "Ana", None, "x" * 501), "at most 500"),
    ],
)
def test_a_wrong_answer_is_refused_and_changes_nothing(ward, arguments, words):
    ward.cry()
    with pytest.raises(StreamerError, match=words):
        ward.answers.acknowledge(*arguments)
    assert ward.wait() == []


def test_the_television_teaches_the_room_once_and_only_of_sound_that_it_still_has(ward, caplog):
    alert = ward.cry()
    for _ in range(2):
        ward.answers.acknowledge(alert.id, "Ana", "television")
    lesson = ward.room.lessons.get_nowait()
    assert lesson == Lesson(at_s=7.5) and ward.room.lessons.empty()
    lesson.learnt.set_result(False)
    assert "too little" in caplog.text
    ward.wait()
    before_restart = ward.cry()
    ward.restart()
    ward.answers.acknowledge(before_restart.id, "Ana", "television")
    assert ward.room.lessons.empty()


def test_a_room_that_is_not_listening_cannot_be_taught(ward):
    ward.report("paused")
    with pytest.raises(StreamerError, match="not listening"):
        ward.sequencer.begin_lesson("a")


@pytest.mark.parametrize(
    ("learnt", "is_known", "why"),
    [(False, False, "too little speech"), (False, True, "already knows"), (None, False, "busy")],
)
def test_a_lesson_that_failed_is_an_error_and_is_not_recorded(ward, learnt, is_known, why):
    ward.report("listening")
    lesson, ward.room.loudspeaker_on = ward.sequencer.begin_lesson("a"), is_known
    if learnt is not None:
        lesson.learnt.set_result(learnt)
    with pytest.raises(StreamerError, match=why):
        ward.sequencer.end_lesson("a", lesson, "Ana")
    assert lesson.learnt.cancelled() == (learnt is None)
    assert not any(status.action for status in ward.wait(type="status"))


def test_a_sensitivity_stays_until_a_person_or_the_settings_change_it(ward):
    for _ in range(20):
        ward.answers.acknowledge(ward.cry().id, "Ana", "false-alarm")
        ward.wait(60)
    assert ward.status().sensitivity == "normal"
    with pytest.raises(StreamerError, match="not a sensitivity"):
        ward.sequencer.set_sensitivity("a", "off", "Ana")
    ward.sequencer.set_sensitivity("a", "low", "Ana")
    ward.restart()
    assert ward.room.sensitivity == "low"
    for level in ("high", "normal"):
        ward.restart(sensitivity=level)
        assert ward.room.sensitivity == level


def test_every_source_is_known_from_the_start_and_a_dead_one_stays_a_fault(ward):
    ward.input(works=False)
    ward.sequencer.pause("b", None, "Ana")
    ward.wait(6)
    ward.restart("abc")
    state = ward.sequencer.snapshot()
    assert [status.state for status in state.sources] == ["input_lost", "paused", "stopped"]
    assert states(state.alerts) == [("input_lost", "raised")]


def test_the_first_status_after_a_power_cut_says_since_when_nobody_listened(ward):
    assert ward.report("listening")[0].unwatched_since is None
    ward.wait(600)
    ward.elapsed_s += HOUR_S
    ward.restart()
    (first,), (second,) = ward.report("listening"), ward.report("silent")
    assert HOUR_S <= (first.time - first.unwatched_since).total_seconds() <= HOUR_S + 60
    assert second.unwatched_since is None


@pytest.mark.parametrize("in_order", [False, True])
def test_a_crash_is_told_as_lost_sound_in_each_room_that_was_to_be_heard(ward, in_order):
    ward.sequencer.pause("b", None, "Ana")
    ward.input(works=True)
    if in_order:
        ward.sequencer.stop()
    ward.wait()
    ward.restart()
    ward.input(works=True)
    ward.sequencer.change_state("b", "paused")
    told = [(a.source, a.reason, a.state) for a in ward.wait(120) if a.cause != "reminder"]
    crash = [("a", "sound_lost", "raised"), ("a", "sound_lost", "cleared")]
    assert told == ([] if in_order else crash)


def test_an_alert_is_neither_lost_nor_stuck_when_the_input_dies_or_the_node_restarts(ward):
    fear = ward.cry()
    ward.input(works=False)
    ward.wait(6)
    ward.restart()
    assert sorted(states(ward.wait(3))) == [("fear", "raised"), ("input_lost", "raised")]
    ward.restart(names="b")
    assert states(ward.wait()) == [("input_lost", "cleared")]
    assert ward.answers.acknowledge(fear.id, "nurse")[0].raised_at == fear.raised_at
    ward.wait()
    ward.restart()
    assert ward.wait(600) == []


@pytest.mark.parametrize("jump_s", [DAY_S, -DAY_S])
def test_a_jump_of_the_clock_changes_no_order_repeat_or_pause(ward, jump_s):
    first = ward.cry()
    ward.sequencer.pause("a", 100)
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
    ward.sequencer.pause("a", None)
    ward.restart()
    ward.wait(4000)
    assert ward.room.paused and not ward.sequencer.rooms["b"].paused
    ward.sequencer.resume("a")
    ward.restart()
    assert not ward.room.paused


def test_each_pause_and_resume_says_who_and_one_that_ran_out_says_nobody(ward):
    ward.report("listening")
    ward.sequencer.pause("a", 100, "Ana")
    seen = ward.report("paused")
    ward.wait(50)
    ward.sequencer.pause("a", 200, "Bo")
    seen += ward.wait(type="status")
    assert seen[0].paused_since == seen[1].paused_since == seen[0].time
    ward.sequencer.resume("a", "Cy")
    seen += ward.report("listening")
    ward.sequencer.pause("a", 10, "Ana")
    seen += ward.report("paused") + ward.wait(11, "status") + ward.report("listening")
    assert [(status.action, status.by) for status in seen] == [
        *(("pause", "Ana"), ("pause", "Bo"), ("resume", "Cy"), ("pause", "Ana"), (None, None))
    ]


def test_a_long_pause_reminds_until_it_ends_and_a_restart_does_not_reset_it(ward):
    ward.sequencer.pause("a", None, "Ana")
    assert ward.wait(3 * HOUR_S, step_s=60) == []
    ward.restart()
    (alert,) = ward.wait(HOUR_S, step_s=60)
    assert (alert.reason, alert.detail, ward.status().by) == ("long_pause", "Ana paused it.", "Ana")
    ward.answers.acknowledge("a", "Bo")
    assert [alert.cause for alert in ward.wait(DAY_S, step_s=600)] == [None, "reminder", "reminder"]
    ward.sequencer.resume("a", "Bo")
    assert states(ward.wait()) == [("long_pause", "cleared")]


def test_a_stopped_room_cannot_be_paused(ward):
    ward.report("stopped")
    with pytest.raises(StreamerError, match="has stopped"):
        ward.sequencer.pause("a", 100, "Ana")
    ward.restart()
    assert not ward.room.paused


def test_a_room_is_heard_only_within_its_hours_and_that_is_no_long_pause(ward):
    ward.restart(hours="20:00-07:00")
    assert ward.room.paused and ward.status().off_hours
    with pytest.raises(StreamerError, match="outside its listening hours, 20:00-07:00"):
        ward.sequencer.resume("a", "Ana")
    heard = []
    for hour in range(9, 33):
        assert ward.wait(HOUR_S, step_s=HOUR_S) == []
        heard += [] if ward.room.paused else [hour % 24]
    assert heard == [20, 21, 22, 23, 0, 1, 2, 3, 4, 5, 6]
    ward.sequencer.pause("a", 100, "Ana")
    ward.sequencer.resume("a", "Ana")
    assert ward.room.paused
