"""What goes on in the bedroom. Each function composes the scene with a given number."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.signal
import soxr
from numpy.random import Generator

from benchmarks.bedroom.acoustics import Bedroom
from benchmarks.bedroom.cast import Actor, Cast, sound
from benchmarks.bedroom.timeline import Scene, Span, Timeline, at_level, trimmed
from dsp.units import RATE, Samples

LEARNING_S = 600
APART_S = 70  # between episodes, since alerts within a minute of each other count as one
_SMALL_LOUDSPEAKER = scipy.signal.butter(2, 160, "highpass", fs=RATE, output="sos")


def _some(random: Generator, items: list, count: int) -> list:
    return [items[index] for index in np.resize(random.permutation(len(items)), count)]


def _episodes(
    random: Generator, actor: Actor, count: int, emotion: str = "fear"
) -> list[list[Path]]:
    lines = _some(random, actor.lines[emotion], 3 * count)
    return [lines[start : start + 3] for start in range(0, len(lines), 3)]


def _drama(cast: Cast, random: Generator, players: list[Actor]) -> Samples:
    """A few actors in every emotion, a fifth of it fear, at times over music or with a scream."""
    players, parts = _some(random, players, random.integers(2, 4)), []
    for _ in range(random.integers(8, 16)):
        (actor,) = _some(random, players, 1)
        lines = actor.lines["fear"] if random.random() < 0.08 else actor.every_line
        (line,) = _some(random, cast.screams if random.random() < 0.01 else lines, 1)
        pause = np.zeros(round(random.uniform(0.1, 1.0) * RATE), np.float32)
        parts += [at_level(trimmed(line), random.normal(0, 2)), pause]
    scene = np.concatenate(parts)
    if random.random() < 0.5:
        (tune,) = _some(random, cast.broadcast("music"), 1)
        scene += at_level(np.resize(sound(tune), len(scene)), -random.uniform(8, 20))
    return scene


def _programme(cast: Cast, random: Generator, seconds: float, without: Actor | None) -> Samples:
    parts, players = [], [actor for actor in cast.players if actor != without]
    while sum(map(len, parts)) < seconds * RATE:
        kind = random.choice(["drama", "speech", "music"], p=[0.6, 0.27, 0.13])
        if kind == "drama":
            parts.append(_drama(cast, random, players))
        else:
            parts.append(at_level(sound(_some(random, cast.broadcast(kind), 1)[0]), 0))
    whole = np.concatenate(parts)[: round(seconds * RATE)]
    return scipy.signal.sosfilt(_SMALL_LOUDSPEAKER, whole).astype(np.float32)


def _warmer(response: Samples, degrees: float) -> Samples:
    return soxr.resample(response, RATE * (1 + 0.0017 * degrees), RATE)


def _switch_on(
    timeline: Timeline, cast: Cast, room: Bedroom, seconds: float, without: Actor | None = None
) -> None:
    """Television from now on, in a room that drifts by a degree or so every five minutes."""
    programme, degrees = _programme(cast, timeline.random, seconds, without), 0.0
    for part in np.array_split(programme, max(round(seconds / 300), 1)):
        heard = scipy.signal.oaconvolve(part, _warmer(room.television, degrees))[: len(part)]
        timeline.play(heard, None, 1)
        degrees += timeline.random.normal(0, 1)


def television(cast: Cast, random: Generator, _: int) -> Scene:
    timeline = Timeline(random)
    _switch_on(timeline, cast, Bedroom(cast.data, random), LEARNING_S + 900)
    return timeline.scene([Span(LEARNING_S, timeline.now_s)])


def monologue(cast: Cast, random: Generator, number: int) -> Scene:
    """One person who never moves: a witness, or an actor going through every emotion."""
    timeline, bed = Timeline(random), Bedroom(cast.data, random).bed
    longest = sorted(cast.talkers, key=lambda lines: -sum(path.stat().st_size for path in lines))
    lines = longest[number // 2] if number % 2 else _some(random, cast.actors, 1)[0].every_line
    while timeline.now_s < 1800:
        timeline.speak(_some(random, lines, 1), bed)
    return timeline.scene([Span(0, timeline.now_s)])


def familiar_fear(
    cast: Cast, random: Generator, number: int, emotion: str = "fear", company_s: float = 0
) -> Scene:
    """The resident has talked, as has a visitor from somewhere else, and then perhaps company."""
    timeline, room, actor = Timeline(random), Bedroom(cast.data, random), _actor(cast, number)
    timeline.speak(_some(random, actor.calm, 12), room.bed)
    visitor = _some(random, [other for other in cast.actors if other != actor], 1)[0]
    timeline.speak(_some(random, visitor.calm, 5), room.elsewhere())
    if company_s:
        _company(timeline, cast, room, company_s)
    spans = []
    for lines in _episodes(random, actor, 4, emotion):
        timeline.now_s += APART_S if spans else random.uniform(0, 20)
        spans.append(timeline.speak(lines, room.bed))
    return timeline.scene(spans)


def familiar_joy(cast: Cast, random: Generator, number: int) -> Scene:
    return familiar_fear(cast, random, number, "joy")


def fear_after_company(cast: Cast, random: Generator, number: int) -> Scene:
    return familiar_fear(cast, random, number, company_s=180)


def first_fear(cast: Cast, random: Generator, number: int) -> Scene:
    timeline, actor = Timeline(random), _actor(cast, number)
    span = timeline.speak(_episodes(random, actor, 1)[0], None)
    return timeline.scene([span], noisy=False)


def fear_over_television(cast: Cast, random: Generator, number: int) -> Scene:
    """Four residents in turn. Each frightened episode is followed by as long a span without one."""
    timeline, room, spans = Timeline(random), Bedroom(cast.data, random), []
    _switch_on(timeline, cast, room, LEARNING_S + 8 * 100)
    end_s = timeline.now_s
    for turn in range(8):
        actor = _actor(cast, 4 * number + turn // 2)
        timeline.now_s = LEARNING_S + 100 * turn
        episode = timeline.speak(_episodes(random, actor, 1)[0], room.bed, 6)
        spans += [episode, Span(episode.start_s + 80, episode.end_s + 80)]
    timeline.now_s = end_s
    return timeline.scene(spans)


def screams(cast: Cast, random: Generator, number: int) -> Scene:
    timeline, room, spans = Timeline(random), Bedroom(cast.data, random), []
    timeline.speak(_some(random, _actor(cast, number).calm, 8), room.bed)
    for path in cast.screams[number % 16 :: 16]:
        timeline.now_s += APART_S if spans else 10
        spans.append(timeline.play(trimmed(path), room.bed, 16))
    return timeline.scene(spans)


def screams_over_television(cast: Cast, random: Generator, number: int) -> Scene:
    timeline, room, spans = Timeline(random), Bedroom(cast.data, random), []
    paths = cast.screams[number % 4 :: 4]
    _switch_on(timeline, cast, room, 300 + 20 * len(paths))
    end_s = timeline.now_s
    for turn, path in enumerate(paths):
        timeline.now_s = 300 + 20 * turn
        spans.append(timeline.play(trimmed(path), room.bed, 16))
    timeline.now_s = end_s
    return timeline.scene(spans)


def calling(cast: Cast, random: Generator, number: int) -> Scene:
    timeline, bed = Timeline(random), Bedroom(cast.data, random).bed
    timeline.now_s = 5
    for path in cast.callers[number % len(cast.callers)]:
        start_s = timeline.play(sound(path), bed, random.normal(0, 2)).start_s
        timeline.now_s = start_s + 5
    return timeline.scene([Span(5, timeline.now_s)])


def moaning(cast: Cast, random: Generator, _: int) -> Scene:
    """Ten moans, groans or sobs, with a few seconds between them."""
    timeline, bed = Timeline(random), Bedroom(cast.data, random).bed
    for path in _some(random, cast.moans, 10):
        timeline.now_s += random.uniform(2, 5)
        timeline.play(trimmed(path), bed, random.normal(0, 2))
    return timeline.scene([Span(0, timeline.now_s)])


def not_calling(cast: Cast, random: Generator, number: int) -> Scene:
    """Two minutes of what repeats but calls nobody: short answers, or snores, or coughs."""
    timeline, room = Timeline(random), Bedroom(cast.data, random)
    kind = ("answers", "snoring", "coughing")[number % 3]
    if kind == "answers":
        chair, questions = room.elsewhere(), _actor(cast, number).calm
        bursts = _some(random, cast.callers, 1)[0]
    else:
        bursts = _some(random, [path for path, its in cast.household.items() if its == kind], 1)
    while timeline.now_s < 120:
        if kind == "answers":
            timeline.speak(_some(random, questions, 1), chair)
        timeline.speak(_some(random, bursts, 1), room.bed)
        timeline.now_s += random.uniform(0, 2)
    return timeline.scene([Span(0, timeline.now_s)])


def first_talk(cast: Cast, random: Generator, number: int) -> Scene:
    """Before a room knows any voice, it gives fear the benefit of the doubt. This is the price."""
    timeline, lines = Timeline(random), cast.talkers[number % len(cast.talkers)]
    place = Bedroom(cast.data, random).bed
    for line in _some(random, lines, 5):
        if timeline.now_s < 14:
            timeline.play(trimmed(line)[: 15 * RATE], place)
            timeline.now_s += 0.8
    return timeline.scene([Span(0, timeline.now_s)])


def _company(timeline: Timeline, cast: Cast, room: Bedroom, seconds: float) -> None:
    """People who come, talk from a place of their own, and go."""
    random, end_s = timeline.random, timeline.now_s + seconds
    for lines in _some(random, cast.talkers, len(cast.talkers)):
        place, level_db = room.elsewhere(), random.normal(0, 3)
        until_s = timeline.now_s + random.uniform(10, 40)
        for line in _some(random, lines, len(lines)):
            timeline.play(
                trimmed(line)[: round((until_s - timeline.now_s) * RATE)], place, level_db
            )
            timeline.now_s += random.uniform(0.4, 1.2)
            if timeline.now_s > until_s - 1:
                break
        if timeline.now_s > end_s:
            break


def talk(cast: Cast, random: Generator, _: int) -> Scene:
    timeline = Timeline(random)
    _company(timeline, cast, Bedroom(cast.data, random, simulated=True), 900)
    return timeline.scene([Span(0, timeline.now_s)])


def household(cast: Cast, random: Generator, number: int) -> Scene:
    """After a little talk, a quarter of an hour of sounds. The spans are the single clips."""
    timeline, room, spans = Timeline(random), Bedroom(cast.data, random), []
    timeline.speak(_some(random, _actor(cast, number).calm, 8), room.bed)
    places = [room.bed, *(room.elsewhere() for _ in range(4))]
    while timeline.now_s < 900:
        (path,), (place,) = _some(random, list(cast.household), 1), _some(random, places, 1)
        timeline.now_s += 0.5
        spans.append(timeline.play(sound(path), place, random.uniform(-10, 10)))
    return timeline.scene(spans)


def _actor(cast: Cast, number: int) -> Actor:
    """A stride that meets every corpus early, and each actor once before any twice."""
    return cast.actors[number * 7 % len(cast.actors)]


class Kind(NamedTuple):
    compose: Callable[[Cast, Generator, int], Scene]
    scenes: int


KINDS = {
    kind.compose.__name__: kind
    for kind in (
        Kind(television, 8),
        Kind(monologue, 4),
        Kind(familiar_fear, 38),
        Kind(fear_after_company, 19),
        Kind(familiar_joy, 19),
        Kind(first_fear, 152),
        Kind(fear_over_television, 10),
        Kind(screams, 32),
        Kind(screams_over_television, 4),
        Kind(calling, 100),
        Kind(moaning, 24),
        Kind(not_calling, 48),
        Kind(first_talk, 115),
        Kind(talk, 12),
        Kind(household, 12),
    )
}
