"""How the voices of a room usually sound. It is coarse, bounded and nameless."""

from typing import NamedTuple

import numpy as np

from dsp.units import Floats

TRAITS, MOST_KINDS = 40, 48
STRAIN, SECONDS = range(TRAITS, TRAITS + 2)  # the columns that follow a kind's traits
WIDTH = TRAITS + 2
_SAME_KIND = 0.75  # cosine
_SHARPNESS = 20.0
_LONGEST_S = 1800.0  # of a kind's talk that counts, so that it follows a voice as it ages
_FADING = 1 / 20_000  # for each second of other talk: a daily carer stays, a rare visitor goes
_NEWEST_SPARED = 8
_CONFIRMING_S = 5.0  # of plainly calm talk
_STRANGE_FROM, _STRANGE_SPAN = 0.7, 0.2  # cosine
_STRANGERS_HALF_LIFE_S = 180.0


class Usual(NamedTuple):
    """The calm talk of the remembered voices that are most like one voice."""

    strain: float
    seconds: float  # of all remembered talk
    strangers_s: float  # of talk that was unlike any remembered, in the last few minutes


class Voices:
    """Each kind of voice is a row: its mean traits and strain, and its seconds.

    All talk joins `kinds` at once, so that a newcomer soon has a usual. It lasts only if plainly
    calm talk goes with it, and has then joined `confirmed`.
    """

    def __init__(self, kinds: Floats | None = None) -> None:
        self.kinds = self.confirmed = np.zeros((0, WIDTH), np.float32) if kinds is None else kinds
        self.changes, self._strangers_s, self._calm_s = 0, 0.0, 0.0

    def usual(self, traits: Floats) -> Usual:
        if not len(self.kinds):
            return Usual(0, 0, 0)
        likeness, seconds = self._likeness(traits), self.kinds[:, SECONDS]
        weights = np.exp(_SHARPNESS * (likeness - 1)) * np.sqrt(np.minimum(seconds, 60))
        strain = weights @ self.kinds[:, STRAIN] / weights.sum()
        return Usual(float(strain), float(seconds.sum()), self._strangers_s)

    def wait(self, seconds: float) -> None:
        self._strangers_s *= 0.5 ** (seconds / _STRANGERS_HALF_LIFE_S)

    def go_back_to(self, kinds: Floats) -> None:
        """Forget all that was learned since these were confirmed."""
        self.confirmed, self._strangers_s = kinds, 0.0
        self.drop_unconfirmed()
        self.changes += 1

    def drop_unconfirmed(self) -> None:
        self.kinds, self._calm_s = self.confirmed, 0.0

    def remember(self, traits: Floats, strain: float, seconds: float, is_calm: bool) -> None:
        row = np.array([*(traits / np.linalg.norm(traits)), strain, seconds], np.float32)
        likeness, kinds = self._likeness(traits), self.kinds.copy()
        nearest = float(likeness.max(initial=0))
        kinds[:, SECONDS] *= 1 - _FADING * seconds
        if nearest >= _SAME_KIND:
            kind = kinds[likeness.argmax()]
            kind[SECONDS] = min(kind[SECONDS] + seconds, _LONGEST_S)
            kind[:SECONDS] += (row - kind)[:SECONDS] * min(seconds / kind[SECONDS], 1)
        else:
            if len(kinds) >= MOST_KINDS:
                kinds = np.delete(kinds, kinds[:-_NEWEST_SPARED, SECONDS].argmin(), axis=0)
            kinds = np.vstack([kinds, row])
        if self.kinds is self.confirmed and not is_calm:
            self._calm_s = 0.0
        self.kinds, self._calm_s = kinds, self._calm_s + seconds * is_calm
        self._strangers_s += seconds * min(max((_STRANGE_FROM - nearest) / _STRANGE_SPAN, 0), 1)
        if self._calm_s >= _CONFIRMING_S:
            self.confirmed = kinds
            self.changes += 1

    def _likeness(self, traits: Floats) -> Floats:
        known = self.kinds[:, :TRAITS]
        return known @ traits / (np.linalg.norm(known, axis=1) * np.linalg.norm(traits) + 1e-9)
