"""`import quaver`, as a researcher uses it."""

import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import quaver
from dsp.decoder import read_audio
from dsp.units import RATE
from streamer.cli import app
from tests.fixed import FIXED_MODEL, fixed_model
from tests.recordings import ROOT, demo_line, write_audio


@pytest.fixture
def clips(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QUAVER_DATA_DIR", str(tmp_path / "data"))
    write_audio(tmp_path / "clips/a.wav", np.concatenate([demo_line(0), demo_line(7)]))
    write_audio(tmp_path / "clips/b.mp3", demo_line(1), rate=48_000, channels=2)
    write_audio(tmp_path / "clips/silent.wav", np.zeros(RATE))
    return ["clips/a.wav", "clips/b.mp3", "clips/silent.wav"]


def python(code, folder):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("analyze clips", {}),
        ("analyze clips --whole --channel each", {"whole": True, "channel": "each"}),
        ("features clips --whole", {"whole": True}),
        ("features clips/a.wav --set embedding --set prosody", {"sets": ["embedding", "prosody"]}),
        ("pitch clips/a.wav", {}),
        ("pitch clips --channel each", {"channel": "each"}),
    ],
)
def test_a_dataframe_is_the_commands_csv(clips, capsys, words, options):
    name, path, *_ = words = words.split()
    if name != "pitch":
        words, options = [*words, "--model", str(FIXED_MODEL)], options | {"model": FIXED_MODEL}
    app([*words, "--format", "csv", "--jobs", "1"], standalone_mode=False)
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert len(printed) >= 2
    pd.testing.assert_frame_equal(getattr(quaver, name)(path, **options), printed)


@pytest.mark.parametrize("name", ["analyze", "features", "pitch"])
def test_an_array_and_a_list_give_the_rows_of_the_file(clips, name):
    call, samples = getattr(quaver, name), read_audio(clips[0])
    expected = call(clips[0]).drop(columns="file", errors="ignore")
    integers = (samples * 32768).astype(np.int16)
    second = np.column_stack([np.zeros_like(samples), samples]).astype(float)
    for frame in (
        call(pd.Series(clips[:1])),
        call(iter(clips[:1])),
        call(samples, rate=RATE),
        call(integers, rate=float(RATE)),
        call(second, rate=RATE, channel=2),
    ):
        pd.testing.assert_frame_equal(frame.drop(columns="file", errors="ignore"), expected)
    for nothing in (call([]), call(np.zeros(0), rate=44_100)):
        assert nothing.empty and set(expected) <= set(nothing)


@pytest.mark.parametrize(
    ("audio", "options", "cause"),
    [
        (np.zeros(RATE), {}, "give rate="),
        ("a.wav", {"rate": RATE}, "is for an array"),
        (np.zeros((2, RATE)), {"rate": RATE}, "Transpose"),
        ([1, 2, 3], {"rate": RATE}, "no known full scale"),
        (np.zeros(RATE), {"rate": 16}, "16 Hz, is outside"),
        ("absent.wav", {}, "absent.wav: no such file"),
        ([], {"sets": "mfcc"}, "Choose from pitch72"),
        ([], {"sets": "embedding", "model": "paper"}, "has no embedding"),
    ],
)
def test_a_mistake_is_named(audio, options, cause):
    with pytest.raises(quaver.QuaverError, match=cause):
        quaver.features(audio, **options)


def test_a_bad_file_can_be_a_warning(clips):
    with pytest.warns(UserWarning, match="absent.wav: no such file") as caught:
        frame = quaver.analyze(["absent.wav", clips[1]], model=fixed_model(), errors="warn")
    assert (list(frame.file), caught[0].filename) == ([clips[1]], __file__)


def test_the_import_loads_nothing_heavy(tmp_path):
    done = python("import sys, quaver; print(*sys.modules)", tmp_path)
    assert "quaver" in done.stdout.split()
    assert not {"numpy", "pandas", "dsp", "models", "streamer"} & set(done.stdout.split())


def test_every_name_is_there():
    assert all(getattr(quaver, name).__name__ == name for name in quaver.__all__)


@pytest.mark.parametrize("own", ["models.py", "models/__init__.py", "dsp.py"])
def test_a_users_module_that_hides_ours_is_named(tmp_path, own):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).touch()
    done = python("from quaver import subscribe; print('ok'); from quaver import pitch", tmp_path)
    path = tmp_path / own.removesuffix("/__init__.py")
    assert done.stdout == "ok\n"
    assert f"your own {path} hides Quaver's package `{path.stem}`" in done.stderr


def test_a_folder_of_checkpoints_named_models_hides_nothing(tmp_path):
    (tmp_path / "models").mkdir()
    assert python("from quaver import QuaverError", tmp_path).returncode == 0


@parametrize_with_checks([quaver.FeatureExtractor("prosody")])
def test_the_transformer_passes_its_estimator_checks(estimator, check):
    check(estimator)


def test_the_transformer_gives_a_row_a_file(clips):
    expected = quaver.features(clips, sets="voice24", whole=True).iloc[:, 3:]
    extractor = quaver.FeatureExtractor("voice24").set_output(transform="pandas")
    assert expected.isna().all(axis=1).tolist() == [False, False, True]
    for paths in (clips, np.array(clips), pd.DataFrame({"path": clips})):
        pd.testing.assert_frame_equal(extractor.fit_transform(paths), expected)
    samples = read_audio(clips[0])[None]
    pd.testing.assert_frame_equal(extractor.transform(samples), expected[:1])
    assert np.isfinite(make_pipeline(extractor, SimpleImputer()).fit_transform(clips)).all()
    with pytest.raises(quaver.QuaverError, match="is a folder"):
        extractor.transform(["clips"])
