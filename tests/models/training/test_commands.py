"""`quaver train` and `quaver evaluate`, and the models that they make, as a user runs them."""

import csv
import json
import shutil
import sys
from dataclasses import replace

import pytest

from models.bundle import load_bundle, save_bundle
from models.heads import KINDS
from models.training.cross_validation import SELECTORS
from streamer.cli import main, training_options


@pytest.fixture
def quaver(capsys, monkeypatch, corpus, tmp_path):
    monkeypatch.chdir(corpus)
    for name in "XDG_CACHE_HOME", "XDG_DATA_HOME":
        monkeypatch.setenv(name, str(tmp_path / "home"))

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["quaver", *line.split()])
        with pytest.raises(SystemExit) as exit:
            main()
        printed = capsys.readouterr()
        assert exit.value.code == status, printed.err
        return printed

    return run


def records(printed):
    return [json.loads(line) for line in printed.out.splitlines()]


@pytest.mark.parametrize(
    ("classifier", "selector"),
    [("logistic", "none"), ("svm", "mrmr"), ("bayes", "fisher"), ("knn", "sfs")],
)
def test_a_trained_model_decides_as_it_was_taught(quaver, classifier, selector):
    method = f"--set voice24 --classifier {classifier} --selector {selector} --copies 0"
    quaver(f"train . calm.csv --out mine {method}")
    head = load_bundle("mine").heads["fear"]
    assert head.kind == classifier
    assert head.reliability > 0.8
    assert "enm" not in head.features
    calm, afraid = records(
        quaver("analyze neutral2.wav fear2.wav --whole --model mine --format jsonl")
    )
    assert (calm["model"], calm["emotion"]["label"]) == ("mine", "neutral")
    assert (calm["fear"]["detected"], afraid["fear"]["detected"]) == (False, True)


def test_other_heads_come_from_the_base_and_a_replaced_heads_twin_goes(quaver, corpus):
    paper = load_bundle("paper")
    twins = {f"{task}_personal": paper.heads[task] for task in ("fear", "emotion")}
    save_bundle(replace(paper, heads=paper.heads | twins), corpus / "base")
    quaver("train labels.csv --out mine --task fear --base base --copies 0 --force")
    mine = load_bundle("mine")
    assert set(mine.heads) == {"fear", "deception", "emotion", "emotion_personal"}
    assert (mine.heads["emotion"].weights == paper.heads["emotion"].weights).all()
    assert mine.training_data["fear"]["corpora"] == ["ward"]
    assert mine.training_data["emotion"] == paper.training_data["emotion"]


def test_a_fear_head_that_has_learned_nothing_is_refused_and_if_forced_detects_nothing(
    quaver, corpus
):
    rows = [
        f"{name}{speaker}.wav,{label},s{speaker}"
        for speaker in range(6)
        for name, label in [("neutral", "neutral"), ("twin", "fear")]
    ]
    for speaker in range(6):
        shutil.copy(corpus / f"neutral{speaker}.wav", corpus / f"twin{speaker}.wav")
    (corpus / "twins.csv").write_text("\n".join(["path,label,speaker", *rows]))
    complaints = quaver("train twins.csv --out mine", 1).err
    assert "Add neutral clips" in complaints and "may be only guessing" in complaints
    assert not (corpus / "mine").exists()
    quaver("train twins.csv --out mine --force --copies 0")  # the twins' copies would differ
    readings = records(quaver("analyze neutral0.wav fear0.wav --model mine --format jsonl -j1"))
    assert {reading["fear"]["detected"] for reading in readings} == {False}


def test_by_default_a_head_starts_from_the_shipped_networks_and_says_how_it_was_made(quaver):
    quaver("train . calm.csv --out mine --task fear --base paper")
    mine = load_bundle("mine")
    assert {"gate", "student"} <= mine.networks.keys()
    assert mine.training_data["fear"]["rows"] > 3 * mine.training_data["fear"]["clips"]
    assert mine.recipe["settings"]["classifier"] == "steady"
    assert len(mine.recipe["data_sha256"]) == 64
    calm, afraid = records(quaver("analyze neutral2.wav fear2.wav --model mine --format jsonl -j1"))
    assert (calm["fear"]["detected"], afraid["fear"]["detected"]) == (False, True)


def test_ones_own_labels_are_trained_reported_and_evaluated(quaver, corpus):
    classes = {"neutral": "settled", "fear": "agitated", "joy": "happy"}
    rows = [f"{name}{n}.wav,{label},s{n}" for n in range(6) for name, label in classes.items()]
    (corpus / "moods.csv").write_text("\n".join(["path,label,speaker", *rows]))
    quaver("train moods.csv --out mine --head mood")
    line = "analyze neutral1.wav fear1.wav joy1.wav --model mine --format jsonl -j1"
    assert [row["heads"]["mood"]["label"] for row in records(quaver(line))] == [*classes.values()]
    scored = records(quaver("evaluate moods.csv --model mine --format jsonl"))[0]
    assert (scored["task"], scored["accuracy"]["value"]) == ("mood", 1)
    assert set(scored["confusion"]) == {*classes.values()}


