"""The scream detector alone, on real screams and sounds that it never heard, in many bedrooms.

    python -m benchmarks.screams --data ../shared/data

Half of the screams and household sounds steered its design; --last-look takes the other half.
Intervals are 95%. Recall's resample the clips. Those of false alerts an hour are Poisson, and too
narrow, since each household sound is played several times.
"""

import argparse
import math
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.stats import binomtest

from benchmarks.bedroom.acoustics import Bedroom
from benchmarks.bedroom.cast import Cast, sound
from benchmarks.bedroom.intervals import hourly
from benchmarks.bedroom.timeline import TALK_DB, Scene, Timeline, trimmed
from dsp.pitch import LATENCY
from dsp.units import FRAME_S, RATE, Samples
from models.alert_policy import SENSITIVITIES
from models.detectors.interface import Context
from models.detectors.scream import ScreamDetector
from models.model import load_model
from models.training.metrics import estimate, share
from models.utterances import UtteranceFinder

IN_TIME_S, ONE_ALERT_S = 2.5, 60
ROOMS, PLAYS = 30, 3
TALKED, UNTALKED = Context(TALK_DB), Context(None)

Weights = dict[str, np.ndarray]
Found = list[tuple[float, float]]  # when each report came, and its evidence


class Play(NamedTuple):
    clip: Path
    start_s: float
    found: Found

    def delay_s(self, threshold: float) -> float:
        times = (at_s for at_s, evidence in self.found if evidence >= threshold)
        return min(times, default=math.inf) - self.start_s


def listen(samples: Samples, weights: Weights, *contexts: Context) -> list[Found]:
    """What a detector reports in each of these contexts."""
    finder, detectors = UtteranceFinder(), [ScreamDetector(weights) for _ in contexts]
    found: list[Found] = [[] for _ in contexts]
    for block in (*finder.feed_blocks(samples), *finder.flush_blocks()):
        for reports, detector, context in zip(found, detectors, contexts, strict=True):
            reports += [
                ((block.end_frame + LATENCY) * FRAME_S, r.evidence)
                for r in detector.feed(block, context)
            ]
    for reports, detector in zip(found, detectors, strict=True):
        reports += [(len(samples) / RATE, report.evidence) for report in detector.flush()]
    return found


def show_recall(name: str, plays: list[Play]) -> None:
    clips, figures = np.array([str(play.clip) for play in plays]), []
    for threshold in SENSITIVITIES.values():
        delays = np.array([play.delay_s(threshold) for play in plays])
        caught = delays <= IN_TIME_S
        recall = estimate(partial(share, caught, np.ones_like(caught)), clips)
        figures.append(f"{recall:.0%}, {np.median(delays[caught]):.1f} s")
    show(name, figures)


def show_mistakes(name: str, plays: list[Play]) -> None:
    figures = []
    for threshold in SENSITIVITIES.values():
        count = sum(play.delay_s(threshold) < math.inf for play in plays)
        interval = binomtest(count, len(plays)).proportion_ci()
        figures.append(f"{count} of {len(plays)} ({interval.low:.1%} to {interval.high:.1%})")
    show(name, figures)


def show_false_alerts(name: str, scenes: list[tuple[float, Found]]) -> None:
    """Each scene is its length in seconds, and what was reported."""
    hours, figures = sum(seconds for seconds, _ in scenes) / 3600, []
    for threshold in SENSITIVITIES.values():
        times = [[at_s for at_s, evidence in found if evidence >= threshold] for _, found in scenes]
        count = sum(int((np.diff(each, prepend=-np.inf) > ONE_ALERT_S).sum()) for each in times)
        figures.append(f"{hourly(count, hours):.1f}")
    show(f"{name}, {hours:.1f} h", figures)


def show(name: str, figures: list[str]) -> None:
    print(f"{name:<56}", *(f"{figure:<30}" for figure in figures), flush=True)


