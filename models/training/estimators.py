"""Fits scikit-learn's classifiers, and exports each as a `Head` that is not yet calibrated."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsOneClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from models.heads import KINDS, Array, Head
from models.training.metrics import even_odds

LOGISTIC_C = 0.1
VARIANCE_FLOOR = 1e-3  # or a flag that one class never shows would veto that class outright
MOST_NEIGHBOURS = 101


def neighbours_for(rows: int) -> int:
    """The usual square root, made odd. A handful of votes could not tell a 1% tail."""
    return min(int(np.sqrt(rows)) | 1, MOST_NEIGHBOURS)


def fit_classifier(
    kind: str, x: Array, y: np.ndarray, features: tuple[str, ...], classes: tuple[str, ...]
) -> Head:
    """`y` holds positions in `classes`, and each must occur."""
    if kind in ("logistic", "clipped"):
        return fit_logistic(x, y, features, classes, kind=kind)
    scaler = StandardScaler().fit(x)
    arrays = {"svm": _svm, "bayes": _bayes, "knn": _knn}[kind](scaler.transform(x), y, len(classes))
    bias = -np.log(np.bincount(y)) if kind == "knn" else np.zeros(len(classes))  # to even odds
    weights = np.eye(len(classes))
    return Head(features, classes, scaler.mean_, scaler.scale_, weights, bias, 0.0, kind, arrays)


def fit_logistic(
    x: Array,
    y: np.ndarray,
    features: tuple[str, ...],
    classes: tuple[str, ...],
    *,
    kind: str = "logistic",
    c: float = LOGISTIC_C,
    weights: Array | None = None,
) -> Head:
    """At even odds; `weights` share out each class's part among its rows."""
    scaler = StandardScaler().fit(x)
    model = LogisticRegression(max_iter=2000)
    evidence = KINDS[kind].evidence(scaler.transform(x), {})
    model.fit(evidence, y, sample_weight=c * len(y) * even_odds(y, weights))
    head = Head.logistic(
        features,
        classes,
        mean=scaler.mean_,
        scale=scaler.scale_,
        weights=model.coef_,
        bias=model.intercept_,
        reliability=0.0,
    )
    return replace(head, kind=kind)


def _svm(z: Array, y: np.ndarray, classes: int) -> dict[str, np.ndarray]:
    duels = OneVsOneClassifier(LinearSVC(class_weight="balanced", dual=False)).fit(z, y)
    planes = np.zeros((classes, classes, z.shape[1] + 1))
    for (loser, winner), duel in zip(
        combinations(range(classes), 2), duels.estimators_, strict=True
    ):
        planes[winner, loser] = np.r_[duel.coef_[0], duel.intercept_]
        planes[loser, winner] = -planes[winner, loser]
    rivals = planes[~np.eye(classes, dtype=bool)].reshape(classes, classes - 1, -1)
    return {"normals": rivals[..., :-1], "offsets": rivals[..., -1]}


def _bayes(z: Array, y: np.ndarray, classes: int) -> dict[str, np.ndarray]:
    model = GaussianNB(var_smoothing=VARIANCE_FLOOR).fit(z, y)
    return {"means": model.theta_, "variances": np.maximum(model.var_, VARIANCE_FLOOR)}


def _knn(z: Array, y: np.ndarray, classes: int) -> dict[str, np.ndarray]:
    order = np.random.default_rng(0).permutation(len(y))  # so ties do not favour the first label
    return {
        "points": z[order].astype(np.float32),
        "ballots": np.eye(classes, dtype=np.uint8)[y[order]],
        "k": np.array([neighbours_for(len(y))]),
    }
