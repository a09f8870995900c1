"""Scores probabilities against labels: overall, for each kind of speaker, and for baselines."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from models.heads import Array, at_base_rate
from models.training import metrics
from models.training.metrics import Estimate
from models.training.tasks import Examples

AGES = {"under 40": (0, 40), "40 to 59": (40, 60), "60 and over": (60, np.inf)}
SEXES = {"women": "f", "men": "m"}


class Bin(Struct, frozen=True):
    share: float
    claimed: float
    seen: float


class Figures(Struct, frozen=True, kw_only=True):
    """How well one head does on one group of rows. Decisions are taken at even odds."""

    task: str
    group: str
    rows: int
    speakers: int
    auc: Estimate  # with five emotions, the mean of each against the rest, as is the next
    recall_at_fpr: Estimate
    fpr: float
    unweighted_recall: Estimate
    accuracy: Estimate
    calibration_error: Estimate
    confusion: dict[str, dict[str, int]]  # by true class, then by predicted class
    calibration: list[Bin]
    # For a bundle's fear or deception head: what it marks `detected` at its default base rate.
    detected_positives: Estimate | None = None
    detected_negatives: Estimate | None = None


def evaluate(
    examples: Examples, probabilities: Array, *, fpr: float = 0.01, base_rate: float | None = None
) -> list[Figures]:
    """Figures for `all`, then for each sex, age and corpus, then for the trivial baselines."""
    examples, probabilities = examples.where(examples.scored), probabilities[examples.scored]
    score = partial(_figures, fpr=fpr)
    results = [
        score(group, examples.where(rows), probabilities[rows], base_rate=base_rate)
        for group, rows in _groups(examples)
        if rows.any()
    ]
    return results + [score(name, examples, guess) for name, guess in _baselines(examples)]


def sex_only(y: np.ndarray, sexes: np.ndarray, classes: int) -> Array:
    """The best that sex alone can do. It is fitted to these very rows, which favours it."""
    even = metrics.even_odds(y)
    probabilities = np.empty((len(y), classes))
    for sex in set(sexes):
        mass = np.bincount(y[sexes == sex], even[sexes == sex], minlength=classes)
        probabilities[sexes == sex] = mass / mass.sum()
    return probabilities


def _groups(examples: Examples) -> Iterator[tuple[str, np.ndarray]]:
    data = examples.data
    yield "all", np.ones(len(data), bool)
    for name, sex in SEXES.items():
        yield name, data.each("sex") == sex
    ages = data.each("age").astype(float)
    for name, (youngest, too_old) in AGES.items():
        yield f"age {name}", (youngest <= ages) & (ages < too_old)
    corpora = data.each("corpus")
    if len(set(corpora)) > 1:
        for corpus in sorted(set(corpora)):
            yield f"corpus {corpus}", corpora == corpus


def _baselines(examples: Examples) -> Iterator[tuple[str, Array]]:
    classes = len(examples.classes)
    commonest = np.bincount(examples.y).argmax()
    guess = np.full((len(examples.y), classes), 1 / classes)
    guess[:, commonest] += 1e-9
    yield f"always {examples.classes[commonest]}", guess
    sexes = examples.data.each("sex")
    if len(set(sexes)) > 1:
        yield "sex only", sex_only(examples.y, sexes, classes)


def _figures(
    group: str, examples: Examples, chances: Array, *, fpr: float, base_rate: float | None = None
) -> Figures:
    y, classes, people = examples.y, examples.classes, examples.data.each("person")
    predicted = chances.argmax(axis=1)
    positives = [1] if len(classes) == 2 else np.unique(y)

    def estimate(metric: Callable[..., Any], *arguments: Any) -> Estimate:
        return metrics.estimate(partial(metric, *arguments), people)

    def against_rest(metric: Callable[..., Any], weights: Array) -> Any:
        return np.mean([metric(y == one, chances[:, one], weights) for one in positives], axis=0)

    def detected(label: int) -> Estimate | None:
        if base_rate is None:
            return None
        return estimate(metrics.share, at_base_rate(chances[:, 1], base_rate) >= 0.5, y == label)

    counts = metrics.confusion(y, predicted, len(classes)).tolist()
    curve = np.column_stack(metrics.calibration_curve(y, chances)).tolist()
    return Figures(
        task=examples.task.name,
        group=group,
        rows=len(y),
        speakers=len(set(people)),
        auc=estimate(against_rest, metrics.auc),
        recall_at_fpr=estimate(against_rest, partial(metrics.recall_at_fpr, fpr=fpr)),
        fpr=fpr,
        unweighted_recall=estimate(metrics.unweighted_recall, y, predicted),
        accuracy=estimate(metrics.share, predicted == y, np.ones(len(y), bool)),
        calibration_error=estimate(metrics.calibration_error, y, chances),
        confusion={
            name: dict(zip(classes, row, strict=True))
            for name, row in zip(classes, counts, strict=True)
        },
        calibration=[Bin(*row) for row in curve if row[0] > 0],
        detected_positives=detected(1),
        detected_negatives=detected(0),
    )


def summary(results: list[Figures]) -> dict[str, Any]:
    """The main figures of each group, as a bundle stores them."""
    return {
        one.group: {"rows": one.rows, "speakers": one.speakers}
        | {name: getattr(one, name).rounded() for name in ("auc", "unweighted_recall", "accuracy")}
        for one in results
    }