def unbroken(
    random: Generator, rooms: list[Samples], paths: list[Path], range_db: tuple[int, int]
) -> Iterator[Scene]:
    """Each sound once, at any level in this range above talk, a hundred to a scene."""
    for part in np.array_split(random.permutation(len(paths)), len(paths) // 100):
        timeline = Timeline(random)
        for index in part:
            timeline.play(sound(paths[index]), rooms[index % ROOMS], random.uniform(*range_db))
            timeline.now_s += 0.5
        yield timeline.scene([])


def measure_single_sounds(
    cast: Cast, weights: Weights, random: Generator, rooms: list[Samples], household: list[Path]
) -> None:
    def play(paths: list[Path], above_db: float, context: Context) -> Iterator[Play]:
        """Each in a quiet room, after three calm sentences if there has been talk."""
        for path in paths:
            timeline, room = Timeline(random), rooms[random.integers(ROOMS)]
            if context is TALKED:
                timeline.speak(cast.actors[random.integers(len(cast.actors))].calm[:3], room)
            timeline.now_s += random.uniform(2, 3)
            span = timeline.play(trimmed(path)[: 5 * RATE], room, above_db)
            yield Play(path, span.start_s, *listen(timeline.scene([]).samples, weights, context))

    show("Screams caught within 2.5 s, and the median delay", list(SENSITIVITIES))
    show_recall("  16 dB above the talk before them", [*play(cast.screams * PLAYS, 16, TALKED)])
    show_recall("  12 dB above it", [*play(cast.screams * PLAYS, 12, TALKED)])
    show_recall("  where nobody has talked", [*play(cast.screams * PLAYS, 16, UNTALKED)])
    alone = [Play(path, 0, *listen(trimmed(path), weights, UNTALKED)) for path in cast.screams]
    show_recall("  the clip alone", alone)
    show("Single household sounds that alert", list(SENSITIVITIES))
    show_mistakes("  16 dB above the talk before them", [*play(household, 16, TALKED)])
    show_mistakes("  where nobody has talked", [*play(household, 0, UNTALKED)])


def measure_false_alerts(
    cast: Cast, weights: Weights, random: Generator, rooms: list[Samples], household: list[Path]
) -> None:
    show("False alerts an hour", list(SENSITIVITIES))
    acted = [
        path
        for actor in cast.actors
        for emotion, paths in actor.lines.items()
        for path in paths
        if emotion != "fear"
    ]
    for name, paths, range_db in (
        ("household sound", household * 2 * PLAYS, (-10, 10)),
        ("household sound", household * PLAYS, (0, 20)),
        ("acted talk", acted[::2], (-3, 10)),
    ):
        talked, untalked = [], []
        for scene in unbroken(random, rooms, paths, range_db):
            found = listen(scene.samples, weights, TALKED, UNTALKED)
            talked.append((len(scene.samples) / RATE, found[0]))
            untalked.append((len(scene.samples) / RATE, found[1]))
        show_false_alerts(f"  {name}, {range_db[0]} to {range_db[1]} dB above talk", talked)
        show_false_alerts("    with the level of talk unknown", untalked)


def measure(data: Path, weights: Weights, *, last_look: bool) -> None:
    cast, random = Cast(data, last_look=last_look), np.random.default_rng(last_look)
    rooms = [Bedroom(data, random).bed for _ in range(ROOMS)]
    household = [  # names that differ only after their last hyphen are cuts of one recording
        path
        for path in cast.household
        if zlib.crc32(path.stem.rsplit("-", 1)[0].encode()) % 2 == last_look
    ]
    measure_single_sounds(cast, weights, random, rooms, household)
    measure_false_alerts(cast, weights, random, rooms, household)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--model", default="default")
    parser.add_argument("--last-look", action="store_true")
    options = parser.parse_args()
    measure(options.data, load_model(options.model).network("scream"), last_look=options.last_look)
