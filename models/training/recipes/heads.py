"""Fits and calibrates the fear and emotion heads. Every choice rests on speakers left out."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from models.alert_policy import USUAL_THRESHOLD, gather
from models.heads import CLASSES, Head, at_base_rate
from models.speaker_match import BASELINE_SHARE
from models.training import metrics
from models.training.calibration import calibrate, highest_base_rate
from models.training.recipes.enrolment import baselines, fit_likeness
from models.training.recipes.examples import CALM_PIECE_S
from models.training.recipes.rows import FEAR, NEUTRAL, OTHER, Rows, fit_logistic
from models.training.recipes.space import Recipe, Space, feature_matrix

_TASKS = {"fear": "fear", "emotion": "emotion", "emotion_personal": "emotion"}
_CALM_CLAIMED = 0.03  # the share of calm utterances on which any one emotion may beat neutral
_CALM_DETECTED = 0.007  # the limit is 1%, and a few hundred speakers estimate it roughly
_PLAINLY_NEUTRAL = 0.8  # share of listeners
_EPISODES_CAUGHT = 0.8
_FALSE_ALERTS_AN_HOUR = 0.5


class Fitted(NamedTuple):
    heads: dict[str, Head]
    likeness: dict[str, np.ndarray]
    fear_base_rate: float
    alert_threshold: float
    figures: dict[str, Any]


def fit_heads(rows: Rows, recipe: Recipe) -> Fitted:
    names, x = feature_matrix(rows, recipe)
    enrolled, calm = baselines(rows, x)
    inputs = dict.fromkeys(_TASKS, x) | {"emotion_personal": x - BASELINE_SHARE * calm}
    usable = {name: enrolled | (name != "emotion_personal") for name in _TASKS}

    def fit(among: np.ndarray) -> tuple[Space, dict[str, Head]]:
        space, heads = Space(rows, x, among, recipe), {}
        for name, task in _TASKS.items():
            shares = rows.shares(task, among & usable[name])
            fitted = fit_logistic(space.transform(inputs[name]), shares, recipe.c)
            heads[name] = (space.fear_head if task == "fear" else space.emotion_head)(fitted, names)
        return space, heads

    # Reserved calm speakers train nothing, so that false alarms can be measured on them.
    training = ~(rows.calm & rows.reserved)
    unheard = rows.reserved | (recipe.embedding != "student")
    scores = {name: np.zeros((len(x), len(CLASSES[task]))) for name, task in _TASKS.items()}
    for fold in np.unique(rows.fold):
        for name, head in fit(training & (rows.fold != fold))[1].items():
            scores[name][rows.fold == fold] = head.scores(inputs[name][rows.fold == fold])

    space, heads = fit(training)
    chances, figures = {}, {}
    for name, task in _TASKS.items():
        among = unheard & usable[name]
        classes, weights = rows.targets(task, among)
        if task == "fear":
            classes = (classes == FEAR).astype(int)
        scored = among & ((rows.label != OTHER) | (task == "fear"))
        calibration = calibrate(scores[name][scored], classes[scored], weights[scored] + 1e-12)
        if task == "emotion":
            odds = np.log(calibration.probabilities(scores[name][among & rows.calm]))
            calibration.offsets[:] -= _handicaps(odds)
        chances[name] = calibration.probabilities(scores[name])
        recall = metrics.unweighted_recall(classes[scored], chances[name][scored].argmax(axis=1))
        heads[name] = replace(calibration.apply(heads[name]), reliability=round(float(recall), 4))
        figures[name] = {
            "unweighted_recall": heads[name].reliability,
            "speakers": len(set(rows.person[scored])),
        }

    # Calm from one corpus is too easy to tell, so acted calm counts as well.
    plainly_calm = unheard & (rows.label == NEUTRAL) & (rows.agreement >= _PLAINLY_NEUTRAL)
    base_rate = highest_base_rate(chances["fear"][plainly_calm, 1], detected=_CALM_DETECTED)
    fear, acted = at_base_rate(chances["fear"][:, 1], base_rate), unheard & ~rows.calm
    figures["fear"] |= {
        "auc": round(float(metrics.auc(rows.label[acted] == FEAR, fear[acted])), 3),
        "recall": round(float(np.mean(fear[acted & (rows.label == FEAR)] >= 0.5)), 3),
    }
    likeness = fit_likeness(rows, space, x, calm, training & enrolled)
    return Fitted(heads, likeness, base_rate, _alert_threshold(rows, fear, unheard), figures)


def _handicaps(calm_log_odds: np.ndarray) -> np.ndarray:
    """Most talk is calm: how far to hold back each emotion so that it seldom claims calm speech."""
    leads = calm_log_odds - calm_log_odds[:, [NEUTRAL]]
    return np.maximum(np.quantile(leads, 1 - _CALM_CLAIMED, axis=0), 0)


def _alert_threshold(rows: Rows, fear: np.ndarray, among: np.ndarray) -> float:
    """High enough for calm talk and, for television, as high as catching episodes allows."""

    def peaks(chosen: np.ndarray, length: int) -> list[float]:
        found = []
        for person, copy in sorted(set(zip(rows.person[chosen], rows.copy[chosen], strict=True))):
            said = fear[chosen & (rows.person == person) & (rows.copy == copy)]
            for run in np.array_split(said, max(len(said) // length, 1)):
                total = peak = 0.0
                for probability in run:
                    total = gather(total, probability, gap_s=1)
                    peak = max(peak, total * (probability >= 0.5))
                found.append(peak)
        return found

    hours = np.count_nonzero(among & rows.calm) * np.mean(CALM_PIECE_S) / 3600
    calm = sorted(peaks(among & rows.calm, len(fear)))[-1 - int(_FALSE_ALERTS_AN_HOUR * hours)]
    episodes = np.quantile(peaks(among & (rows.label == FEAR), 3), 1 - _EPISODES_CAUGHT)
    return round(float(max(calm + 0.01, episodes, USUAL_THRESHOLD)), 2)
