"""The scream detector alone, on real screams and sounds that it never heard, in many bedrooms.

    python -m benchmarks.screams --data ../shared/data

Half of the screams and household sounds steered its design; --last-look takes the other half.
Intervals are 95%. Recall's resample the clips. Those of false alerts are Poisson, and too narrow,
since each household sound is played several times.
"""

import argparse
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.stats import chi2

from benchmarks.bedroom.acoustics import Bedroom
from benchmarks.bedroom.cast import Cast, sound
from benchmarks.bedroom.timeline import TALK_DB, Scene, Timeline, trimmed
from dsp.units import FRAME_S, RATE, Samples
from models.detectors.interface import Context
from models.detectors.scream import ScreamDetector
from models.model import load_model
from models.training.metrics import estimate, share
from models.utterances import UtteranceFinder

SENSITIVITIES = {"low": 1.0, "normal": 0.0, "high": -1.0}
IN_TIME_S, ONE_ALERT_S = 2.5, 60
ROOMS, PLAYS = 30, 3
TALKED, UNTALKED = Context(TALK_DB), Context(None)

Weights = dict[str, np.ndarray]
Found = list[tuple[float, float]]  # when each report came, and its evidence


def listen(samples: Samples, weights: Weights, *contexts: Context) -> list[Found]:
    """What a detector reports in each of these contexts."""
    finder, detectors = UtteranceFinder(), [ScreamDetector(weights) for _ in contexts]
    found: list[Found] = [[] for _ in contexts]
    for block in (*finder.feed_blocks(samples), *finder.flush_blocks()):
        for reports, detector, context in zip(found, detectors, contexts, strict=True):
            reports += [
                (block.end_frame * FRAME_S, r.evidence) for r in detector.feed(block, context)
            ]
    for reports, detector in zip(found, detectors, strict=True):
        reports += [(len(samples) / RATE, report.evidence) for report in detector.flush()]
    return found


def show_recall(name: str, plays: list[tuple[Path, float, Found]]) -> None:
    """Each play is a clip, when it began, and what was reported."""
    clips, figures = np.array([str(path) for path, _, _ in plays]), []
    for threshold in SENSITIVITIES.values():
        delays = np.array(
            [
                min((at_s for at_s, evidence in found if evidence >= threshold), default=np.inf)
                - start_s
                for _, start_s, found in plays
            ]
        )
        caught = delays <= IN_TIME_S
        recall = estimate(partial(share, caught, np.ones_like(caught)), clips)
        figures.append(f"{recall:.0%}, {np.median(delays[caught]):.1f} s")
    show(name, figures)


def show_false_alerts(name: str, scenes: list[tuple[float, Found]]) -> None:
    """Each scene is its length in seconds, and what was reported."""
    hours, figures = sum(seconds for seconds, _ in scenes) / 3600, []
    for threshold in SENSITIVITIES.values():
        times = [[at_s for at_s, evidence in found if evidence >= threshold] for _, found in scenes]
        count = sum(int((np.diff(each, prepend=-np.inf) > ONE_ALERT_S).sum()) for each in times)
        low, high = np.nan_to_num(chi2.ppf([0.025, 0.975], [2 * count, 2 * count + 2])) / 2 / hours
        figures.append(f"{count / hours:.1f} ({low:.1f} to {high:.1f})")
    show(f"{name}, {hours:.1f} h", figures)


def show(name: str, figures: list[str]) -> None:
    print(f"{name:<56}", *(f"{figure:<26}" for figure in figures), flush=True)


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


def measure_recall(cast: Cast, weights: Weights, random: Generator, rooms: list[Samples]) -> None:
    show("Screams caught within 2.5 s, and the median delay", list(SENSITIVITIES))
    for above_db in (16, 12):
        talked, untalked = [], []
        for path in cast.screams * PLAYS:
            timeline = Timeline(random)
            timeline.now_s = random.uniform(3, 4)
            span = timeline.play(trimmed(path)[: 3 * RATE], rooms[random.integers(ROOMS)], above_db)
            found = listen(timeline.scene([]).samples, weights, TALKED, UNTALKED)
            talked.append((path, span.start_s, found[0]))
            untalked.append((path, span.start_s, found[1]))
        show_recall(f"  {above_db} dB above the room's talk", talked)
    show_recall("  in a room where nobody has talked", untalked)
    alone = [(path, 0.0, listen(trimmed(path), weights, UNTALKED)[0]) for path in cast.screams]
    show_recall("  the clip alone", alone)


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
    measure_recall(cast, weights, random, rooms)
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
