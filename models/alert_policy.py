"""Gathers fear over a few utterances, so that one odd sentence does not call the staff."""

import math

from models.model import Model
from models.reading import Reading

USUAL_THRESHOLD = 5.0  # the least that is shipped: one utterance at 95%, or three at 55%
_HALF_LIFE_S = 30.0
_KEPT = 0.75  # from one utterance to the next, so that long talk does not add up
_LIFT = 2.0  # log-odds: calm speech seldom reaches even 12%, so more than that is evidence
_MOST_AGAINST = -1.5  # one calm word, perhaps a visitor's, must not wipe out the cries before it
_SUREST = 1e-6


def gather(total: float, probability: float, gap_s: float) -> float:
    """A leaky sum of the log-odds of fear, which fades with time and never falls below 0."""
    chance = min(max(probability, _SUREST), 1 - _SUREST)
    weight = max(math.log(chance / (1 - chance)) + _LIFT, _MOST_AGAINST)
    return max(total * _KEPT * 0.5 ** (gap_s / _HALF_LIFE_S) + weight, 0.0)


class FearEvidence:
    """Follows one source."""

    def __init__(self, model: Model) -> None:
        self._threshold = model.bundle.parameters.get("alert_threshold", USUAL_THRESHOLD)
        self._total, self._last_s = 0.0, 0.0

    def add(self, reading: Reading) -> bool:
        """Whether this reading, with those just before it, warrants an alert."""
        gap_s = abs(reading.start_s - self._last_s)
        total = gather(self._total, reading.fear.probability, gap_s)
        alarming = reading.fear.detected and total >= self._threshold
        self._total, self._last_s = 0.0 if alarming else total, reading.end_s
        return alarming
