from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn import metrics as reference

from models.heads import at_base_rate
from models.training import metrics
from models.training.calibration import (
    calibrate,
    highest_base_rate,
    safe_base_rate,
)

SEEDS = st.integers(0, 10_000)


@given(SEEDS)
def test_weighted_metrics_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    y = np.arange(80) % 3 == 0
    score = np.round(random.normal(y, 1), 1)  # with ties
    weights = random.integers(0, 4, (3, 80)).astype(float)
    predicted = (score > 0.5).astype(int)
    for row, w in enumerate(weights):
        area = reference.roc_auc_score(y, score, sample_weight=w)
        assert metrics.auc(y, score, weights)[row] == pytest.approx(area)
        fpr, tpr, _ = reference.roc_curve(y, score, sample_weight=w, drop_intermediate=False)
        recall = metrics.recall_at_fpr(y, score, weights, fpr=0.1)[row]
        assert recall == pytest.approx(tpr[fpr <= 0.1 + 1e-9].max())
        balanced = reference.balanced_accuracy_score(y, predicted, sample_weight=w)
        assert metrics.unweighted_recall(y, predicted, weights)[row] == pytest.approx(balanced)
    assert (
        metrics.confusion(y * 1, predicted, 2) == reference.confusion_matrix(y, predicted)
    ).all()


@pytest.mark.parametrize("only", [True, False])
def test_one_class_alone_gives_no_figure(only):
    y, score = np.full(5, only), np.arange(5.0)
    assert np.isnan(metrics.auc(y, score))
    assert np.isnan(metrics.recall_at_fpr(y, score))


def test_calibration_error_is_measured_at_even_odds():
    y = np.r_[np.zeros(90, int), np.ones(10, int)]
    assert metrics.calibration_error(y, np.full((100, 2), 0.5)) == pytest.approx(0)
    assert metrics.calibration_error(y, np.tile([0.9, 0.1], (100, 1))) == pytest.approx(0.4)


def test_an_interval_counts_speakers_and_not_their_clips():
    right = np.repeat(np.arange(100) < 50, 20)
    share = partial(metrics.share, right, np.ones(2000, bool))
    estimate = metrics.estimate(share, np.repeat(np.arange(100), 20))
    assert estimate.value == 0.5
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * 0.05, rel=0.15)
    assert np.isnan(metrics.estimate(share, np.zeros(2000)).low)


def test_calibration_finds_the_true_odds_whatever_the_imbalance():
    y = (np.arange(40_000) % 10 == 0).astype(int)
    x = np.random.default_rng(0).normal(2 * y - 1, 1)  # the log likelihood ratio is 2x
    scores = np.column_stack([np.zeros_like(x), 7 * x + 3])
    assert calibrate(scores, y).probabilities(scores)[:, 1] == pytest.approx(expit(2 * x), abs=0.02)


def test_a_classifier_worse_than_chance_is_not_turned_round():
    y = np.arange(100) % 2
    scores = np.eye(2)[1 - y]
    assert calibrate(scores, y).probabilities(scores) == pytest.approx(0.5, abs=1e-3)


def test_a_few_separable_rows_do_not_give_certainty():
    y = np.arange(8) % 2
    assert calibrate(np.eye(2)[y], y).probabilities(np.eye(2)).max() == pytest.approx(
        5 / 6, abs=0.01
    )


@given(SEEDS, st.integers(1, 1000), st.sampled_from([1, 2, 6]))
def test_the_base_rate_is_the_highest_that_detects_one_calm_utterance_in_100(seed, count, digits):
    calm = np.random.default_rng(seed).uniform(0.1, 0.9, count).round(digits)
    rate = highest_base_rate(calm)
    assert np.mean(at_base_rate(calm, rate).round(4) >= 0.5) <= 0.01  # as it is published
    assert np.mean(at_base_rate(calm, rate * 1.002) >= 0.5) > 0.01


@pytest.mark.parametrize("count", [10, 80, 230, 2000])
def test_nine_samples_of_calm_in_ten_give_a_rate_that_is_safe_for_all_calm(count):
    samples = np.random.default_rng(0).normal(-2, 1, (300, count))
    rates = np.array([safe_base_rate(expit(odds)) for odds in samples])
    truly_detected = norm(-2, 1).sf(-logit(rates))
    assert 0.85 < np.mean(truly_detected <= 0.01) < 0.98


def test_copies_of_few_recordings_do_not_narrow_the_margin():
    calm = expit(np.random.default_rng(0).normal(-2, 1, 40))
    assert safe_base_rate(calm.repeat(10), 40) == pytest.approx(safe_base_rate(calm), rel=0.05)
