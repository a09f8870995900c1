"""Made-up enrolments for training: each row beside its own speaker's calm, and a stranger's."""

from collections import defaultdict

import numpy as np
import scipy.linalg
from sklearn.linear_model import LogisticRegression

from models.speaker_match import TRAITS
from models.training.recipes.rows import NEUTRAL, Rows
from models.training.recipes.space import Space

_FEWEST, _MOST = 4, 10  # calm clips in a baseline


def baselines(rows: Rows, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which rows have a baseline from the same room, and the baselines. None holds its own row."""
    random, sittings = np.random.default_rng(0), defaultdict(list)
    for row in np.flatnonzero(rows.copy % 2 == 0):
        sittings[rows.person[row], rows.copy[row]].append(row)
    enrolled, calm = np.zeros(len(x), bool), np.zeros_like(x)
    for members in map(np.array, sittings.values()):
        neutral = members[rows.label[members] == NEUTRAL]
        if len(neutral) >= _FEWEST:
            enrolled[members] = True
            for row in members:
                calm[row] = x[random.permutation(neutral[neutral != row])[:_MOST]].mean(axis=0)
    return enrolled, calm


def strangers(rows: Rows, among: np.ndarray) -> np.ndarray:
    """For each row of `among`, in order, one of another speaker of the same corpus."""
    random, members = np.random.default_rng(0), np.flatnonzero(among)
    others = members.copy()
    for corpus in np.unique(rows.corpus[members]):
        pool = members[rows.corpus[members] == corpus]
        for _ in range(20):
            same = (rows.corpus[members] == corpus) & (rows.person[others] == rows.person[members])
            others[same] = random.choice(pool, same.sum())
    return others


def fit_likeness(
    rows: Rows, space: Space, x: np.ndarray, calm: np.ndarray, among: np.ndarray
) -> dict[str, np.ndarray]:
    """Tells the enrolled voice, in any emotion, from other voices (see `models.speaker_match`)."""
    projection = space.projection / space.scale[:, None]
    own, other = (
        (x[among] - calm[which]) @ projection for which in (among, strangers(rows, among))
    )
    within = own.T @ own
    within += 0.2 * np.trace(within) / len(within) * np.eye(len(within))
    traits = scipy.linalg.eigh(other.T @ other / len(own), within / len(own))[1][:, -TRAITS:]
    distances = np.square(np.vstack([own, other]) @ traits)
    fitted = LogisticRegression(C=0.01).fit(distances, np.repeat([1, 0], len(own)))
    return {
        "projection": (projection @ traits).astype(np.float32),
        "weights": fitted.coef_[0],
        "bias": fitted.intercept_,
    }
