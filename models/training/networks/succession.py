"""Carries personal baselines over to a new student, since no audio is kept to enrol them again."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import Ridge

from models.bundle import Bundle, Weights, checksum
from models.networks.student import Student
from models.training.clips import CALM
from models.training.networks.lessons import Lesson

VERSION = 1


def fit_succession(earlier: Bundle, student: Weights, lessons: Sequence[Lesson]) -> Weights:
    """Affine maps to this student's embedding, named by the checksum of each student before it.

    Each has its offset as the last row.
    """
    calm = [
        lesson.hearings[number % len(lesson.hearings)].astype(np.float32)
        for number, lesson in enumerate(lessons)
        if lesson.clip.label in CALM
    ]
    before, after = (
        np.array(list(map(Student(weights).embed, calm)))
        for weights in (earlier.network("student"), student)
    )
    fit = Ridge(alpha=before.var(axis=0).mean()).fit(before, after)
    step = np.vstack([fit.coef_.T, fit.intercept_])
    maps = {str(checksum(earlier.network("student"))): step}
    for name, older in earlier.networks.get("succession", {}).items():
        maps[name] = np.vstack([older[:-1] @ step[:-1], older[-1] @ step[:-1] + step[-1]])
    return {name: one.astype(np.float16) for name, one in maps.items()}
