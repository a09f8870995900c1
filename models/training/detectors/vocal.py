"""Learns to tell speech and cries from the coughs, snores and animals that the gate lets by."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from models.bundle import Weights
from models.networks.student import Student
from models.training.networks.lessons import Lesson, is_vocal

VERSION = 1
_MOST_OF_A_GROUP = 2500  # lessons
# Each group's share of its class. Cries are few, and the hardest to tell.
_SHARES = {"cries": 0.45, "words": 0.2, "speech": 0.35, "rivals": 0.7, "household": 0.3}


def train(student: Weights, lessons: Sequence[Lesson], seed: int) -> Weights:
    """Log-odds at even odds, from the student's embedding."""
    x, vocal, weights = examples(student, lessons, seed)
    scale = np.sqrt(x.var(axis=0).sum())
    fit = LogisticRegression(max_iter=500).fit(x / scale, vocal, weights)
    return {"weights": (fit.coef_[0] / scale).astype(np.float32), "bias": fit.intercept_}


def examples(
    student: Weights, lessons: Sequence[Lesson], seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    embed, random = Student(student).embed, np.random.default_rng(seed)
    groups = np.array([_group(lesson) for lesson in lessons])
    rows = []
    for group, share in _SHARES.items():
        chosen = random.permutation(np.flatnonzero(groups == group))[:_MOST_OF_A_GROUP]
        rows += [
            (embed(hearing), is_vocal(lessons[number].clip), share * _MOST_OF_A_GROUP / len(chosen))
            for number in chosen
            for hearing in lessons[number].hearings.astype(np.float32)
        ]
    x, vocal, weights = map(np.array, zip(*rows, strict=True))
    return x, vocal, weights


def _group(lesson: Lesson) -> str:
    clip = lesson.clip
    if clip.corpus == "cries" and clip.label != "other":
        return "cries" if is_vocal(clip) else "rivals"
    return clip.corpus if clip.corpus in _SHARES.keys() - {"cries"} else "speech"
