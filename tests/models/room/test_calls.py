import json

import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

from dsp import columns, segmenter
from dsp.errors import QuaverError
from dsp.units import RATE
from models.alert_policy import RULES, AlertPolicy
from models.detectors import calling
from models.detectors.registry import DETECTORS
from models.networks.gate import Gate
from models.room import voices
from models.room.memory import RoomMemory
from models.room.room_analyzer import Heard, RoomAnalyzer
from streamer.messages.reasons import CALLS
from tests.dsp.signals import chunks, silence
from tests.fixed import fixed_model
from tests.models.room.bedroom import (
    BED,
    TELEVISION,
    analyzer,
    at,
    calls,
    calm,
    frightened,
    hear,
    lines,
    origins,
    reasons,
    spaced,
    word,
)


def test_each_call_has_a_detector_a_rule_and_words():
    assert set(DETECTORS) == set(RULES) == set(CALLS)


def test_calm_talk_raises_nothing_and_fear_after_it_calls():
    room = analyzer()
    assert not calls(hear(room, at(BED, np.tile(calm(), 3))))
    assert reasons(hear(room, at(BED, frightened()))) == {"fear"}


def test_unbroken_fear_calls_long_before_its_utterance_ends():
    edge = RATE // 2
    unbroken = np.concatenate([lines(number)[edge:-edge] for number in (5, 6, 7, 5, 6, 7)])
    found = hear(analyzer(), unbroken)
    first = next(each for each in found if isinstance(each, Heard))
    assert found[0] == calls(found)[0]
    assert found[0].at_s <= 4 < first.reading.end_s


def test_a_frightened_spell_does_not_become_the_usual():
    room = analyzer()
    hear(room, calm(), calm(), silence(20))
    usual = room.memory.voices.confirmed
    hear(room, np.tile(frightened(), 20), silence(20))
    assert len(usual) and np.array_equal(room.memory.voices.kinds, usual)
    assert reasons(hear(room, frightened())) == {"fear"}


@pytest.mark.parametrize("base_rate", [1e-6, 0.999999])
def test_the_base_rate_moves_no_call(base_rate):
    moved = RoomAnalyzer(fixed_model(fear_base_rate=base_rate))
    expected = calls(hear(analyzer(), calm(), frightened()))
    assert expected and calls(hear(moved, calm(), frightened())) == expected


def test_a_kind_of_call_can_be_switched_off():
    assert not calls(hear(analyzer(calls=["scream", "calling"]), frightened()))


@pytest.mark.parametrize(("sensitivity", "needed"), [("low", 5), ("normal", 4), ("high", 3)])
def test_a_word_called_again_and_again_calls(sensitivity, needed):
    found = hear(analyzer(sensitivity=sensitivity), at(BED, spaced([word()] * 6)))
    ((reason, at_s),) = calls(found)
    assert (reason, at_s) == ("calling", pytest.approx(needed * 3.55, abs=0.4))


def test_calls_too_faint_to_be_utterances_count_beside_clear_ones(monkeypatch):
    monkeypatch.setattr(calling, "_SURELY_VOCAL", np.inf)
    verdicts = iter([False, True, False, True, False, False, False, False])
    monkeypatch.setattr(segmenter, "_is_speech", lambda frames: next(verdicts))
    assert reasons(hear(analyzer(), spaced([word(0.4)] * 4))) == {"calling"}
    assert not calls(hear(analyzer(), spaced([word(0.4)] * 4)))


def test_a_plain_voice_calls_even_if_the_gate_doubts_it(monkeypatch):
    monkeypatch.setattr(segmenter, "_is_speech", lambda frames: False)
    assert reasons(hear(analyzer(), at(BED, spaced([word()] * 5)))) == {"calling"}


