"""The `steady` classifier: logistic, in the directions that rooms and speakers disturb least."""

from collections.abc import Mapping

import numpy as np
import scipy.linalg
from sklearn.linear_model import LogisticRegression

from dsp import features
from dsp.errors import QuaverError
from models.embedders import SIZES, feature_names
from models.heads import Array, Head
from models.training.dataset import Dataset
from models.training.metrics import even_odds
from models.training.tasks import Examples

# The plain features that do not depend on gain or length, and have no long tail.
_STEADY_PLAIN = (
    *features.NAMES["prosody"],
    *("sprate", "arate", "ham", "slope", "hilow", "jittastd", "enstd", "fin"),
    *("cppm", "cppv", "cppsv", "rbrm", "voiced_share", "platitude", "peak_share"),
    *("f0_max_position", "f0_min_position"),
)
_UNSTEADY = {name for names in features.NAMES.values() for name in names} - {*_STEADY_PLAIN}
_PLAIN_WEIGHT = 0.04  # of each plain feature, beside an embedding whose total variance is 1
_DIRECTIONS = 200
_ROOM_NUISANCE, _SPEAKER_NUISANCE = 0.4, 0.1
_CORPUS_REMOVED = 0.7  # some of that difference is real, such as the calm of reading aloud


def steady_columns(data: Dataset) -> Dataset:
    return data.only([name for name in data.names if name not in _UNSTEADY])


def steady_directions(data: Dataset, x: Array, count: int) -> Array:
    """(columns, count): where the standardised rows `x` differ most, and rooms and voices least."""
    nuisance, originals = np.eye(x.shape[1]), data.originals()
    if (copies := (data.copy > 0) & (originals >= 0)).any():
        moves = x[copies] - x[originals[copies]]
        nuisance += _ROOM_NUISANCE * (moves.T @ moves) / len(moves)
    recorded = data.where(data.copy == 0)
    voices = group_means(x[data.copy == 0], recorded.each("person"))
    voices -= group_means(voices, recorded.each("corpus"))
    nuisance += _SPEAKER_NUISANCE * (voices.T @ voices) / len(voices)
    top = [max(x.shape[1] - count, 0), x.shape[1] - 1]
    directions = scipy.linalg.eigh(x.T @ x / len(x), nuisance, subset_by_index=top)[1]
    return directions[:, ::-1].astype(np.float32)


def group_means(x: Array, groups: np.ndarray) -> Array:
    """Each row replaced by the mean of its group."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.add.reduceat(x[np.argsort(group)], np.cumsum(sizes) - sizes)
    return (sums / sizes[:, None]).astype(x.dtype)[group]


class Projection:
    """Scales features, keeps their steady directions, and drops those that betray the recording.

    It is linear, so it folds into a head's weights.
    """

    def __init__(self, data: Dataset, classes: np.ndarray) -> None:
        self.mean, self.scale = data.x.mean(axis=0), np.maximum(data.x.std(axis=0), 1e-6)
        student = np.isin(data.names, feature_names("student"))
        embedded = np.isin(data.names, [name for each in SIZES for name in feature_names(each)])
        if not embedded.any():
            raise QuaverError(f"the steady classifier needs the set {' or '.join(SIZES)}.")
        if student.any():  # its outputs come scaled by their importance
            self.scale[student] = np.sqrt(np.mean(self.scale[student] ** 2))
        self.scale *= np.where(embedded, np.sqrt(embedded.sum()), 1 / _PLAIN_WEIGHT)
        x = self._standardised(data.x)
        self.matrix = steady_directions(data, x * np.float32(embedded.sum() ** 0.5), _DIRECTIONS)
        for direction, share in _telltales(data, x @ self.matrix, classes):
            self.matrix -= share * np.outer(self.matrix @ direction, direction)

    def transform(self, x: Array) -> Array:
        return self._standardised(x) @ self.matrix

    def _standardised(self, x: Array) -> Array:
        return ((x - self.mean) / self.scale).astype(np.float32, copy=False)


def _telltales(data: Dataset, z: Array, classes: np.ndarray) -> list[tuple[Array, float]]:
    """Orthogonal directions that tell how a row was recorded, and how much of each to remove."""

    def gap(these: np.ndarray, those: np.ndarray) -> list[Array]:
        return (
            [z[these].mean(axis=0) - z[those].mean(axis=0)] if these.any() and those.any() else []
        )

    # Most clean recordings that a head will meet are calm, so it must not take clean for a class.
    clean, corpora = data.copy == 0, data.each("corpus")
    gaps = [(one, 1.0) for one in gap(clean, ~clean)]
    names, sizes = np.unique(corpora, return_counts=True)
    largest = corpora == names[sizes.argmax()]
    for name in np.delete(names, sizes.argmax()):
        own = corpora == name
        alike = [classes == each for each in np.unique(classes[own])]
        if by_class := [one for rows in alike for one in gap(own & rows, largest & rows)]:
            gaps.append((np.mean(by_class, axis=0), _CORPUS_REMOVED))
    if not gaps:
        return []
    directions, shares = zip(*gaps, strict=True)
    return list(zip(np.linalg.qr(np.column_stack(directions))[0].T, shares, strict=False))


def fit_steady(examples: Examples) -> Head:
    """A head that is not yet calibrated."""
    examples = examples.where(examples.weights > 0)
    data, task = steady_columns(examples.data), examples.task
    projection = Projection(data, examples.taught)
    model = fit_projected(projection.transform(data.x), examples)
    weights, classes = model.coef_ @ projection.matrix.T, model.classes_
    bias = model.intercept_
    if len(classes) == 2:  # scikit-learn then gives only the second class's log-odds
        weights, bias = np.vstack([0 * weights, weights]), np.r_[0, bias]
    parts = data.names, task.classes, projection.mean, projection.scale
    if task.margins:
        duels = _duels(weights, bias, classes, task.classes[1], task.margins)
        return Head(*parts, np.array([[0.0], [1.0]]), np.zeros(2), 0.0, "rivals", duels)
    order = np.searchsorted(classes, task.classes)
    return Head(*parts, weights[order].astype(float), bias[order].astype(float), 0.0)


def fit_projected(z: Array, examples: Examples) -> LogisticRegression:
    """At even odds. Copies of a recording are no new evidence, so they do not weaken the prior."""
    recordings = np.count_nonzero(examples.data.copy == 0)
    weights = recordings * even_odds(examples.taught, examples.weights)
    return LogisticRegression(max_iter=500).fit(z, examples.taught, weights)


def _duels(
    weights: Array, bias: Array, classes: np.ndarray, positive: str, margins: Mapping[str, float]
) -> dict[str, np.ndarray]:
    """One class against each other in turn, which carries over better than against all at once."""
    rivals = classes != positive
    bias = bias + [margins.get(name, 0.0) for name in classes]
    return {
        "normals": (weights[~rivals] - weights[rivals])[None],
        "offsets": (bias[~rivals] - bias[rivals])[None],
    }
