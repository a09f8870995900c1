import shutil

import numpy as np
import pytest

from dsp.errors import QuaverError
from models.bundle import shipped_network
from models.extractor import measure_file
from models.training import extraction
from models.training.augmentation.copies import Augmentation
from models.training.clips import Clip
from models.training.corpora import load_corpus
from models.training.extraction import extract
from models.training.parallel import Work

SETS = ["voice24", "pitch72"]


@pytest.fixture
def run(corpus, tmp_path):
    """Extracts three clips, and says how many had to be measured."""

    def run(sets=SETS, clips=None, folder=tmp_path / "cache", **options):
        totals = [0]
        work = Work(2, folder, lambda stage, done, total: totals.append(total))
        data = extract(clips or load_corpus(corpus)[:3], sets, whole=True, work=work, **options)
        return data, totals[-1]

    return run


def test_training_gets_the_numbers_that_the_monitor_does(run):
    data, _ = run()
    for clip, row in zip(data.clips, data.x, strict=True):
        (measured,) = measure_file(clip.path, SETS, whole=True)
        assert (row == np.r_[measured.features["voice24"], measured.features["pitch72"]]).all()


def test_processes_give_what_threads_do(run, tmp_path, monkeypatch):
    threaded, _ = run()
    monkeypatch.setattr(extraction, "FEWEST_FOR_PROCESSES", 1)
    assert (run(folder=tmp_path / "other")[0].x == threaded.x).all()


def test_a_second_run_measures_only_what_changed(run, corpus, tmp_path):
    (first, cold), (second, warm) = run(), run()
    assert (cold, warm, run(["pitch72"])[1]) == (3, 0, 0)
    assert (first.x == second.x).all()
    shutil.copy(corpus / "fear0.wav", first.clips[0].path)
    third, changed = run()
    assert changed == 1
    assert third.x[0, 0] > 1.5 * first.x[0, 0]
    assert [path.stat().st_mode & 0o777 for path in (tmp_path / "cache").iterdir()] == [0o600]


def test_another_version_or_gate_makes_the_cache_stale(run, monkeypatch):
    run()
    monkeypatch.setattr(extraction, "VERSION", 0)
    assert run()[1] == 3
    gate = shipped_network("gate")
    assert run(networks={"gate": gate})[1] == 0
    assert run(networks={"gate": gate | {"decide": gate["decide"] * 1.01}})[1] == 3


def test_copies_are_seeded_and_know_their_originals(run, tmp_path):
    (plain, _), (data, _) = run(), run(augmentation=Augmentation(2))
    assert data.copy.tolist() == [0, 1, 2] * 3
    assert (data.x[data.originals()] == plain.x.repeat(3, axis=0)).all()
    assert len(np.unique(data.x, axis=0)) == 9
    assert (run(augmentation=Augmentation(2), folder=tmp_path / "other")[0].x == data.x).all()
    assert (run(augmentation=Augmentation(2, seed=1))[0].x[1] != data.x[1]).any()


@pytest.mark.parametrize("start", [0, 200, 4096, 12_500, -500])
def test_a_damaged_cache_costs_only_time(run, tmp_path, start):
    first, _ = run()
    (file,) = (tmp_path / "cache").iterdir()
    content = bytearray(file.read_bytes())
    content[start : start + 300] = b"\x55" * 300
    file.write_bytes(content)
    assert (run()[0].x == first.x).all()
    run()
    assert run()[1] == 0


def test_a_cache_that_cannot_be_made_is_done_without(run, corpus):
    assert len(run(folder=corpus / "labels.csv" / "cache")[0]) == 3


def test_silence_gives_no_row(run, corpus):
    silence = Clip(corpus / "silence.wav", "ward", "s0", "fear")
    data, _ = run(clips=[silence])
    assert (data.x.shape, data.silent) == ((0, 96), (silence,))


def test_every_unreadable_clip_is_named_and_the_others_are_kept(run, corpus):
    (corpus / "neutral0.wav").write_text("no sound")
    (corpus / "joy0.wav").write_bytes(b"")
    with pytest.raises(QuaverError, match=r"(?s)2 of 3 clips.*row 2: .*row 4: "):
        run()
    assert run(clips=load_corpus(corpus)[1:2])[1] == 0
