from pathlib import Path

import numpy as np
import pytest

from dsp.features import NAMES
from models.bundle import load_bundle
from models.training import deception
from models.training.clips import Clip
from models.training.dataset import Dataset
from models.training.tasks import DECEPTION, Examples

COLUMNS = sum((NAMES[name] for name in deception.SETS), ())


def trial(y, speakers, sexes, x=None):
    clips = [
        Clip(
            Path(f"{who}-{label}"), "made", f"s{who}", ("truth", "lie")[label], sex, case=f"c{who}"
        )
        for label, who, sex in zip(y, speakers, sexes, strict=True)
    ]
    x = np.zeros((len(y), len(COLUMNS))) if x is None else x
    return Dataset(clips, COLUMNS, x, np.zeros((len(y), 2)), np.zeros(len(y), int))


def test_fair_recall_gives_no_credit_for_sex_or_for_one_talkative_speaker():
    speakers, sexes = [0] * 20 + [1, 2, 3, 4, 5], "f" * 22 + "mmm"
    examples = Examples.of(DECEPTION, trial([1] * 21 + [0, 0, 0, 1], speakers, sexes))
    by_sex = np.eye(2)[[int(sex == "f") for sex in sexes]]
    assert deception.fair_recall(examples, by_sex).value == pytest.approx(0.5)
    knows_one = np.eye(2)[[int(speaker == 0) for speaker in speakers]]
    assert deception.fair_recall(examples, knows_one).value == pytest.approx(0.5 + 1 / 8)


@pytest.mark.parametrize(("cue", "reliability"), [(0, 0.5), (2, 0.84)])
def test_the_head_learns_a_true_cue_and_never_sex(monkeypatch, cue, reliability):
    speakers = np.repeat(np.arange(100), 10)
    woman = speakers < 50
    y = (woman ^ (speakers % 5 == 0)).astype(int)  # sex alone is right four times in five
    x = np.random.default_rng(0).normal(size=(1000, len(COLUMNS)))
    x[:, COLUMNS.index("pm")] += 6 * woman
    x[:, COLUMNS.index("cppm")] += cue * y
    data = trial(y, speakers, np.where(woman, "f", "m"), x)
    monkeypatch.setattr(deception, "load_corpus", lambda *_, **__: [])
    monkeypatch.setattr(deception, "prepare", lambda *_, **__: data)
    monkeypatch.setattr(deception, "REPEATS", 1)
    monkeypatch.setattr(deception, "CHOICES", [(("voice24",), 0.1)])

    head, figures = deception.deception_head(Path())
    assert head.reliability == pytest.approx(reliability, abs=0.05)
    assert figures["by speaker"]["sex only"]["accuracy"]["value"] == 0.8
    liars = head.probabilities(data.only(head.features).x)[:, 1]
    assert liars[woman & (y == 1)].mean() == pytest.approx(
        liars[~woman & (y == 1)].mean(), abs=0.06
    )


def test_the_paper_model_learned_only_from_corpora_that_allow_it():
    bundle = load_bundle("paper")
    corpora = {task: set(source["corpora"]) for task, source in bundle.training_data.items()}
    assert corpora["deception"] == {"trial"}
    assert corpora["fear"] | corpora["emotion"] <= {"emodb", "cremad"}
    assert all("enm" not in head.features for head in bundle.heads.values())
