from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from dsp.errors import QuaverError
from models.heads import KINDS
from models.training import metrics
from models.training.clips import Clip
from models.training.cross_validation import Method, cross_validate, fit_head
from models.training.dataset import Dataset
from models.training.evaluation import evaluate
from models.training.parallel import Work
from models.training.tasks import DECEPTION, Examples, groups_of


def examples(x, y, speakers, **more):
    clips = [
        Clip(
            Path(f"{row}.wav"),
            **{"corpus": "made"} | {name: values[row] for name, values in more.items()},
            speaker=str(speakers[row]),
            label=("truth", "lie")[y[row]],
            place=f"row {row}",
        )
        for row in range(len(y))
    ]
    names = tuple(f"f{column}" for column in range(x.shape[1]))
    return Examples.of(
        DECEPTION, Dataset(clips, names, x, np.zeros((len(y), 2)), np.zeros(len(y), int))
    )


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("classifier", sorted(KINDS.keys() - {"rivals"}))
def test_each_classifier_nears_the_best_possible_and_is_calibrated(random, classifier):
    y = (np.arange(1500) % 5 == 0).astype(int)
    x = np.column_stack([random.normal(2 * y), random.normal(size=1500)])
    chances = cross_validate(examples(x, y, np.arange(1500) // 50), Method(classifier))
    assert metrics.unweighted_recall(y, chances.argmax(axis=1)) == pytest.approx(0.84, abs=0.03)
    assert metrics.calibration_error(y, chances) < 0.06


def test_knowing_the_speaker_earns_nothing(random):
    speakers = np.repeat(np.arange(60), 10)
    x = random.normal(size=(60, 8))[speakers] + random.normal(0, 0.05, (600, 8))
    chances = cross_validate(examples(x, speakers % 2, speakers), Method("knn"))
    assert metrics.auc(speakers % 2, chances[:, 1]) < 0.65


@pytest.mark.parametrize("selector", ["fisher", "mrmr", "sfs"])
def test_a_speakers_labels_never_reach_their_own_probabilities(random, selector):
    speakers, y = np.repeat(np.arange(10), 8), np.arange(80) % 2
    x = random.normal(size=(80, 12)) + y[:, None] * 0.5
    flipped = np.where(speakers == 3, 1 - y, y)
    before, after = (
        cross_validate(examples(x, labels, speakers), Method(selector=selector))
        for labels in (y, flipped)
    )
    assert (before[speakers == 3] == after[speakers == 3]).all()
    assert (before != after).any()


def test_a_head_names_only_the_features_that_were_kept(random):
    y = np.arange(200) % 2
    x = random.normal(size=(200, 5)) + y[:, None] * [0, 0, 3, 0, 2]
    head = fit_head(examples(x, y, np.arange(200) // 10), Method("svm", "fisher", 2))
    assert head.features == ("f2", "f4")


def test_a_split_by_corpus_shows_a_cue_that_does_not_carry_over(random):
    y, corpus = np.arange(400) % 2, np.repeat(["a", "b"], 200)
    x = random.normal(size=(400, 2)) + 4 * y[:, None] * (corpus[:, None] == ["a", "b"])
    made = examples(x, y, np.arange(400) // 10, corpus=corpus)
    within, across = (cross_validate(made, Method(), split=s)[:, 1] for s in ("speaker", "corpus"))
    assert metrics.auc(y, within) > 0.95
    assert metrics.auc(y, across) < 0.65


def test_a_class_in_one_corpus_only_is_named(random):
    y = np.repeat([0, 1], 20)
    made = examples(random.normal(size=(40, 2)), y, np.arange(40) // 4, corpus=y.astype(str))
    with pytest.raises(QuaverError, match='row 0: the class "truth" is too small to split'):
        cross_validate(made, Method(), split="corpus")


def test_a_name_that_recurs_in_another_list_stays_on_one_side():
    made = examples(np.zeros((3, 1)), [0, 1, 0], ["03", "3", "4"], corpus=["may", "june", "june"])
    groups = groups_of(made.data, "speaker")
    assert groups[0] == groups[1] != groups[2]


def test_jobs_do_not_share_a_pool_of_blas_threads():
    with threadpool_limits(2):
        seen = list(Work(2).map("", lambda _: threadpool_info(), range(2)))
    assert {one["num_threads"] for its in seen for one in its if one["user_api"] == "blas"} == {1}


def test_a_speaker_in_two_cases_ties_them_together():
    made = examples(np.zeros((4, 1)), [0, 1, 0, 1], list("abbc"), case=list("xxyz"))
    groups = groups_of(made.data, "case")
    assert groups[0] == groups[1] == groups[2] != groups[3]


def test_groups_and_baselines_expose_a_head_that_only_guesses_sex():
    y = np.array([1, 1, 1, 0, 0, 0, 0, 1] * 5)
    sex = np.array(list("ffffmmmm") * 5)
    made = examples(np.zeros((40, 1)), y, np.arange(40), sex=sex, age=[30, 70] * 20)
    lie = np.where(sex == "f", 0.75, 0.25)
    results = {one.group: one for one in evaluate(made, np.column_stack([1 - lie, lie]))}
    assert {group: one.auc.value for group, one in results.items() if "age" not in group} == (
        pytest.approx(
            {"all": 0.75, "women": 0.5, "men": 0.5, "always truth": 0.5, "sex only": 0.75}
        )
    )
    assert results["age 60 and over"].rows == results["age under 40"].rows == 20
    assert results["women"].confusion == {
        "truth": {"truth": 0, "lie": 5},
        "lie": {"truth": 0, "lie": 15},
    }


def test_utterances_of_other_speakers_are_left_out(tmp_path):
    (tmp_path / "a.turns.csv").write_text("start_s,end_s,speaker\n0,2,s1\n2,5,other\n5,9,s1\n")
    clips = [Clip(tmp_path / f"{name}.opus", "made", "s1", "lie") for name in "aaaab"]
    spans = np.array([[0, 2.1], [2, 4], [4, 6], [6, 9], [2, 4]])
    kept = Dataset(clips, ("row",), np.arange(5.0)[:, None], spans, np.zeros(5, int)).own_turns()
    assert kept.x.ravel().tolist() == [0, 3, 4]