def test_annotations_reach_analyze_and_keep_a_model_out_of_listen(quaver, corpus):
    method = "--selector fisher --keep 1 --copies 0"
    quaver(f"train . --out mine --task fear --annotations gestures.csv {method}")
    assert load_bundle("mine").annotations == ("tremble",)
    (corpus / "new.csv").write_text("Interviews\nFile;Tremble\nneutral0.wav;yes\n")
    line = "analyze neutral0.wav --whole --annotations new.csv --model mine --format jsonl"
    assert records(quaver(line))[0]["fear"]["detected"]
    assert "annotations" in quaver("listen --input fear0.wav --fast --model mine", 1).err
    assert "needs --annotations" in quaver("evaluate . --model mine", 1).err
    scored = quaver("evaluate . --model mine --task fear --annotations gestures.csv --format jsonl")
    assert records(scored)[0]["auc"]["value"] == 1
    assert "was trained on ward" in scored.err


@pytest.mark.parametrize("model", ["paper", "default"])
def test_evaluate_counts_what_analyze_detects(quaver, model):
    files = " ".join(f"fear{speaker}.wav" for speaker in range(6))
    rows = records(quaver(f"analyze {files} --whole --model {model} --format jsonl"))
    figures = records(quaver(f"evaluate . --whole --model {model} --task fear --format jsonl"))[0]
    assert figures["rows"] == 30
    assert figures["detected_positives"]["value"] == sum(r["fear"]["detected"] for r in rows) / 6


def test_each_format_has_the_groups_and_baselines(quaver):
    line = "evaluate . --whole --task fear --copies 0 --format"
    rows = list(csv.DictReader(quaver(f"{line} csv").out.splitlines()))
    assert [row["group"] for row in rows] == ["all", "women", "men", "always other", "sex only"]
    assert float(rows[3]["accuracy.value"]) == 0.8
    assert records(quaver(f"{line} jsonl"))[0]["auc"]["value"] == float(rows[0]["auc.value"])
    table = quaver(f"{line} table").out
    assert all(words in table for words in ("30 clips, 6 speakers", "sex only", "rate seen"))


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("train nowhere.csv --out mine", "cannot read nowhere.csv"),
        ("train . --out paper", 'cannot be named "paper"'),
        ("train . --out labels.csv", "no writable folder"),
        ("train . --out mine --task deception", "needs clips labelled truth and lie"),
        ("train . --out mine --keep 3", "--keep needs a --selector"),
        ("train . --out mine --set pitch", 'no feature set "pitch"'),
        ("train . --out mine --classifier steady --set voice24", "needs the set student"),
        ("train . --out mine --classifier steady --selector mrmr", "takes no --selector"),
        ("evaluate . --model paper --head mood", "no head for the labels anger, fear"),
        ("evaluate . --split corpus --copies 0", "more than one corpus"),
        ("evaluate . --split case --copies 0", "row 2: a split by case needs a case"),
        ("evaluate . --model paper --classifier svm", "do not apply"),
        ("evaluate . --model paper --annotations gestures.csv", "uses no annotations"),
        ("reproduce --data . --out report", "holds none of the folders emodb"),
        ("reproduce --data nowhere --out report", "nowhere: No such file"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(quaver, corpus, line, complaint):
    before = set(corpus.iterdir())
    assert complaint in quaver(line, 1).err.splitlines()[-1]
    assert set(corpus.iterdir()) == before


def test_an_annotation_cannot_pass_for_an_audio_feature(quaver, corpus):
    (corpus / "pm.csv").write_text((corpus / "gestures.csv").read_text().replace("tremble", "PM"))
    line = "train . --out mine --set pitch72 --annotations pm.csv"
    assert '"pm" is the name of an audio feature' in quaver(line, 1).err


def test_a_class_that_silence_makes_too_small_names_the_silent_row(quaver, corpus):
    for speaker in range(4):
        (corpus / f"fear{speaker}.wav").write_bytes((corpus / "silence.wav").read_bytes())
    message = quaver("train . --out mine", 1).err.splitlines()[-1]
    assert 'row 6: the class "fear" is too small' in message
    assert "no speech" in message


def test_the_options_offer_what_there_is():
    assert set(training_options.Selector) == {"none", *SELECTORS}
    assert set(training_options.Classifier) == {"steady", *KINDS} - {"clipped", "rivals"}
