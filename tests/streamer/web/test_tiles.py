"""States that are slow or hard to cause in a running node."""

from types import SimpleNamespace
from typing import get_args

import pytest
from msgspec.structs import replace

from streamer.events import Alert, Reason, Status, utc
from streamer.messages.notices import Gap
from streamer.messages.protocol import NodeState
from streamer.sources.ring import CAPACITY_S
from streamer.web import labels
from streamer.web.tiles import Tone, survey
from streamer.web.watch import QUIET_S, Watch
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
ALERT = Alert(
    node="n",
    source="room",
    seq=5,
    time=utc(THEN),
    id="a",
    reason="fear",
    state="raised",
    raised_at=utc(THEN),
    repeat=0,
)


@pytest.fixture
def watch():
    watch = Watch("endpoint")
    watch.take(STATUS)
    watch.take_state(NodeState("n", 4, [STATUS], []))
    return watch


def look(watch):
    return survey(SimpleNamespace(nodes=[SimpleNamespace(key="k", watch=watch)]))


def test_ages_go_by_the_nodes_clock(watch):
    watch.take(utterance("room", at=THEN - 130))
    (tile,) = look(watch).tiles
    assert (tile.tone, tile.note, tile.level) == (Tone.calm, "Speech 2 min ago", 50)


@pytest.mark.parametrize(
    "change",
    [
        *({"state": state} for state in ("paused", "silent", "input_lost", "stopped")),
        {"lag_s": 0.9 * CAPACITY_S},  # about as late as an overloaded node ever gets
        {"lost_samples": 16000},
    ],
)
def test_only_a_room_that_is_heard_in_time_is_calm(watch, change):
    watch.take(replace(STATUS, **change))
    assert look(watch).tiles[0].tone is not Tone.calm


def test_a_dead_microphone_is_not_calm_in_the_minute_after_a_restart(watch):
    watch.take(replace(ALERT, reason="silent", state="acknowledged"))
    assert look(watch).tiles[0].tone is Tone.fault


def test_a_room_is_not_calm_after_missed_events_until_its_node_has_answered(watch):
    watch.take(Gap("n", 5, 9, "unreachable"))
    assert look(watch).tiles[0].tone is Tone.fault
    watch.take_state(NodeState("n", 9, [STATUS], []))
    assert look(watch).tiles[0].tone is Tone.calm


def test_every_reason_has_its_words():
    assert set(labels.REASONS) == set(labels.ADVICE) == set(get_args(Reason))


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
    watch = Watch("endpoint")
    watch.take(STATUS)
    assert look(watch).tiles[0].state == "Cannot check for alerts"


@pytest.mark.parametrize(("answered", "overtaking"), [([], "raised"), ([ALERT], "acknowledged")])
def test_an_answer_does_not_undo_an_event_that_overtook_it(watch, answered, overtaking):
    watch.take(replace(ALERT, seq=6, state=overtaking))
    watch.take_state(NodeState("n", 5, [STATUS], answered))
    assert len(look(watch).calls) == (overtaking == "raised")


def test_a_full_disk_stays_in_sight_after_it_is_acknowledged(watch):
    watch.take(replace(ALERT, source="", reason="disk_full", state="acknowledged"))
    assert (look(watch).calls, len(look(watch).faults)) == ([], 1)
