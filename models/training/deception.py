"""The deception head of `default` and `accurate`.

In the Real-life Trial corpus most liars are women, and three women give a third of the clips. So
in training, calibration and scoring alike, each sex has as much truth as lying, and each speaker
counts once. A head then gains nothing by telling women from men, or by knowing one voice.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dsp.features import NAMES
from models.bundle import Weights
from models.heads import Array, Head, at_base_rate
from models.model import DECEPTION_BASE_RATE
from models.training import metrics
from models.training.calibration import calibrate
from models.training.corpora import load_corpus
from models.training.estimators import fit_logistic
from models.training.evaluation import evaluate, summary
from models.training.folds import deal, splits
from models.training.parallel import DEFAULT, Work
from models.training.tasks import DECEPTION, Examples, groups_of
from models.training.train import examples_for, prepare

VERSION = 1
SETS = tuple(NAMES)
# The choice among these is made inside each training fold.
CHOICES = [
    (sets, c) for sets in (("voice24",), ("voice24", "prosody"), SETS) for c in (0.01, 0.1, 1.0)
]
REPEATS = 3


def deception_head(
    data_dir: Path, networks: Mapping[str, Weights] | None = None, work: Work = DEFAULT
) -> tuple[Head, dict[str, Any]]:
    """The head for single utterances, and its figures on unheard speakers and unheard cases."""
    measure = partial(prepare, sets=SETS, networks=networks, work=work)
    examples = examples_for(DECEPTION, measure(load_corpus(data_dir / "trial")))
    repeated = examples.where(np.tile(np.arange(len(examples.y)), REPEATS))
    figures: dict[str, Any] = {"utterances": len(examples.y), "repeats": REPEATS}
    fair = []
    for split in ("speaker", "case"):
        held_out = np.vstack([_held_out(examples, split, seed) for seed in range(REPEATS)])
        fair.append(fair_recall(repeated, held_out))
        groups = summary(evaluate(repeated, held_out))
        for group in groups.values():
            group["rows"] //= REPEATS
        by_clip = round(_auc_of_clips(repeated, held_out), 3)
        figures[f"by {split}"] = groups | {"fair_recall": fair[-1].rounded(), "clip_auc": by_clip}
    # By speaker, a courtroom's microphone is on both sides; by case, a third of the data is gone.
    reliability = round(sum(estimate.value for estimate in fair) / len(fair), 3)
    head = replace(_fit(examples, "speaker"), reliability=reliability)

    calm = measure(load_corpus(data_dir / "everyday", label="calm"))
    lie = head.probabilities(calm.only(head.features).x)[:, 1]
    figures["calm_detected"] = round(
        float(np.mean(at_base_rate(lie, DECEPTION_BASE_RATE) >= 0.5)), 4
    )
    return head, figures


def fair_recall(examples: Examples, probabilities: Array) -> metrics.Estimate:
    """Balanced accuracy within each sex, with every speaker counted once. Sex alone scores 0.5."""
    right = probabilities.argmax(axis=1) == examples.y

    def recall(weights: Array) -> Any:
        return _fair_weights(examples, weights) @ right

    return metrics.estimate(recall, examples.data.each("person"))


def _auc_of_clips(examples: Examples, probabilities: Array) -> float:
    """With each clip's utterances averaged, to compare with studies of whole clips."""
    _, first, clip = np.unique(examples.data.each("path"), return_index=True, return_inverse=True)
    means = np.bincount(clip, probabilities[:, 1]) / np.bincount(clip)
    return float(metrics.auc(examples.y[first], means))


def _fair_weights(examples: Examples, weights: Array | float = 1.0) -> Array:
    voices = np.char.add(examples.data.each("person"), examples.data.each("label"))
    _, voice, utterances = np.unique(voices, return_inverse=True, return_counts=True)
    return metrics.even_odds(_cells(examples), weights / utterances[voice])


def _cells(examples: Examples) -> np.ndarray:
    return 2 * (examples.data.each("sex") == "f") + examples.y


def _folds(examples: Examples, split: str, seed: int) -> list[tuple[Examples, np.ndarray]]:
    folds = deal(_cells(examples), groups_of(examples.data, split), seed=seed)
    return [(examples.where(train), test) for train, test in splits(folds)]


def _held_out(examples: Examples, split: str, seed: int) -> Array:
    probabilities = np.empty((len(examples.y), 2))
    for train, test in _folds(examples, split, seed):
        head = _fit(train, split)
        probabilities[test] = head.probabilities(examples.data.only(head.features).x[test])
    return probabilities


def _fit(examples: Examples, split: str) -> Head:
    folds, weights = _folds(examples, split, seed=0), _fair_weights(examples)

    def scores(choice: tuple[tuple[str, ...], float]) -> Array:
        held_out = np.empty((len(examples.y), 2))
        for train, test in folds:
            head = _logistic(train, *choice)
            held_out[test] = head.scores(examples.data.only(head.features).x[test])
        return held_out

    tried = {choice: scores(choice) for choice in CHOICES}
    best = max(CHOICES, key=lambda choice: metrics.auc(examples.y, tried[choice][:, 1], weights))
    return calibrate(tried[best], examples.y, weights).apply(_logistic(examples, *best))


def _logistic(examples: Examples, sets: tuple[str, ...], c: float) -> Head:
    data = examples.data.only([n for s in sets for n in NAMES[s] if n in examples.data.names])
    weights = _fair_weights(examples)
    return fit_logistic(
        data.x, examples.y, data.names, examples.classes, kind="clipped", c=c, weights=weights
    )
