from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from dsp.errors import QuaverError
from dsp.features import NAMES
from models import rules
from models.training.clips import Clip
from models.training.dataset import Dataset
from models.training.departures import against_neutral
from models.training.rule_model import RuleClassifier

VOICE24 = NAMES["voice24"]
PLANTED = {"aro": 1.5, "ins": 0.5, "pos": 1.0, "neg": 0.25, "dep": 0.75}
Z = np.random.default_rng(0).normal(0, 2, (3000, 24))
LABELS = np.array([rules.judge(dict(zip(VOICE24, z, strict=True)), PLANTED)[0] for z in Z])


@parametrize_with_checks([RuleClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_finds_the_thresholds_that_made_the_labels_and_judges_as_the_monitor_does():
    model = RuleClassifier().fit(Z, LABELS)
    assert model.thresholds_ == PLANTED
    assert (model.predict(Z) == LABELS).all()


def test_a_given_threshold_is_left_alone():
    assert RuleClassifier(thresholds={"dep": 3}).fit(Z, LABELS).thresholds_["dep"] == 3


def test_it_works_in_a_pipeline_on_named_columns():
    reverse = FunctionTransformer(np.fliplr)
    pipeline = make_pipeline(reverse, RuleClassifier(features=VOICE24[::-1]))
    assert cross_val_score(pipeline, Z, LABELS, cv=2).min() > 0.99


def voices(speakers, labels, pitches):
    clips = [Clip(Path(), "made", *pair) for pair in zip(speakers, labels, strict=True)]
    x = np.zeros((len(clips), 24))
    x[:, 0] = pitches
    return Dataset(clips, VOICE24, x, np.zeros((len(clips), 2)), np.zeros(len(clips), int))


def test_each_speaker_is_measured_against_their_own_other_neutral_clips():
    data = voices("aaabbb", ["neutral", "neutral", "fear"] * 2, [90, 110, 150, 190, 210, 250])
    z = against_neutral(data, usual=np.full(24, 20.0))[:, 0]
    assert z[:3] == pytest.approx(z[3:])
    assert z[:2] == pytest.approx([-1, 1])  # 20 Hz from the one other clip


def test_a_speaker_without_neutral_clips_is_named():
    with pytest.raises(QuaverError, match="made/a"):
        against_neutral(voices("aa", ["neutral", "fear"], [1, 2]))
