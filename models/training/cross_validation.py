"""Trains and cross-validates one head. Scaling, selection and calibration see no test speaker."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from dsp.errors import QuaverError
from models.heads import Array, Head
from models.training.calibration import calibrate
from models.training.estimators import fit_classifier, neighbours_for
from models.training.folds import deal, splits
from models.training.parallel import DEFAULT, Work
from models.training.projection import fit_steady
from models.training.rankings import CRITERIA
from models.training.selectors import FisherSelector, InformationSelector, SequentialSelector
from models.training.tasks import Examples, groups_of

SELECTORS: dict[str, Callable[..., Any]] = {
    "fisher": FisherSelector,
    **{name: partial(InformationSelector, criterion=name) for name in CRITERIA},
    "sfs": partial(SequentialSelector, direction="forward"),
    "sbe": partial(SequentialSelector, direction="backward"),
}
MOST_COLUMNS_TO_SEARCH = 250
MOST_JUDGING_NEIGHBOURS = 25
INNER_FOLDS = 4


@dataclass(frozen=True)
class Method:
    classifier: str = "logistic"  # `steady`, or a key of `models.heads.KINDS`
    selector: str = "none"  # or a key of SELECTORS
    n_features: int | None = None  # chosen by cross-validation unless given


def fit_head(examples: Examples, method: Method, *, split: str = "speaker") -> Head:
    """A head calibrated on held-out speakers' scores. Its reliability is yet to be measured."""
    groups = groups_of(examples.data, "speaker" if split == "corpus" else split)
    scores = np.empty((len(examples.y), len(examples.classes)))
    for train, test in _checked_splits(examples, deal(examples.y, groups, count=INNER_FOLDS)):
        head = _fit(examples.where(train), method, groups[train])
        scores[test] = head.scores(examples.data.where(test).only(head.features).x)
    trusted = examples.trust > 0
    calibration = calibrate(scores[trusted], examples.y[trusted], examples.trust[trusted])
    return calibration.apply(_fit(examples, method, groups))


def cross_validate(
    examples: Examples, method: Method, *, split: str = "speaker", work: Work = DEFAULT
) -> Array:
    """Each row's probabilities from a head that never heard its speaker, case or corpus."""
    groups = groups_of(examples.data, split)
    if len(set(groups)) < 2:
        raise QuaverError(f"a split by {split} needs clips from more than one {split}.")
    folds = _checked_splits(examples, groups if split == "corpus" else deal(examples.y, groups))

    def predict(fold: tuple[np.ndarray, np.ndarray]) -> Array:
        train, test = fold
        head = fit_head(examples.where(train), method, split=split)
        return head.probabilities(examples.data.where(test).only(head.features).x)

    probabilities = np.empty((len(examples.y), len(examples.classes)))
    results = work.map(f"Cross-validating {examples.task.name}", predict, folds)
    for (_, test), result in zip(folds, results, strict=True):
        probabilities[test] = result
    return probabilities


def _checked_splits(examples: Examples, folds: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    for label, name in enumerate(examples.classes):
        rows = np.flatnonzero(examples.y == label)
        if len(set(folds[rows])) < 2:
            raise QuaverError(
                f'{examples.data.clips[rows[0]].place}: the class "{name}" is too small to split: '
                "leaving out this clip's speaker, case or corpus leaves none to learn from."
            )
    return splits(folds)


def _fit(examples: Examples, method: Method, groups: np.ndarray) -> Head:
    data = examples.data
    if method.classifier == "steady":
        return fit_steady(examples)
    if method.selector != "none":
        if method.selector in ("sfs", "sbe") and len(data.names) > MOST_COLUMNS_TO_SEARCH:
            raise QuaverError(
                f"{method.selector} searches at most {MOST_COLUMNS_TO_SEARCH} features, and there "
                f"are {len(data.names)}. Use fewer, or a ranking such as mrmr."
            )
        k = min(neighbours_for(len(data)), MOST_JUDGING_NEIGHBOURS)
        selector = SELECTORS[method.selector](n_features=method.n_features, n_neighbors=k)
        data = data.only(selector.fit(data.x, examples.y, groups).get_feature_names_out(data.names))
    return fit_classifier(method.classifier, data.x, examples.y, data.names, examples.classes)
