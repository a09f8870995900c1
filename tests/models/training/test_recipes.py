import numpy as np
import pytest

from dsp.frames import track_frames
from models.networks.gate import Cues, Gate
from models.networks.student import Student, input_features
from models.training import data_folder
from models.training.recipes.rows import FEAR, NEUTRAL, Rows, fit_logistic
from models.training.recipes.space import CALM_MARGIN, Recipe, Space
from tests.dsp.signals import hiss, voice


def test_the_exported_head_equals_scikit_learns():
    random, rows = np.random.default_rng(0), Rows.__new__(Rows)
    label = np.arange(600) % 6
    x = (random.normal(size=(600, 300)) + label[:, None] * random.normal(size=300) / 9) * 7 + 3
    vars(rows).update(
        label=label,
        calm=np.arange(600) % 300 > 250,
        copy=np.arange(600) // 300,
        corpus=np.full(600, "cremad"),
        person=np.arange(600) % 7,
        _original=np.arange(600) % 300,
    )
    space = Space(rows, x, np.ones(600, bool), Recipe("student", False, 0.05, 1))
    fitted = fit_logistic(space.transform(x), np.eye(6)[label], 1)
    names, at_home = tuple(map(str, range(300))), fitted.predict_proba(space.transform(x))
    at_home[:, NEUTRAL] *= np.exp(CALM_MARGIN)
    fear = at_home[:, FEAR] / at_home.sum(axis=1)
    assert space.fear_head(fitted, names).probabilities(x)[:, 1] == pytest.approx(fear, abs=1e-5)
    fitted = fit_logistic(space.transform(x), np.eye(6)[label][:, :5], 1)
    expected = fitted.predict_proba(space.transform(x))
    assert space.emotion_head(fitted, names).probabilities(x) == pytest.approx(expected, abs=1e-5)


def test_only_freely_licensed_rows_train(data):
    assert {clip.corpus for clip in data_folder.acted_clips(data)} == {"cremad", "emodb"}
    assert all(clip.path.name.startswith("ls_") for clip in data_folder.calm_clips(data))
    assert all(path.name.startswith("mit_") for path in data_folder.room_files(data))
    others = [path.name for path in data_folder.noise_files(data) if "esc10" not in path.name]
    assert len(others) == 2 and not any("lena-orsa" in name for name in others)


@pytest.fixture
def frames():
    return track_frames(voice(np.geomspace(120, 300, 19200)) + hiss(1.2, -40))


def test_the_student_runs_as_its_trainable_twin_does(frames):
    torch = pytest.importorskip("torch", reason="needs the networks extra")
    from models.training.networks.distillation import Network

    network = Network()
    expected = network(torch.from_numpy(input_features(frames))[None])[0][0].mean(0).detach().numpy()
    assert Student(network.arrays()).embed(frames) == pytest.approx(expected, abs=1e-3)


def test_the_gate_runs_as_its_trainable_twin_does(frames):
    torch = pytest.importorskip("torch", reason="needs the networks extra")
    from models.training.networks.gate_training import Network

    network = Network()
    expected = network(torch.from_numpy(Cues().feed(frames))[None])[0][0].sigmoid().detach()
    assert Gate(network.arrays()).score(frames)[1::2] == pytest.approx(expected.numpy(), abs=1e-3)
