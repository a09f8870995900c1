"""The places that speech has lately come from. One with many voices must be a loudspeaker."""

from collections import deque
from itertools import compress
from typing import NamedTuple

import numpy as np

from dsp.echoes import Ripple
from dsp.units import Floats
from models.room.loudspeakers import correlation
from models.room.voices import Voices

_MOST_PLACES, _MOST_SAYINGS = 6, 64
_SAME_PLACE = 0.35  # correlation; two places seldom pass 0.2
_LATEST = 16  # sayings whose mean is a place's ripple, so that it follows the temperature
_USED = 48  # sayings whose mean is a loudspeaker's first pattern
_PURE = 0.8  # of the ripple: a saying with less has another sound in it
_WEAKEST_DB = 0.75  # a fainter ripple is a studio's or a codec's, not a room's
_FEWEST_SAYINGS, _CHECK_EVERY = 36, 4
# Beyond what one actor reaches in every emotion. The training speakers together have a spread of 1.
_MANY_VOICES_SPREAD, _MANY_VOICES_SCATTER = 0.62, 0.48
_FEWEST_TAUGHT = 3


class _Saying(NamedTuple):
    ripple_db: np.ndarray  # flat, float16
    voice: Floats | None


class Place:
    def __init__(self, kinds_before: Floats) -> None:
        self.kinds_before = kinds_before  # the room's voices, before any from here joined them
        self._sayings: deque[_Saying] = deque(maxlen=_MOST_SAYINGS)
        self.ripple_db, self.count, self.heard_s = np.zeros(1, np.float32), 0, 0.0

    def add(self, ripple_db: Floats, voice: Floats | None, at_s: float) -> None:
        self._sayings.append(_Saying(ripple_db.ravel().astype(np.float16), voice))
        self.count, self.heard_s = self.count + 1, at_s
        self.ripple_db = self.ripple_db + (ripple_db - self.ripple_db) / min(self.count, _LATEST)

    def pattern(self, *, taught: bool = False) -> Floats | None:
        """Its ripple, if staff have `taught` that it is a loudspeaker or its voices show it."""
        if not taught and (self.count < _FEWEST_SAYINGS or self.count % _CHECK_EVERY):
            return None
        ripples = np.array([saying.ripple_db for saying in self._sayings], np.float32)
        pure = _of_one_source(ripples)
        voices = [one.voice for one in compress(self._sayings, pure) if one.voice is not None]
        if not (pure.sum() >= _FEWEST_TAUGHT if taught else _are_many(voices)):
            return None
        older, newer = (half.mean(axis=0) for half in np.array_split(ripples[pure][-_USED:], 2))
        # The mean keeps some ripple of the voices themselves, which later sounds will lack. So it
        # is scaled down to the power that its two halves share.
        mean, shared = (older + newer) / 2, older @ newer
        if shared < len(mean) * _WEAKEST_DB**2:
            return None
        return (mean * (shared / (mean @ mean))).reshape(self.ripple_db.shape)


def _of_one_source(ripples: Floats) -> np.ndarray:
    """Which ripples are the commonest source's alone. Talk over a television may have joined it."""
    products = ripples @ ripples.T
    sizes = np.sqrt(products.diagonal()) + 1e-9
    kept = np.arange(len(ripples)) == np.median(products / sizes / sizes[:, None], axis=1).argmax()
    for _ in range(3):
        shares = products[:, kept].mean(axis=1)
        kept = shares >= _PURE * np.quantile(shares, 0.75)
    return kept


def _are_many(voices: list[Floats]) -> bool:
    if len(voices) < _FEWEST_SAYINGS:
        return False
    rows = np.array(voices)
    directions = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    scatter = 1 - np.linalg.norm(directions.mean(axis=0))
    return bool(rows.var(axis=0).sum() >= _MANY_VOICES_SPREAD and scatter >= _MANY_VOICES_SCATTER)


class Places:
    def __init__(self, voices: Voices) -> None:
        self.recent: list[Place] = []
        self._voices = voices

    def add(self, ripple: Ripple, voice: Floats | None, at_s: float) -> Place:
        """Put a saying in its place. Give no `voice` for one that says little of who spoke."""
        ripple_db = ripple.db * ripple.clarity[:, None]
        # The mean of few sayings is itself unsure, and so less like any other.
        likeness = [
            correlation(place.ripple_db, ripple_db) * (1 + 1 / place.count) ** 0.5
            for place in self.recent
        ]
        if likeness and max(likeness) >= _SAME_PLACE:
            place = self.recent[int(np.argmax(likeness))]
        else:
            if len(self.recent) == _MOST_PLACES:  # a saying is worth ten seconds of recency
                self.recent.remove(
                    min(self.recent, key=lambda p: p.heard_s + 10 * min(p.count, 60))
                )
            self.recent.append(place := Place(self._voices.confirmed))
        place.add(ripple_db, voice, at_s)
        return place
