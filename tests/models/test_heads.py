from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsOneClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from models.heads import KINDS, Head, at_base_rate
from models.training.estimators import LOGISTIC_C, VARIANCE_FLOOR, fit_classifier, neighbours_for

NAMES = tuple("abcdef")


@pytest.fixture(params=[2, 5], ids=["two classes", "five classes"])
def problem(request):
    x, y = make_classification(
        600, 6, n_informative=5, n_redundant=0, n_classes=request.param, random_state=0
    )
    x = x * [1, 10, 100, 0.1, 1, 1] + 50
    return x[:400], y[:400], x[400:], tuple("vwxyz"[: request.param])


def both(kind, reference, problem):
    x, y, test, classes = problem
    fitted = make_pipeline(StandardScaler(), reference).fit(x, y)
    return fit_classifier(kind, x, y, NAMES, classes), fitted, test


def test_logistic_equals_scikit_learn(problem):
    reference = LogisticRegression(C=LOGISTIC_C, class_weight="balanced")
    head, fitted, test = both("logistic", reference, problem)
    assert head.probabilities(test) == pytest.approx(fitted.predict_proba(test))


def test_naive_bayes_equals_scikit_learn_at_even_odds(problem):
    even = np.full(len(problem[3]), 1 / len(problem[3]))
    head, fitted, test = both(
        "bayes", GaussianNB(priors=even, var_smoothing=VARIANCE_FLOOR), problem
    )
    assert head.probabilities(test) == pytest.approx(fitted.predict_proba(test), abs=2e-4)


def test_knn_counts_the_votes_that_scikit_learn_does(problem):
    k = neighbours_for(400)
    head, fitted, test = both("knn", KNeighborsClassifier(k), problem)
    votes = np.exp(head.scores(test) - head.bias) - 0.5 / k
    assert votes == pytest.approx(fitted.predict_proba(test), abs=1e-9)


def test_svm_agrees_with_scikit_learn_wherever_a_class_wins_every_duel(problem):
    reference = OneVsOneClassifier(LinearSVC(class_weight="balanced", dual=False))
    head, fitted, test = both("svm", reference, problem)
    scores = head.scores(test)
    clear = scores.max(axis=1) > 0
    assert clear.mean() > 0.8
    assert (scores.argmax(axis=1) == fitted.predict(test))[clear].all()


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"rivals"}))
def test_one_row_gets_what_it_gets_in_a_batch(kind, problem):
    x, y, test, classes = problem
    head = fit_classifier(kind, x, y, NAMES, classes)
    batch = head.probabilities(test)
    assert batch.sum(axis=1) == pytest.approx(1)
    assert head.probabilities(test[7:8])[0] == pytest.approx(batch[7])
    assert np.isfinite(head.probabilities(test * 1e6)).all()


def test_a_clipped_head_is_not_swayed_by_how_wild_a_feature_is(problem):
    x, y, _, classes = problem
    head = fit_classifier("clipped", x, y, NAMES, classes)
    wild, wilder = head.probabilities(head.mean + np.outer([3, 3000], head.scale))
    assert wild == pytest.approx(wilder)


def test_a_base_rate_multiplies_the_odds():
    assert at_base_rate(0.9, 0.1) == pytest.approx(0.5)
    assert at_base_rate(np.array([0, 0.5, 1]), 0.2) == pytest.approx([0, 0.2, 1])


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"mean": np.zeros(3)}, "mean has the wrong shape"),
        ({"weights": np.zeros(2)}, "weights has the wrong shape"),
        ({"scale": np.zeros(2)}, "scale must be positive"),
        ({"bias": np.array([0, np.nan])}, "bias is not finite"),
        ({"reliability": 1.5}, "reliability"),
        ({"kind": "forest"}, "unknown kind"),
        ({"kind": "knn"}, "a knn head has the arrays"),
    ],
)
def test_parts_that_do_not_fit_are_refused(change, complaint):
    parts = {"mean": [0, 0], "scale": [1, 1], "weights": [1, 2], "bias": 0, "reliability": 0.7}
    head = Head.logistic(("a", "b"), ("no", "yes"), **parts)
    with pytest.raises(ValueError, match=complaint):
        replace(head, **change)
