"""States that are slow or hard to cause in a running node."""

from types import SimpleNamespace

import pytest
from markupsafe import escape
from msgspec.structs import replace

from streamer.events import Alert, Status, utc
from streamer.messages.notices import Gap
from streamer.messages.protocol import NodeState
from streamer.messages.reasons import REASONS
from streamer.sources.ring import CAPACITY_S
from streamer.web.rendering import render
from streamer.web.tiles import Tone, survey
from streamer.web.watch import QUIET_S, NodeWatch
from tests.streamer.web.ward import utterance

THEN = 1_000_000  # the node's clock is decades out
STATUS = Status(
    node="n",
    source="room",
    time=utc(THEN),
    state="listening",
    level_db=-35,
    lag_s=0,
    lost_samples=0,
)


def alert(**facts):
    usual = {"source": "room", "seq": 5, "id": "a", "reason": "fear", "state": "raised"}
    return Alert(node="n", time=utc(THEN), raised_at=utc(THEN), repeat=0, **usual | facts)


@pytest.fixture
def watch():
    watch = NodeWatch("endpoint", {})
    watch.take(STATUS)
    watch.take_state(NodeState("n", 4, [STATUS], [], may_control=True))
    return watch


def look(watch):
    return survey(
        SimpleNamespace(nodes=[SimpleNamespace(key="k", watch=watch)], trouble=lambda: None)
    )


def test_ages_go_by_the_nodes_clock(watch):
    watch.take(utterance("room", at=THEN - 130))
    (tile,) = look(watch).tiles
    assert (tile.tone, tile.note, tile.level) == (Tone.calm, "Speech 2 min ago", 50)


@pytest.mark.parametrize(
    "change",
    [
        *(
            {"state": state}
            for state in ("paused", "silent", "input_lost", "stopped", "newfangled")
        ),
        {"lag_s": 0.9 * CAPACITY_S},  # about as late as an overloaded node ever gets
        {"lost_samples": 16000},
    ],
)
def test_only_a_room_that_is_heard_in_time_is_calm(watch, change):
    watch.take(replace(STATUS, **change))
    assert look(watch).tiles[0].tone is not Tone.calm


def test_a_dead_microphone_is_not_calm_in_the_minute_after_a_restart(watch):
    watch.take(alert(reason="silent", state="acknowledged"))
    assert look(watch).tiles[0].tone is Tone.fault


def test_a_room_is_not_calm_after_missed_events_until_its_node_has_answered(watch):
    watch.take(Gap("n", 5, 9, "unreachable"))
    assert look(watch).tiles[0].tone is Tone.fault
    watch.take_state(NodeState("n", 9, [STATUS], []))
    assert look(watch).tiles[0].tone is Tone.calm


@pytest.mark.parametrize("reason", REASONS)
def test_every_reason_is_shown_in_its_own_words_and_nothing_stays_calm(watch, reason):
    row = REASONS[reason]
    watch.take(alert(reason=reason, source="" if row.of_node else "room"))
    html = render("calls.html", survey=look(watch), is_home=True)
    assert row.label.lower() in html.lower() and str(escape(row.advice)) in html
    assert f'data-tone="{"alarm" if row.category == "call" else "fault"}"' in html


@pytest.mark.parametrize(("category", "tone"), [("call", Tone.alarm), ("fault", Tone.fault)])
def test_an_unknown_reason_goes_by_its_category_and_its_summary(watch, category, tone):
    watch.take(alert(reason="fall", category=category, summary="A thud in Rose's <room>."))
    (tile,) = look(watch).tiles
    assert (tile.tone, tile.state) == (tone, "A thud in Rose's <room>.")
    html = render("calls.html", survey=look(watch), is_home=True)
    assert "A thud in Rose&#39;s &lt;room&gt;." in html and f'data-tone="{tone.name}"' in html


def test_the_television_is_shown_and_is_not_speech(watch):
    watch.take(utterance("room", at=THEN - 130))
    watch.take(replace(STATUS, loudspeaker_on=True))
    watch.take(utterance("room", at=THEN - 3, fear=0.9, origin="loudspeaker"))
    (tile,) = look(watch).tiles
    assert (tile.tone, tile.note) == (Tone.calm, "Speech 2 min ago")
    assert "TV is on" in render("tile.html", tile=tile)


def test_a_long_pause_says_how_long_and_by_whom(watch):
    watch.take(replace(STATUS, state="paused", paused_since=utc(THEN - 5 * 3600), by="Ben"))
    html = render("tile.html", tile=look(watch).tiles[0])
    assert "Paused for 5 h 0 min" in html and "By Ben, until someone resumes it" in html


def test_a_room_outside_its_hours_is_not_calm_and_cannot_be_resumed(watch):
    watch.take(replace(STATUS, state="paused", off_hours=True, display_name="Rose"))
    (tile,) = look(watch).tiles
    assert (tile.name, tile.tone, tile.can_resume) == ("Rose", Tone.paused, False)
    assert "listening hours" in tile.note


def test_a_stopped_room_offers_no_pause(watch):
    assert look(watch).tiles[0].can_pause
    watch.take(replace(STATUS, state="stopped"))
    assert not look(watch).tiles[0].can_pause


def test_one_room_falls_quiet_and_goes_once_its_node_disowns_it(watch):
    other = replace(STATUS, source="other")
    watch.take(other)
    watch.rooms["other"].heard_at -= QUIET_S + 1
    watch.take_state(NodeState("n", 4, [STATUS, other], []))
    assert [(tile.source, tile.tone) for tile in look(watch).tiles] == [
        ("other", Tone.fault),
        ("room", Tone.calm),
    ]
    watch.take_state(NodeState("n", 4, [STATUS], []))
    assert [tile.source for tile in look(watch).tiles] == ["room"]


def test_a_room_is_not_calm_until_its_open_alerts_are_known():
    watch = NodeWatch("endpoint", {})
    watch.take(STATUS)
    assert look(watch).tiles[0].state == "Cannot check for alerts"


@pytest.mark.parametrize(("answered", "overtaking"), [([], "raised"), ([alert()], "acknowledged")])
def test_an_answer_does_not_undo_an_event_that_overtook_it(watch, answered, overtaking):
    watch.take(alert(seq=6, state=overtaking))
    watch.take_state(NodeState("n", 5, [STATUS], answered))
    assert len(look(watch).waiting) == (overtaking == "raised")


def test_a_full_disk_stays_in_sight_after_it_is_acknowledged(watch):
    watch.take(alert(source="", reason="disk_full", state="acknowledged"))
    assert (look(watch).waiting, len(look(watch).faults)) == ([], 1)


@pytest.mark.parametrize(("state", "note"), [("listening", "No speech lately"), ("input_lost", "")])
def test_only_a_room_that_is_heard_is_said_to_be_without_speech(watch, state, note):
    watch.take(replace(STATUS, state=state))
    watch.rooms["room"].spoke_known = True
    assert look(watch).tiles[0].note == note
