"""Made-up enrolments for training: each row beside its own speaker's calm, and a stranger's."""

from collections import defaultdict

import numpy as np
import scipy.linalg
from sklearn.linear_model import LogisticRegression

from models.bundle import Weights
from models.heads import Array
from models.speaker_match import TRAITS
from models.training.clips import CALM
from models.training.dataset import Dataset
from models.training.projection import Projection
from models.training.tasks import Examples

_FEWEST, _MOST = 4, 10  # calm utterances in a baseline


def baselines(rows: Dataset, seed: int) -> tuple[np.ndarray, Array]:
    """Which rows have a baseline from the same room, and the baselines. None holds its own row."""
    random, sittings = np.random.default_rng(seed), defaultdict(list)
    for row in np.flatnonzero(rows.copy % 2 == 0):
        sittings[rows.clips[row].person, rows.copy[row]].append(row)
    enrolled, usual = np.zeros(len(rows), bool), np.zeros_like(rows.x)
    is_calm = np.isin(rows.each("label"), CALM)
    for members in map(np.array, sittings.values()):
        calm = members[is_calm[members]]
        if len(calm) >= _FEWEST:
            enrolled[members] = True
            for row in members:
                usual[row] = rows.x[random.permutation(calm[calm != row])[:_MOST]].mean(axis=0)
    return enrolled, usual


def _strangers(rows: Dataset, seed: int) -> np.ndarray:
    """For each row, one of another speaker of the same corpus."""
    random, others = np.random.default_rng(seed), np.arange(len(rows))
    people, corpora = rows.each("person"), rows.each("corpus")
    for corpus in np.unique(corpora):
        for _ in range(20):
            same = (corpora == corpus) & (people[others] == people)
            others[same] = random.choice(np.flatnonzero(corpora == corpus), same.sum())
    return others


def fit_likeness(examples: Examples, usual: Array, enrolled: np.ndarray, seed: int) -> Weights:
    """Tells the enrolled voice, in any emotion, from other voices (see `models.speaker_match`)."""
    teaching = examples.where(examples.weights > 0)
    space = Projection(teaching.data, teaching.taught)
    projection = space.matrix / space.scale[:, None]
    among = enrolled & (examples.weights > 0)
    rows, usual = examples.data.where(among), usual[among]
    own, other = ((rows.x - calm) @ projection for calm in (usual, usual[_strangers(rows, seed)]))
    within = own.T @ own / len(own)
    spread = np.trace(within) / len(within)
    traits = scipy.linalg.eigh(
        other.T @ other / len(own), within + 0.2 * spread * np.eye(len(within))
    )[1][:, -TRAITS:]
    distances = np.square(np.vstack([own, other]) @ traits)
    same = np.repeat([1, 0], len(own))
    fitted = LogisticRegression().fit(distances, same, np.full(len(same), 0.01))
    return {
        "projection": (projection @ traits).astype(np.float32),
        "weights": fitted.coef_[0],
        "bias": fitted.intercept_,
    }
