import numpy as np
import pytest

from dsp import echoes
from dsp.units import RATE
from models.room.loudspeakers import Loudspeaker
from models.room.memory import RoomMemory
from models.room.places import Place
from tests.dsp.signals import hiss, silence
from tests.models.room.bedroom import (
    BED,
    RADIO,
    TELEVISION,
    analyzer,
    at,
    calls,
    calm,
    frightened,
    hear,
    lines,
    origins,
    programme,
    reasons,
)


@pytest.fixture(scope="module")
def learned():
    room = analyzer()
    hear(room, at(TELEVISION, programme(9)))
    return room.memory.to_bytes()


@pytest.fixture
def room(learned):
    """After a restart."""
    return analyzer(memory=RoomMemory.from_bytes(learned))


def test_a_frightened_scene_on_television_raises_nothing(room):
    assert not room.loudspeaker_on
    found = hear(room, at(TELEVISION, frightened()))
    assert origins(found) == ["loudspeaker"] * 3
    assert not calls(found)
    assert room.loudspeaker_on


def test_the_same_words_from_the_bed_call(room):
    found = hear(room, at(TELEVISION, calm()), at(BED, frightened()))
    assert origins(found) == ["loudspeaker"] * 3 + ["room"] * 3
    assert reasons(found) == {"fear"}


def test_a_person_is_heard_over_the_television(room):
    person = at(BED, np.tile(frightened(), 2))
    behind = np.resize(at(TELEVISION, programme(1)), len(person))
    assert reasons(hear(room, person + behind * person.std() / behind.std() / 3)) == {"fear"}


@pytest.mark.parametrize("degrees", [-8, 3, 8])
def test_the_television_is_known_in_warmer_or_colder_air(room, degrees):
    assert set(origins(hear(room, at(TELEVISION, calm(), degrees)))) == {"loudspeaker"}


def test_slow_drift_is_followed_past_the_range_of_the_search(room):
    for degrees in (10, 20):
        hear(room, at(TELEVISION, programme(2), degrees))
    assert set(origins(hear(room, at(TELEVISION, calm(), 30)))) == {"loudspeaker"}


def test_a_second_or_moved_set_is_learned_too(room):
    hear(room, at(RADIO, programme(9)))
    found = hear(room, at(RADIO, calm()), at(TELEVISION, calm()), at(BED, calm()))
    assert origins(found) == ["loudspeaker"] * 6 + ["room"] * 3


def test_a_faint_ripple_learned_from_a_few_voices_wholly_explains_a_new_one():
    random, place = np.random.default_rng(0), Place(np.zeros(0))
    of_room, *of_voices = random.normal(size=(6, *echoes.SHAPE)).astype(np.float32)
    for of_voice in of_voices[:4]:
        for _ in range(10):
            place.add(of_room + of_voice + random.normal(size=echoes.SHAPE), None, 0)
    heard = echoes.Ripple(of_room + of_voices[4], np.ones(echoes.BANDS, np.float32))
    assert Loudspeaker(place.pattern(taught=True)).match(heard)[0] == pytest.approx(1, abs=0.12)


def test_the_voices_of_a_television_are_not_the_rooms(learned):
    assert not len(RoomMemory.from_bytes(learned).voices.kinds)


def test_one_person_in_every_mood_is_never_a_loudspeaker():
    found = hear(analyzer(), at(BED, np.tile(lines(*range(8)), 12)))
    assert set(origins(found)) == {"room"}


@pytest.mark.parametrize("muted_s", [0, 3])
def test_a_fan_does_not_make_people_in_many_places_one_loudspeaker(muted_s):
    talk = np.concatenate(
        [at(10 + n, part) for n, part in enumerate(np.array_split(programme(9), 18))]
    )
    fan = at(RADIO, hiss(len(talk) / RATE + 1, -44))[: len(talk)]
    room = analyzer()
    room.feed(silence(muted_s))
    assert set(origins(hear(room, talk + fan))) == {"room"}


def test_staff_teach_what_is_playing_and_make_the_room_forget():
    room = analyzer()
    assert not room.teach_loudspeaker()
    hear(room, at(TELEVISION, calm()))
    assert room.teach_loudspeaker()
    assert set(origins(hear(room, at(TELEVISION, frightened())))) == {"loudspeaker"}
    room.forget_loudspeaker()
    assert set(origins(hear(room, at(TELEVISION, calm())))) == {"room"}


def test_a_false_call_teaches_its_own_place_and_not_the_carer_who_came():
    room = analyzer()
    call = calls(hear(room, at(TELEVISION, frightened())))[0]
    hear(room, at(BED, np.tile(calm(), 3)))
    assert not room.teach_loudspeaker(call.at_s + 1)
    assert room.teach_loudspeaker(call.at_s)
    found = hear(room, at(TELEVISION, calm()), at(BED, calm()))
    assert origins(found) == ["loudspeaker"] * 3 + ["room"] * 3


def test_teaching_a_known_television_again_cannot_silence_a_person(room):
    hear(room, at(BED, np.tile(calm(), 2)), at(TELEVISION, calm()))
    room.teach_loudspeaker()
    assert set(origins(hear(room, at(BED, calm())))) == {"room"}
