"""Turns a classifier's scores into probabilities, and chooses how readily fear is called."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit
from scipy.stats import binom, nct, norm

from models.heads import Array, Head, softmax
from models.training.metrics import even_odds

LEAST_RATE = 1e-9
MOST_CALM_DETECTED = 0.01
CONFIDENCE = 0.9
# With fewer, even the highest may lie below the 99th percentile more than one time in ten.
ENOUGH_CALM = math.ceil(math.log(1 - CONFIDENCE, 1 - MOST_CALM_DETECTED))
_ROUNDING = 1e-3  # a published probability has four digits, and 0.49996 would count as detected


class Calibration(NamedTuple):
    slope: float
    offsets: Array  # (classes,)

    def probabilities(self, scores: Array) -> Array:
        return softmax(self.slope * scores + self.offsets)

    def apply(self, head: Head) -> Head:
        """The head whose scores these were, with the calibration folded into its weights."""
        bias = self.slope * head.bias + self.offsets
        return replace(head, weights=self.slope * head.weights, bias=bias)


def calibrate(scores: Array, y: np.ndarray, weights: Array | None = None) -> Calibration:
    """Fit even-odds probabilities to `scores` (n, classes) of rows that the classifier never saw.

    The slope is never negative, so a classifier that does worse than chance says "no idea".
    """
    classes = scores.shape[1]
    even = even_odds(y, weights)
    # Platt's soft targets: a few separable rows must not give certainty.
    doubt = 1 / (np.bincount(y, minlength=classes)[y, None] + classes)
    targets = np.where(y[:, None] == np.arange(classes), 1 - (classes - 1) * doubt, doubt)

    def loss(parameters: Array) -> tuple[float, Array]:
        logs = log_softmax(parameters[0] * scores + parameters[1:], axis=1)
        excess = even[:, None] * (np.exp(logs) - targets)
        return -even @ (targets * logs).sum(axis=1), np.r_[(excess * scores).sum(), excess.sum(0)]

    bounds = [(0, None)] + [(None, None)] * classes
    found = minimize(loss, np.r_[1.0, np.zeros(classes)], jac=True, bounds=bounds).x
    return Calibration(float(found[0]), found[1:])


def highest_base_rate(calm: Array, *, detected: float = MOST_CALM_DETECTED) -> float:
    """The highest base rate that detects at most `detected` of calm even-odds probabilities."""
    return _rate_that_spares(np.sort(calm)[::-1][int(detected * len(calm) + 1e-9)])


def safe_base_rate(calm: Array, recordings: int | None = None) -> float:
    """The same for calm speech yet to come, of which `calm` is only a sample.

    It is a tolerance limit: by rank given ENOUGH_CALM, or else taking the log-odds as normal.
    Where `calm` holds augmented copies, it counts only as its number of `recordings`.
    """
    count = len(calm) if recordings is None else recordings
    if count >= ENOUGH_CALM:
        allowed = binom.ppf(1 - CONFIDENCE, count, MOST_CALM_DETECTED) - 1
        return highest_base_rate(calm, detected=allowed / count)
    if count < 2:
        return LEAST_RATE
    odds = logit(calm.clip(LEAST_RATE, 1 - LEAST_RATE))
    reach = nct.ppf(CONFIDENCE, count - 1, norm.isf(MOST_CALM_DETECTED) * count**0.5) / count**0.5
    highest = np.quantile(calm, 1 - 1 / (count + 1), method="higher")  # of so many recordings
    return _rate_that_spares(max(expit(odds.mean() + reach * odds.std(ddof=1)), highest))


def _rate_that_spares(probability: float) -> float:
    return float(max((1 - probability) * (1 - _ROUNDING), LEAST_RATE))
