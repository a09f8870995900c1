import shutil

import numpy as np
import pytest

from dsp.errors import QuaverError
from models.extractor import measure_file
from models.training import cache, extraction
from models.training.clips import Clip
from models.training.corpora import load_corpus
from models.training.extraction import extract
from models.training.parallel import Work

SETS = ["voice24", "pitch72"]


@pytest.fixture
def run(corpus, tmp_path):
    """Extracts three clips, and says how many had to be measured."""

    def run(sets=SETS, clips=None, folder=tmp_path / "cache"):
        totals = [0]
        work = Work(2, folder, lambda stage, done, total: totals.append(total))
        data = extract(clips or load_corpus(corpus)[:3], sets, whole=True, work=work)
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


@pytest.mark.parametrize("name", ["dsp/pitch.py", "models/pretrained/gate.safetensors"])
def test_new_code_or_weights_make_the_cache_stale(run, tmp_path, monkeypatch, name):
    monkeypatch.setattr(cache, "ROOT", tmp_path)
    (tmp_path / name).parent.mkdir(parents=True)
    for content in "old", "new":
        (tmp_path / name).write_text(content)
        assert run()[1] == 3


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