def test_a_repeated_beep_calls_nobody_even_if_the_gate_takes_it_for_speech(monkeypatch):
    monkeypatch.setattr(Gate, "score", lambda self, frames: np.float32(frames[:, columns.F0] > 0))
    beep = 0.05 * scipy.signal.square(2 * np.pi * 440 / RATE * np.arange(RATE // 2))
    found = hear(analyzer(), at(BED, spaced([beep] * 8)))
    assert origins(found) == ["room"] * 8 and not calls(found)


def test_the_same_answer_to_each_question_is_conversation():
    turns = [np.concatenate([lines(n % 3, speed=0.65), word()]) for n in range(8)]
    assert not calls(hear(analyzer(), at(BED, spaced(turns))))


def test_just_after_a_conversation_calling_takes_one_cry_more():
    assert not calls(hear(analyzer(), calm(), spaced([word()] * 4)))
    assert reasons(hear(analyzer(), calm(), spaced([word()] * 5))) == {"calling"}


def test_a_word_every_half_minute_is_not_calling():
    assert not calls(hear(analyzer(), spaced([word()] * 5, gap_s=30)))


@settings(max_examples=6)
@given(st.lists(st.integers(1, 30_000), min_size=2, max_size=5).filter(lambda s: sum(s) > 3000))
def test_nothing_depends_on_the_chunking(sizes):
    sound = np.concatenate(
        [at(TELEVISION, calm()), at(BED, frightened()), at(BED, spaced([word()] * 5))]
    )
    whole, parted = analyzer(), analyzer()
    expected = whole.feed(sound) + whole.flush()
    found = [each for part in chunks(sound, sizes) for each in parted.feed(part)] + parted.flush()
    assert reasons(expected) == {"fear", "calling"}
    assert found == expected
    assert parted.memory.to_bytes() == whole.memory.to_bytes()


def test_times_count_from_the_start_of_the_source_across_gaps():
    room = analyzer()
    first = calls(hear(analyzer(), frightened()))[0]
    room.start(RATE, 1, 1000.0)
    assert calls(hear(room, frightened()))[0].at_s == pytest.approx(1000 + first.at_s)


def test_evidence_of_fear_adds_up_and_fades():
    part = 0.7 * RULES["fear"].threshold
    soon, late = AlertPolicy(), AlertPolicy()
    assert [soon.add("fear", part, at_s) for at_s in (0, 3, 6)] == [False, True, False]
    assert [late.add("fear", part, at_s) for at_s in (0, 60, 120)] == [False] * 3


def test_calm_before_a_cry_is_no_debt():
    policy = AlertPolicy()
    assert not policy.add("fear", -100, 0)
    assert policy.add("fear", RULES["fear"].threshold, 1)


def test_the_memory_of_voices_is_bounded_and_keeps_a_daily_voice():
    random, memory = np.random.default_rng(0), voices.Voices()
    carer = random.normal(size=voices.TRAITS)
    for visit in range(2000):
        memory.remember(random.normal(size=voices.TRAITS), -3, 2, True)
        if visit % 100 == 0:
            memory.remember(carer, 1.5, 60, True)
    assert len(memory.confirmed) == voices.MOST_KINDS
    assert memory.usual(carer).strain == pytest.approx(1.5, abs=0.2)


def test_voices_outlive_a_restart_but_not_a_change_of_model(caplog):
    room = analyzer()
    hear(room, calm(), calm(), silence(6))
    memory = RoomMemory.from_bytes(room.memory.to_bytes())
    assert len(analyzer(memory=memory).memory.voices.kinds) and not caplog.text
    assert memory.talk_db() == room.memory.talk_db() == pytest.approx(-28, abs=3)
    memory.use_with(1)
    assert not len(memory.voices.kinds) and "learned again" in caplog.text


@pytest.mark.parametrize(
    "change", [{"format": 2}, {"voices": [[1.0]]}, {"loudspeakers": [[]]}, {"talk_levels_db": "a"}]
)
def test_a_damaged_or_newer_memory_is_refused(change):
    stored = json.loads(RoomMemory().to_bytes()) | change
    with pytest.raises(QuaverError, match=r"damaged|Upgrade"):
        RoomMemory.from_bytes(json.dumps(stored).encode())
