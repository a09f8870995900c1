"""Learns to tell speech and cries from the coughs, snores and animals that the gate lets by."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from models.bundle import Weights
from models.networks.student import Student
from models.training.networks.lessons import Lesson, is_vocal

VERSION = 2
_MOST_OF_A_GROUP = 2500  # lessons
# Each group's share of its class. Cries are few, and the hardest to tell.
_SHARES = {"cries": 0.45, "words": 0.2, "speech": 0.35, "rivals": 0.7, "household": 0.3}


def train(student: Weights, lessons: Sequence[Lesson], seed: int) -> Weights:
    """Two log-odds from the student's embedding: that a sound is vocal, and then wordless."""
    x, groups, weights = _examples(student, lessons, seed)
    vocal, scale = np.isin(groups, ("cries", "words", "speech")), np.sqrt(x.var(axis=0).sum())
    fits = [
        LogisticRegression(max_iter=500).fit(x[among] / scale, y[among], weights[among])
        for among, y in ((np.ones_like(vocal), vocal), (vocal, groups == "cries"))
    ]
    return {
        "weights": (np.vstack([fit.coef_ for fit in fits]).T / scale).astype(np.float32),
        "bias": np.concatenate([fit.intercept_ for fit in fits]).astype(np.float32),
    }


def _examples(
    student: Weights, lessons: Sequence[Lesson], seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    embed, random = Student(student).embed, np.random.default_rng(seed)
    groups = np.array([_group(lesson) for lesson in lessons])
    rows = []
    for group, share in _SHARES.items():
        chosen = random.permutation(np.flatnonzero(groups == group))[:_MOST_OF_A_GROUP]
        rows += [
            (embed(hearing), group, share * _MOST_OF_A_GROUP / len(chosen))
            for number in chosen
            for hearing in lessons[number].hearings.astype(np.float32)
        ]
    x, names, weights = map(np.array, zip(*rows, strict=True))
    return x, names, weights


def _group(lesson: Lesson) -> str:
    clip = lesson.clip
    if clip.corpus == "cries" and clip.label != "other":
        return "cries" if is_vocal(clip) else "rivals"
    return clip.corpus if clip.corpus in _SHARES.keys() - {"cries"} else "speech"
