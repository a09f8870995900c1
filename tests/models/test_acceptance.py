"""The shipped models on real recordings that trained nothing. Retraining must not lower these."""

import numpy as np
import pytest

from models.extractor import measure_samples
from models.model import load_model
from models.training import data_folder, metrics
from models.utterances import find_utterances
from tests import unseen


def readings(model, samples, **options):
    return [model.decide(one) for one in measure_samples(samples, model.measurer, **options)]


@pytest.mark.parametrize(
    ("name", "condition", "step", "least_auc", "least_recall"),
    [
        ("default", unseen.as_recorded, 5, 0.83, 0.42),
        ("default", unseen.in_a_room, 5, 0.78, 0.42),
        ("accurate", unseen.as_recorded, 13, 0.85, 0.55),
    ],
)
def test_acted_fear_is_found(data, name, condition, step, least_auc, least_recall):
    model, clips = load_model(name), unseen.acted(data)[::step]
    heard = [readings(model, condition(data, clip), whole=True) for clip in clips]
    chances = np.array([found[0].fear.probability if found else 0 for found in heard])
    fear = np.array([clip.label == "fear" for clip in clips])
    assert metrics.auc(fear, chances) >= least_auc
    assert np.mean(chances[fear] >= 0.5) >= least_recall


def test_calm_old_strangers_in_strange_rooms_are_neutral_and_not_afraid(data):
    model, clips = load_model("default"), data_folder.calm_clips(data, trainable=False)
    heard = [one for clip in clips for one in readings(model, unseen.in_a_room(data, clip))]
    assert np.mean([one.emotion.label == "neutral" for one in heard]) > 0.8
    assert np.mean([one.fear.detected for one in heard]) < 0.015


def test_the_gate_passes_single_words_and_screams_but_few_household_sounds(data):
    def passed(paths):
        return np.mean([bool(find_utterances(data_folder.sound(path))) for path in paths])

    assert passed(unseen.household(data)) < 0.04
    assert passed(clip.path for clip in data_folder.word_clips(data, trainable=False)[::8]) > 0.85
    screams = data_folder.cry_clips(data, ["scream"], trainable=False)
    assert passed(clip.path for clip in screams) > 0.3
