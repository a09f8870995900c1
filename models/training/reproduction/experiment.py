"""Runs one method the papers' way, and again on speakers it never heard."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from models.heads import Array
from models.training import metrics
from models.training.folds import deal, splits
from models.training.tasks import Examples

COLUMNS = ("Published", "Paper's protocol", "Unseen speakers")
NEIGHBOURS = 5  # the papers do not say; this is scikit-learn's default
FOLDS = 5
KNN = make_pipeline(StandardScaler(), KNeighborsClassifier(NEIGHBOURS))
CRITERIA = ("Accuracy", "Precision", "Recall (TPR)", "F1", "TNR")


class Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray
    order: np.ndarray  # of all features, best first
    kept: int  # how many of them


@dataclass(frozen=True, eq=False)
class Outcome:
    """The folds of every repeat, and kNN's answer for each of their test rows in turn."""

    examples: Examples
    folds: list[Fold]
    scores: Array  # the share of neighbours in the positive class

    @property
    def tested(self) -> Examples:
        return self.examples.where(np.concatenate([fold.test for fold in self.folds]))

    def criteria(self) -> dict[str, float]:
        return criteria(self.tested.y, self.scores > 0.5)

    def accuracy(self) -> metrics.Estimate:
        return accuracy(self.tested, self.scores > 0.5)

    def chosen(self) -> list[set[str]]:
        """The features that each fold kept."""
        names = np.array(self.examples.data.names)
        return [set(names[fold.order[: fold.kept]]) for fold in self.folds]

    def score_strangers(self, x: Array) -> Array:
        """Scores for rows of another corpus, each from the classifier of one of the folds."""
        scores = np.empty(len(x))
        for turn, fold in enumerate(self.folds[: len(x)]):
            rows = slice(turn, None, len(self.folds))
            scores[rows] = _score(self.examples, fold, x[rows])
        return scores


def run(examples: Examples, selector: Any, *, unseen: bool, repeats: int, seed: int) -> Outcome:
    """Cross-validate kNN after `selector`, or on every feature if that is None.

    The papers' way, clips are dealt at random and the selector sees all of them, test clips too.
    For `unseen`, speakers are dealt, and the selector sees only the training clips.
    """
    x, y, people = examples.data.x, examples.y, examples.data.each("person")

    def select(rows: Any, seed: int) -> tuple[np.ndarray, int]:
        if selector is None:
            return np.arange(x.shape[1]), x.shape[1]
        chooser = clone(selector).set_params(n_neighbors=NEIGHBOURS, cv=FOLDS, random_state=seed)
        chooser.fit(x[rows], y[rows], people[rows] if unseen else None)
        return chooser.order_, chooser.n_features_

    def folds_of(seed: int) -> Iterator[Fold]:
        on_all = None if unseen else select(slice(None), seed)
        for train, test in splits(deal(y, people if unseen else None, count=FOLDS, seed=seed)):
            yield Fold(train, test, *(on_all or select(train, seed)))

    folds = [fold for repeat in range(repeats) for fold in folds_of(seed + repeat)]
    return Outcome(examples, folds, np.concatenate([_score(examples, f, x[f.test]) for f in folds]))


def shuffled(examples: Examples, seed: int) -> Examples:
    """Corpora list one class first, and kNN settles ties by the order of its rows."""
    return examples.where(np.random.default_rng(seed).permutation(len(examples.y)))


def criteria(y: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    (tn, fp), (fn, tp) = metrics.confusion(y, predicted.astype(int), 2)
    values = (tp + tn) / len(y), tp / max(tp + fp, 1), tp / (tp + fn), 2 * tp / (2 * tp + fp + fn)
    return dict(zip(CRITERIA, (*values, tn / (tn + fp)), strict=True))


def accuracy(tested: Examples, predicted: np.ndarray) -> metrics.Estimate:
    right = partial(metrics.share, predicted == tested.y, np.ones(len(predicted), bool))
    return metrics.estimate(right, tested.data.each("person"))


def _score(examples: Examples, fold: Fold, x: Array) -> Array:
    columns = fold.order[: fold.kept]
    model = clone(KNN).fit(examples.data.x[fold.train][:, columns], examples.y[fold.train])
    return model.predict_proba(x[:, columns])[:, 1]
