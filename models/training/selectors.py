"""The papers' feature selectors, as scikit-learn transformers.

Each puts the features in an order, and keeps the first `n_features`. Left at None, that number is
chosen by cross-validated kNN, as in the papers. Pass `groups` to `fit` to
keep each speaker within one fold of that cross-validation.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from models.heads import Array
from models.training.folds import deal
from models.training.metrics import confusion
from models.training.neighbours import NeighbourSearch
from models.training.rankings import CRITERIA, fisher_ratio, rank_by_information

CHOICES = {
    "scoring": ("accuracy", "balanced_accuracy", "f1"),
    "criterion": tuple(CRITERIA),
    "direction": ("forward", "backward"),
}


class _Judge:
    """Scores sets of features with cross-validated kNN."""

    def __init__(self, x: Array, y: np.ndarray, folds: np.ndarray, k: int, scoring: str) -> None:
        balanced = scoring == "balanced_accuracy"
        self.search = NeighbourSearch(
            StandardScaler().fit_transform(x), y, folds, k=k, balanced=balanced
        )
        self._y, self._scoring = y, scoring

    def score(self, predicted: np.ndarray) -> float:
        counts = confusion(self._y, predicted, self._y.max() + 1)
        hits, actual = counts.diagonal(), counts.sum(axis=1)
        if self._scoring == "accuracy":
            return hits.sum() / actual.sum()
        if self._scoring == "f1":  # of the last class
            return 2 * hits[-1] / (actual[-1] + counts[:, -1].sum())
        return (hits[actual > 0] / actual[actual > 0]).mean()


@dataclass(repr=False, eq=False)
class _Selector(SelectorMixin, BaseEstimator):
    """After `fit`, the features kept are the first `n_features_` of `order_`."""

    _: KW_ONLY
    n_features: int | None = None
    n_neighbors: int = 5
    scoring: str = "balanced_accuracy"
    cv: int = 5
    random_state: int = 0

    _most_rows = 2000  # judged on a sample beyond this, as the cost grows with its square

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose among the columns of `X` (n, features) for the labels `y` (n,)."""
        self._check_parameters()
        x, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(y)
        y = np.unique(y, return_inverse=True)[1]
        folds = deal(y, groups, count=self.cv, seed=self.random_state)
        # Shuffled, because of equally near neighbours the earliest votes.
        rows = np.random.default_rng(self.random_state).permutation(len(y))[: self._most_rows]

        def judge() -> _Judge:
            return _Judge(x[rows], y[rows], folds[rows], self.n_neighbors, self.scoring)

        self.order_, kept = self._choose(x, y, judge)
        self.n_features_ = min(kept, x.shape[1])
        return self

    def _choose(
        self, x: Array, y: np.ndarray, judge: Callable[[], _Judge]
    ) -> tuple[np.ndarray, int]:
        """The order, and how many to keep: the fewest that score best, unless that is given."""
        order = self._order(x, y)
        if self.n_features:
            return order, self.n_features
        current = judge()
        self.scores_ = np.array([*map(current.score, current.search.growing(order))])
        return order, int(self.scores_.argmax()) + 1

    def _order(self, x: Array, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _check_parameters(self) -> None:
        if self.n_features is not None:
            check_scalar(self.n_features, "n_features", Integral, min_val=1)
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        check_scalar(self.cv, "cv", Integral, min_val=2)
        for name, value in self.get_params().items():
            if name in CHOICES and value not in CHOICES[name]:
                raise ValueError(f"{name} must be one of {', '.join(CHOICES[name])}")

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.order_[: self.n_features_])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class FisherSelector(_Selector):
    """Ranks features by Fisher's discriminant ratio."""

    def _order(self, x: Array, y: np.ndarray) -> np.ndarray:
        return np.argsort(-fisher_ratio(x, y), kind="stable")


@dataclass(repr=False, eq=False)
class InformationSelector(_Selector):
    """Ranks features by mutual information: `maxrel`, `minred`, `mrmr`, `miq` or `nmifs`."""

    criterion: str = "mrmr"

    def _order(self, x: Array, y: np.ndarray) -> np.ndarray:
        return rank_by_information(x, y, self.criterion)


@dataclass(repr=False, eq=False)
class SequentialSelector(_Selector):
    """Adds (`forward`, SFS) or removes (`backward`, SBE) the feature that best serves kNN.

    Without `n_features`, it stops when no step improves the score. It is scikit-learn's
    `SequentialFeatureSelector` for kNN alone, without the refitting.
    """

    direction: str = "forward"
    _most_rows = 1000

    def _choose(
        self, x: Array, y: np.ndarray, judge: Callable[[], _Judge]
    ) -> tuple[np.ndarray, int]:
        current, left = judge(), list(range(x.shape[1]))
        moved: list[int] = []
        forward = self.direction == "forward"
        sign, best = 1 if forward else -1, -np.inf
        if not forward:
            for feature in left:
                current.search.change(feature, 1)
            best = current.score(current.search.predict())
        kept = moved if forward else left
        last = min(self.n_features or (x.shape[1] if forward else 1), x.shape[1])
        while len(kept) != last:
            scores = [current.score(current.search.predict(one, sign)) for one in left]
            if max(scores) <= best and not self.n_features:
                break
            best = max(scores)
            moved.append(left.pop(scores.index(best)))
            current.search.change(moved[-1], sign)
        return np.array(moved + left if forward else left + moved[::-1]), len(kept)
