"""The space that the heads are fitted in. It is linear, so it folds into their weights."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from dsp import features
from models.embedders import feature_names
from models.heads import CLASSES, Head
from models.training.recipes.rows import FEAR, NEUTRAL, Rows

PLAIN_SETS = tuple(features.NAMES)
# The plain features that do not depend on gain or length, and have no long tail.
_PLAIN = (
    *features.NAMES["prosody"],
    *("sprate", "arate", "ham", "slope", "hilow", "jittastd", "enstd", "fin"),
    *("cppm", "cppv", "cppsv", "rbrm", "voiced_share", "platitude", "peak_share"),
    *("f0_max_position", "f0_min_position"),
)
_DIRECTIONS = 200
_CORPUS_REMOVED = 0.7  # some of that difference is reading aloud, which is truly calm
# Calm is fear's commonest rival, so fear must beat it by more than it beats the other emotions.
CALM_MARGIN = 1.0  # log-odds


class Recipe(NamedTuple):
    embedding: str
    standardised: bool  # the student's outputs already come scaled by their importance
    plain_weight: float  # of each plain feature, beside an embedding whose total variance is 1
    c: float


def feature_matrix(rows: Rows, recipe: Recipe) -> tuple[tuple[str, ...], np.ndarray]:
    names = [name for each in PLAIN_SETS for name in feature_names(each)]
    plain = np.hstack([rows.features[each] for each in PLAIN_SETS])
    chosen = plain[:, [names.index(name) for name in _PLAIN]]
    return (*_PLAIN, *feature_names(recipe.embedding)), np.hstack(
        [chosen, rows.features[recipe.embedding]]
    )


class Space:
    """Scales features, keeps their steady directions, and drops those that betray the corpus."""

    def __init__(self, rows: Rows, x: np.ndarray, among: np.ndarray, recipe: Recipe) -> None:
        self.mean, self.scale = x[among].mean(axis=0), x[among].std(axis=0)
        embedded = slice(len(_PLAIN), None)
        if not recipe.standardised:
            self.scale[embedded] = np.sqrt(np.mean(self.scale[embedded] ** 2))
        size = np.sqrt(x.shape[1] - len(_PLAIN))
        self.scale[: len(_PLAIN)] /= recipe.plain_weight * size
        standard = (x - self.mean) / self.scale
        self.projection = rows.steady_directions(standard, among, _DIRECTIONS) / np.float32(size)
        z = standard @ self.projection

        def gap(these: np.ndarray, those: np.ndarray) -> np.ndarray:
            return z[among & these].mean(axis=0) - z[among & those].mean(axis=0)

        # Most clean recordings are calm ones, so a head would otherwise take clean for neutral.
        clean, cremad = rows.copy == 0, rows.corpus == "cremad"
        cleanness = [gap(part & clean, part & ~clean) for part in (rows.calm, cremad)]
        corpus = gap(rows.calm, cremad & (rows.label == NEUTRAL))
        unwanted = np.linalg.qr(np.column_stack([*cleanness, corpus]))[0]
        removed = unwanted * np.array([1, 1, _CORPUS_REMOVED], np.float32)
        self.projection -= self.projection @ unwanted @ removed.T

    def transform(self, x: np.ndarray) -> np.ndarray:
        return (x - self.mean) / self.scale @ self.projection

    def emotion_head(self, fitted: LogisticRegression, names: tuple[str, ...]) -> Head:
        """A classifier of transformed rows, as a head over the raw features."""
        return Head.logistic(
            names,
            CLASSES["emotion"],
            mean=self.mean,
            scale=self.scale,
            weights=fitted.coef_ @ self.projection.T,
            bias=fitted.intercept_,
            reliability=0.5,
        )

    def fear_head(self, fitted: LogisticRegression, names: tuple[str, ...]) -> Head:
        """Fear against each other emotion in turn, which carries over better than against all."""
        rivals = np.arange(len(fitted.classes_)) != FEAR
        intercepts = fitted.intercept_ + CALM_MARGIN * (fitted.classes_ == NEUTRAL)
        duels = {
            "normals": ((fitted.coef_[FEAR] - fitted.coef_[rivals]) @ self.projection.T)[None],
            "offsets": (intercepts[FEAR] - intercepts[rivals])[None],
        }
        output = np.array([[0.0], [1.0]]), np.zeros(2)
        return Head(names, CLASSES["fear"], self.mean, self.scale, *output, 0.5, "rivals", duels)
