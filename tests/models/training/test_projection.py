from pathlib import Path

import numpy as np
import pytest

from models.embedders import feature_names
from models.training.clips import Clip
from models.training.dataset import Dataset
from models.training.projection import Projection, fit_projected, fit_steady
from models.training.tasks import EMOTION, FEAR, Examples, own_task

LABELS = ("anger", "fear", "joy", "neutral", "sadness", "disgust")


def rows(labels=LABELS):
    """300 recordings, and a copy of each."""
    random, label = np.random.default_rng(0), np.arange(600) % len(labels)
    x = (random.normal(size=(600, 256)) + label[:, None] * random.normal(size=256) / 9) * 7 + 3
    clips = [Clip(Path(str(n)), "made", str(n % 7), labels[label[n]]) for n in range(300)]
    return Dataset(
        2 * clips, feature_names("student"), x, np.zeros((600, 2)), np.arange(600) // 300
    )


def by_scikit_learn(examples):
    z = Projection(examples.data, examples.taught).transform(examples.data.x)
    model = fit_projected(z, examples)
    return dict(zip(model.classes_, model.predict_proba(z).T, strict=True))


@pytest.mark.parametrize("labels", [LABELS, ("calm", "fear")])
def test_the_exported_fear_head_equals_scikit_learns(labels):
    examples = Examples.of(FEAR, rows(labels))
    chances = by_scikit_learn(examples)
    chances["neutral"] = chances["neutral"] * np.exp(FEAR.margins["neutral"])
    expected = chances["fear"] / sum(chances.values())
    assert fit_steady(examples).probabilities(examples.data.x)[:, 1] == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize("own", [False, True])
def test_any_other_exported_head_equals_scikit_learns(own):
    data = rows(("settled", "agitated") if own else LABELS)
    examples = Examples.of(own_task("mood", data.clips) if own else EMOTION, data)
    expected = np.column_stack([by_scikit_learn(examples)[name] for name in examples.classes])
    assert fit_steady(examples).probabilities(examples.data.x) == pytest.approx(expected, abs=1e-4)


def test_what_tells_a_copy_from_its_recording_is_not_heard():
    data = rows()
    data.x[300:] += 5 * np.random.default_rng(1).normal(size=256)
    z = Projection(data, data.each("label")).transform(data.x)
    assert z[300:].mean(axis=0) == pytest.approx(z[:300].mean(axis=0), abs=1e-4)
