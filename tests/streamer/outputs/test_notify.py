"""Tiers of people, told through the real Apprise."""

import email
import email.policy
import time
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from streamer.doctor.outputs import check_outputs
from streamer.errors import StreamerError
from streamer.events import new_alert
from streamer.outputs import deadline
from streamer.outputs.notify import case, tier
from streamer.outputs.notify.escalation import Escalation
from streamer.settings import Settings
from streamer.settings.output_tables import NotifySettings
from streamer.settings.source import SourceSettings
from streamer.settings.web import WebSettings
from tests.streamer.outputs.servers import DRIP, ntfy
from tests.streamer.rig import Station, eventually, expect


def titles(server, count, topic="nurse"):
    return [body["title"] for body in server.wait_for(count, topic=topic)]


def hours_from_now(start, end):
    now = datetime.now(UTC)
    return f"{now + timedelta(hours=start):%H:%M}-{now + timedelta(hours=end):%H:%M}"


def test_a_message_names_the_room_says_what_was_heard_and_links_to_it(phone, folder):
    room = SourceSettings(name="a&b #1", display_name="Mrs Rossi's <room> :smile:")
    web = WebSettings(public_url="https://desk.example")
    with Station(folder, sources=[room], notify=[ntfy(phone)], web=web, timezone="UTC") as node:
        node.monitor.call(room.name, "scream", 1.0)
        (told,) = phone.wait_for()
        (alert,) = node.monitor.acknowledge(room.name, "Ann", "false-alarm", "a private note")
        _, answered = phone.wait_for(2)
    assert told["title"] == "Scream: Mrs Rossi's <room> :smile:"
    assert told["message"].splitlines() == [
        f"{alert.raised_at:%H:%M}, ward: A scream was heard in Mrs Rossi's <room> :smile:.",
        "Go and see.",
        "https://desk.example/room?node=ward&source=a%26b%20%231",
    ]
    assert answered["title"].startswith("Answered. Scream")
    assert (
        f"Ann answered at {alert.answered_at:%H:%M}, and found: false alarm" in answered["message"]
    )
    assert "private" not in answered["message"]


def test_each_tier_is_told_in_its_turn_and_only_those_told_hear_the_answer(phone, folder):
    tiers = [ntfy(phone), ntfy(phone, "senior", after_s=0.4), ntfy(phone, "manager", after_s=3600)]
    with Station(folder, notify=tiers) as node, node.follow() as events:
        began = time.monotonic()
        node.say(alarming=True)
        titles(phone, 1, "senior")
        assert time.monotonic() - began >= 0.39
        assert expect(events, cause="escalated").reason == "fear"
        node.monitor.acknowledge("a", "Ann")
        story = ["Sounds frightened: a", "Answered. Sounds frightened: a"]
        assert titles(phone, 2) == titles(phone, 2, "senior") == story
        eventually(lambda: not node.journal.recall_all("case ", dict))
    assert phone.bodies(topic="manager") == []


def test_the_wait_runs_on_through_a_restart_and_nobody_is_told_twice(phone, folder, monkeypatch):
    tiers = [ntfy(phone), ntfy(phone, "senior", after_s=600)]
    with Station(folder, notify=tiers) as node:
        node.say(alarming=True)
        eventually(lambda: any(c["told"] for c in node.journal.recall_all("case ", dict)))
    assert phone.bodies(topic="senior") == []
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 601)
    with Station(folder, notify=[ntfy(phone, "newcomer"), *tiers]) as node:
        assert "Unanswered for 10 min" in phone.wait_for(topic="senior")[0]["message"]
        titles(phone, 1, "newcomer")
        node.monitor.acknowledge("a", "Ann")
        assert titles(phone, 2) == ["Sounds frightened: a", "Answered. Sounds frightened: a"]


