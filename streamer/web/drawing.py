"""The geometry of a room's page, in percent."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from models import fusion, reading
from streamer.events import Departure, Score, Utterance
from streamer.web import labels

STRIP_MINUTES = 10
# One scale for every contour, so that a raised voice sits visibly higher.
LOWEST_HZ, HIGHEST_HZ = 65, 800
WIDEST_Z = 4


class Mark(NamedTuple):
    x: float
    width: float
    height: float
    kind: str  # frightened, television or calm


class Difference(NamedTuple):
    name: str
    word: str
    z: float
    x: float
    width: float


def pitch_y(hz: float) -> float:
    share = math.log(hz / LOWEST_HZ) / math.log(HIGHEST_HZ / LOWEST_HZ)
    return round(100 * (1 - min(max(share, 0), 1)), 1)


def contour(hz: Sequence[int]) -> tuple[str, str]:
    """Two SVG paths: the voiced stretches, and an outline that bridges the gaps between them."""
    step = 100 / max(len(hz) - 1, 1)
    points = {n: f"{n * step:.1f} {pitch_y(value)}" for n, value in enumerate(hz) if value > 0}
    voiced = "".join(f"L{at}" if n - 1 in points else f"M{at}h0" for n, at in points.items())
    return voiced, "M" + "L".join(points.values()) if points else ""


def kind_of(utterance: Utterance) -> str:
    """A frightened voice on the television is nobody's fear."""
    if utterance.origin == "loudspeaker":
        return "television"
    return "frightened" if utterance.fear.detected else "calm"


def strip(utterances: Iterable[Utterance], now: datetime) -> list[Mark]:
    """Each utterance of the last minutes, as high as its fear."""
    second = 100 / (60 * STRIP_MINUTES)
    marks = []
    for utterance in utterances:
        width = max((utterance.end_s - utterance.start_s) * second, 0.25)
        x = min(100 - int((now - utterance.time).total_seconds()) * second, 100 - width)
        if x >= 0:
            kind = kind_of(utterance)
            height = 6 if kind == "television" else round(max(100 * utterance.fear.probability, 6))
            marks.append(Mark(round(x, 2), round(width, 2), height, kind))
    return marks


def masses(score: Score) -> fusion.Masses:
    return fusion.masses(reading.Score(score.probability, score.detected, score.reliability))


def differences(departure: Departure) -> list[Difference]:
    """Bars to the left or right of the middle, which is the baseline."""
    rows = []
    for feature, (name, less, more) in labels.FEATURES.items():
        if (z := departure.z_scores.get(feature)) is not None:
            word = "as usual" if abs(z) < 1 else more if z > 0 else less
            width = round(50 * min(abs(z) / WIDEST_Z, 1), 1)
            rows.append(Difference(name, word, z, 50 if z > 0 else 50 - width, width))
    return rows
