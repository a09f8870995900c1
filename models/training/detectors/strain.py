"""Finds how fear moves a voice away from its own calm, in the same room."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from dsp.units import Floats
from models.embedders import feature_names
from models.training.clips import CALM
from models.training.dataset import Dataset
from models.training.recipes.enrolment import baselines
from models.training.recipes.teaching import recording_weights

VERSION = 1
# Fear against the moods of an ordinary day. As rivals, anger and joy cost too many cries.
_SHARES = {"fear": 1.0, "neutral": 0.5, "calm": 0.3, "sadness": 0.2}
_EVIDENCE = 3000  # the rows count as so many, against the prior


def train(rows: Dataset, data: Path, seed: int) -> Floats:
    """Weights on the student's embedding, under which a voice's calm talk has a deviation of 1."""
    rows = rows.only(feature_names("student"))
    enrolled, usual = baselines(rows, seed)
    departures, labels = rows.x - usual, rows.each("label")
    worth, weights = recording_weights(data, rows), np.zeros(len(rows))
    for label, share in _SHARES.items():
        among = enrolled & (labels == label)
        weights[among] = _EVIDENCE * share * worth[among] / worth[among].sum()
    x, taught = departures / np.sqrt(rows.x.var(axis=0).sum()), weights > 0
    fit = LogisticRegression(max_iter=500).fit(x[taught], labels[taught] == "fear", weights[taught])
    direction = fit.coef_[0]
    calm = departures[enrolled & np.isin(labels, CALM)]
    return (direction / (calm @ direction).std()).astype(np.float32)