def test_a_jump_of_the_clock_escalates_nothing(phone, folder, monkeypatch):
    with Station(folder, notify=[ntfy(phone), ntfy(phone, "senior", after_s=600)]) as node:
        node.say(alarming=True)
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + 86400)
        node.say(alarming=True)
        assert sorted(c["due"] for c in node.journal.recall_all("case ", dict)) == [False, True]


def test_a_call_that_came_and_went_during_an_outage_is_still_told(phone, folder):
    phone.answer_all(503)
    with Station(folder, notify=[ntfy(phone)]) as node:
        node.monitor.call("a", "scream", 1.0)
        node.monitor.acknowledge("a", "Ann")
    phone.answer_all(200)
    with Station(folder, notify=[ntfy(phone)]):
        (message,) = phone.wait_for()
    assert "Ann answered" in message["message"] and "A scream was heard" in message["message"]


def test_tiers_are_limited_to_calls_faults_and_hours(phone, folder):
    tiers = [
        ntfy(phone, only="calls"),
        ntfy(phone, "caretaker", only="faults"),
        ntfy(phone, "on-duty", hours=hours_from_now(-1, 1)),
        ntfy(phone, "asleep", hours=hours_from_now(2, 4)),
    ]
    with Station(folder, notify=tiers, timezone="UTC") as node:
        node.monitor.call("a", "calling", 1.0)
        node.monitor.track_fault("", "node_lost", True, "Its cable is out.")
        assert len(titles(phone, 2, "on-duty")) == 2
        assert "Its cable is out." in phone.wait_for(topic="caretaker")[0]["message"]
        node.monitor.track_fault("", "node_lost", False)
        assert titles(phone, 2, "caretaker")[1] == "Over. Node is not answering: ward"
        assert titles(phone, 1) == ["Calling out: a"]
    assert phone.bodies(topic="asleep") == []


def test_who_comes_on_duty_hears_of_a_waiting_call_and_of_its_answer_off_duty(
    phone, folder, monkeypatch
):
    on_duty = False
    monkeypatch.setattr(tier, "is_within", lambda *_: on_duty)
    with Station(folder, notify=[ntfy(phone)]) as node:
        node.say(alarming=True)
        on_duty = True
        titles(phone, 1)
        on_duty = False
        node.monitor.acknowledge("a", "Ann")
        assert titles(phone, 2)[1].startswith("Answered")


def test_more_evidence_and_a_long_wait_are_told_again(phone, folder, monkeypatch):
    monkeypatch.setattr(case, "MORE_EVERY_S", 0.1)
    with Station(folder, notify=[ntfy(phone), ntfy(phone, "nagged", repeat_s=0.2)]) as node:
        node.say(alarming=True)
        titles(phone, 3, "nagged")
        assert len(titles(phone, 1)) == 1
        node.say(alarming=True)
        assert "heard again" in phone.wait_for(2, topic="nurse")[1]["message"]


def test_calls_come_first_and_like_faults_share_a_message(phone, folder, closed_port):
    rooms = [f"room-{number}" for number in range(5)]
    off_duty = NotifySettings(url=f"ntfy://127.0.0.1:{closed_port}/nobody", after_s=3600)
    with Station(folder, rooms, notify=[off_duty]) as node:
        for room in rooms:
            node.monitor.track_fault(room, "analysis_failed", True)
        node.monitor.call("room-4", "scream", 1.0)
    with Station(folder, rooms, notify=[ntfy(phone)]) as node:
        call, faults = titles(phone, 2)
        assert len(node.journal.recall_all("case ", dict)) == 6  # none of the tier that is gone
    assert call == "Scream: room-4" and faults.endswith("and 4 more")


