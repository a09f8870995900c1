"""A room's televisions and radios, each known by the ripple of its place (see `dsp.echoes`)."""

import numpy as np

from dsp import echoes
from dsp.echoes import Moments, Ripple
from dsp.units import Floats

MOST = 4
# Warmer air shortens every echo by 0.17% a degree.
_STRETCHES = 1 + np.arange(-24, 25) * 0.001
_EXPLAINED = 0.66  # of the ripple: a loudspeaker alone gives about 1, and a person over it 0.4
_SURELY, _ABSENT = 0.85, 0.2
_LEAST_CLARITY = 0.1
_FEWEST_MOMENTS = 3
_CHANCE = 0.7  # the weakest few moments of a loudspeaker's own sound fall this far short
_FOLLOW_AFTER, _FOLLOW_SHARE = 200, 0.2  # moments; how far the pattern then moves
_SAME_SET = 0.3  # correlation with a pattern from before the furniture moved


class Loudspeaker:
    def __init__(self, pattern_db: Floats) -> None:
        self._adopt(pattern_db)

    def match(self, ripple: Ripple) -> tuple[float, Floats]:
        """The share of this loudspeaker's ripple that is in a sound, and its likeliest stretch."""
        weights = np.maximum(ripple.clarity, _LEAST_CLARITY)
        found = (
            self._stretched.reshape(len(_STRETCHES), -1) @ (ripple.db * weights[:, None]).ravel()
        )
        shares = found / (self._band_power @ weights)
        return float(shares.max()), self._stretched[shares.argmax()]

    def follow(self, ripple: Ripple, moments: int) -> bool:
        """Drift towards a sound that was surely its own. Whether the pattern has changed."""
        self._heard_db += ripple.db * ripple.clarity[:, None] * moments
        self._heard += ripple.clarity * moments
        if self._heard.max() < _FOLLOW_AFTER:
            return False
        clarity = self._heard / self._heard.max()
        recent = Ripple(self._heard_db / self._heard.clip(np.float32(1))[:, None], clarity)
        pattern_db = self.match(recent)[1]
        self._adopt(pattern_db + _FOLLOW_SHARE * clarity[:, None] * (recent.db - pattern_db))
        return True

    def _adopt(self, pattern_db: Floats) -> None:
        self.pattern_db = pattern_db
        self._stretched = echoes.stretched(pattern_db, _STRETCHES)
        self._band_power = np.square(self._stretched).sum(axis=2) + 1e-6
        self._heard_db = np.zeros(echoes.SHAPE, np.float32)
        self._heard = np.zeros(echoes.BANDS, np.float32)


class Loudspeakers:
    """The one heard last comes first."""

    def __init__(self) -> None:
        self.known: list[Loudspeaker] = []
        self.changes = 0

    def learn(self, pattern_db: Floats) -> None:
        others = [one for one in self.known if correlation(one.pattern_db, pattern_db) < _SAME_SET]
        self.known = [Loudspeaker(pattern_db), *others][:MOST]
        self.changes += 1

    def forget(self) -> None:
        self.known = []
        self.changes += 1

    def unexplained(self, moments: Moments, ripple: Ripple) -> range:
        """The moments that no loudspeaker explains: all of them, a stretch, or none."""
        everything = range(len(moments.fine_db))
        matches = [one.match(ripple) for one in self.known]
        if not matches or sum(max(share, 0) for share, _ in matches) < _ABSENT:
            return everything
        best = max(range(len(matches)), key=lambda index: matches[index][0])
        # A television and a radio that play together each explain a part.
        playing = [pattern for share, pattern in matches if share >= _ABSENT]
        share, rest = matches[best][0], _least_explained(moments, playing)
        if len(rest) >= _FEWEST_MOMENTS and self._share(moments, rest) < _EXPLAINED - _CHANCE / len(
            rest
        ):
            return rest
        if self._share(moments, everything) < _EXPLAINED:
            return everything
        self.known.insert(0, self.known.pop(best))
        if share >= _SURELY:
            self.changes += self.known[0].follow(ripple, len(everything))
        return range(0)

    def _share(self, moments: Moments, among: range) -> float:
        ripple = moments.part(among.start, among.stop).ripple()
        shares = [one.match(ripple)[0] for one in self.known]
        return sum(share for share in shares if share >= _ABSENT)


def _least_explained(moments: Moments, patterns: list[Floats]) -> range:
    """The stretch of loud moments in which these patterns are weakest."""
    shares = sum(map(moments.shares, patterns), np.zeros(len(moments.fine_db)))
    level_db = moments.level_db[:, :4].mean(axis=1)
    lack = (_EXPLAINED - shares) * np.exp(0.12 * (level_db - level_db.max()))
    totals = np.r_[0, np.cumsum(lack)]
    stop = int((totals - np.minimum.accumulate(totals)).argmax())
    return range(int(totals[: stop + 1].argmin()), stop)


def correlation(one: Floats, other: Floats) -> float:
    return float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9))
