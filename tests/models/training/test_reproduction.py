import csv
import re
from pathlib import Path

import numpy as np
import pytest

from models.reading import Score
from models.training.clips import Clip
from models.training.dataset import Dataset
from models.training.parallel import Work
from models.training.reproduction import audio_visual, fear_and_deception, five_emotions
from models.training.reproduction.belief_fusion import by_likeliest_couple, by_likeliest_level
from models.training.reproduction.experiment import criteria, run
from models.training.reproduction.write_up import reproduce
from models.training.selectors import SequentialSelector
from models.training.tasks import DECEPTION, Examples


def trial(x, y, speakers):
    clips = [
        Clip(Path(), "made", str(speakers[row]), ("truth", "lie")[y[row]]) for row in range(len(y))
    ]
    names = tuple(map(str, range(x.shape[1])))
    return Examples.of(
        DECEPTION, Dataset(clips, names, x, np.zeros((len(y), 2)), np.zeros(len(y), int))
    )


def both_protocols(examples, selector):
    outcomes = (run(examples, selector, unseen=u, repeats=2, seed=0) for u in (False, True))
    return [outcome.criteria()["Accuracy"] for outcome in outcomes]


def test_only_the_papers_protocol_rewards_knowing_the_speaker():
    random, speakers = np.random.default_rng(0), np.repeat(np.arange(40), 8)
    x = random.normal(size=(40, 6))[speakers] + random.normal(0, 0.1, (320, 6))
    papers, unseen = both_protocols(trial(x, speakers % 2, speakers), None)
    assert papers > 0.95
    assert unseen < 0.65


def test_only_the_papers_protocol_finds_signal_in_noise():
    x = np.random.default_rng(0).normal(size=(80, 400))
    examples = trial(x, np.arange(80) % 2, np.arange(80))
    papers, unseen = both_protocols(examples, SequentialSelector(scoring="accuracy"))
    assert papers > 0.7
    assert unseen < 0.62


def test_criteria_by_hand():
    y, predicted = np.array([1, 1, 1, 1, 0, 0, 0, 0]), np.array([1, 1, 1, 0, 1, 1, 0, 0])
    assert list(criteria(y, predicted).values()) == pytest.approx([5 / 8, 3 / 5, 3 / 4, 2 / 3, 0.5])


def test_the_two_decision_rules_part_where_two_couples_outweigh_one():
    pairs = [(Score(p, p >= 0.5, 1), Score(p, p >= 0.5, 1)) for p in (0.1, 0.4, 0.6, 0.9)]
    assert by_likeliest_level(pairs).tolist() == ["none", "low", "low", "high"]
    assert by_likeliest_couple(pairs).tolist() == ["none", "none", "high", "high"]


def abridge(source, target, keep):
    """A corpus with some of the clips of a real one."""
    target.mkdir(parents=True)
    with (source / "manifest.csv").open() as file:
        rows = [row | {"path": source / row["path"]} for row in csv.DictReader(file) if keep(row)]
    with (target / "manifest.csv").open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(audio_visual, "REPEATS", 1)
    monkeypatch.setattr(five_emotions, "DRAWS", 1)
    monkeypatch.setitem(fear_and_deception.REPEATS, "deception", 1)


def test_the_report_has_every_table_and_figure(data, tmp_path, quick):
    folder = tmp_path / "data"
    abridge(data / "emodb", folder / "emodb", lambda row: row["text_id"] in ("a01", "a02"))
    abridge(data / "emovo", folder / "emovo", lambda row: row["text_id"].startswith("b"))
    abridge(data / "trial", folder / "trial", lambda row: float(row["duration_s"]) < 20)
    (folder / "trial/gestures.csv").symlink_to(data / "trial/gestures.csv")
    report = reproduce(folder, tmp_path / "out", work=Work(1, tmp_path))
    text = " ".join(report.read_text().split())
    assert "left out: SAVEE, RAVDESS." in text
    assert not re.search(r"\bnan\b", text)
    assert len(re.findall("### (?:Table|Figure|Section)", text)) == 20
    for name in ("MaxRel", "MinRed", "mRMR", "MIQ", "NMIFS", "SFS", "SBE", "Sex only"):
        assert re.search(rf"\| {name} \| (\d+%|-) \| \d+% \(.*?\) \| \d+% \(", text)
    figures = re.findall(r"\]\((.+?\.png)\)", text)
    assert len(figures) == 11
    assert {path.name for path in report.parent.iterdir()} == {"report.md", *figures}


def test_one_corpus_is_enough_and_the_seed_decides_the_report(data, tmp_path):
    abridge(data / "emodb", tmp_path / "data/EmoDB", lambda row: row["text_id"] in ("a01", "a02"))
    first, again, other = (
        reproduce(tmp_path / "data", tmp_path / "out", seed=seed, work=Work(jobs, tmp_path))
        .read_text()
        .partition("## Fear")[2]
        for seed, jobs in ((0, 1), (0, 2), (1, 1))
    )
    assert first == again != other
    assert "the deception classifier" not in first