@pytest.mark.parametrize(
    ("answer", "cause"), [(401, "status 401"), (302, "status 302"), (DRIP, "did not answer")]
)
def test_a_failing_tier_is_told_to_the_others_without_its_secret(
    phone, server, folder, impatient, monkeypatch, caplog, answer, cause
):
    monkeypatch.setattr(deadline, "DEADLINE_S", 0.25)
    caplog.set_level("DEBUG", "streamer")
    server.answer_all(answer)
    broken = NotifySettings(url=f"json://me:hunter2@{server.host}/hunter2", name="pager")
    with Station(folder, notify=[broken, ntfy(phone, only="faults")]) as node:
        node.say(alarming=True)
        (fault,) = phone.wait_for()
        assert "notify 1 (pager)" in fault["message"] and cause in fault["message"]
        server.answer_all(200)
        server.wait_for(title="Sounds frightened: a")
        assert titles(phone, 2)[1].startswith("Over")
        notes = repr(node.journal.recall_all("", dict))
    assert "hunter2" not in caplog.text + fault["message"] + notes


def test_mail_arrives_with_names_as_text(folder, closed_port):
    from aiosmtpd.controller import Controller

    class Inbox(list):
        async def handle_DATA(self, _server, _session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    inbox = Inbox()
    post_office = Controller(inbox, "127.0.0.1", closed_port)
    post_office.start()
    query = "from=ward@home.example&to=nurse@home.example&smtp=127.0.0.1&mode=insecure&format=html"
    mail = NotifySettings(url=f"mailto://127.0.0.1:{closed_port}?{query}")
    try:
        with Station(folder, ["<b>Zo\u00eb"], notify=[mail]) as node:
            node.monitor.call("<b>Zo\u00eb", "scream", 1.0)
            (letter,) = eventually(lambda: inbox)
    finally:
        post_office.stop()
    assert letter["Subject"] == "Scream: <b>Zo\u00eb"
    html = letter.get_body(["html"]).get_content()
    assert "&lt;b&gt;Zo" in html and "<b>" not in html


@pytest.mark.parametrize(
    "url", ["hunter2", "pigeon://hunter2", "tgram://hunter2", "json://a/hunter2 json://b"]
)
def test_a_url_that_apprise_cannot_use_is_refused_unshown(folder, caplog, url):
    notify = [NotifySettings(url=url)]
    with pytest.raises(StreamerError, match="notify 1: `url`") as refusal:
        Station(folder, notify=notify)
    (finding,) = check_outputs(Settings(notify=notify))
    assert finding.result == "FAILED"
    assert "hunter2" not in f"{refusal.value}{finding}{caplog.text}"


def test_an_open_call_goes_before_the_news_of_answered_ones():
    settings = Settings(notify=[NotifySettings(url="ntfy://127.0.0.1/nurse")])
    (nurse,) = Escalation(settings, Mock(recall_all=lambda *_: [])).tiers
    answered, waiting = (new_alert("ward", "scream", room) for room in "ab")
    for alert in (answered, replace(answered, state="acknowledged"), waiting):
        nurse.take(alert, alert.source, 0, "")
    assert [each.alert for each in nurse._next_news()] == [waiting]


@pytest.mark.parametrize(
    ("tiers", "listening", "gap"),
    [
        ([{"hours": "07:00-19:00"}, {"hours": "20:00-07:00"}], None, "19:00-20:00"),
        ([{"hours": "07:00-19:00"}, {"only": "faults"}], None, "19:00-07:00"),
        ([{"hours": "21:00-06:00"}], "20:00-07:00", "06:00-07:00, 20:00-21:00"),
        ([{"only": "faults"}], None, "00:00-24:00"),
        ([{"hours": "07:00-20:00"}, {"hours": "20:00-07:00"}], None, None),
        ([{"hours": "20:00-07:00"}], "21:00-06:00", None),
        ([], None, None),
    ],
)
def test_doctor_names_the_hours_in_which_no_tier_hears_of_a_call(tiers, listening, gap):
    notify = [NotifySettings(url="ntfy://127.0.0.1/nurse", **table) for table in tiers]
    settings = Settings(notify=notify, sources=[SourceSettings(name="a", hours=listening)])
    warnings = [f.detail for f in check_outputs(settings) if f.result == "warning"]
    assert [f"during {gap}." in detail for detail in warnings] == [True] * bool(gap)
