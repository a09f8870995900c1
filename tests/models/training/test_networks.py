import numpy as np
import pytest

from dsp.frames import track_frames
from models.networks.gate import Cues, Gate
from models.networks.student import Student, input_features
from tests.dsp.signals import hiss, voice

torch = pytest.importorskip("torch", reason="needs the networks extra")
distillation = pytest.importorskip("models.training.networks.distillation")
gate_training = pytest.importorskip("models.training.networks.gate_training")


@pytest.fixture
def frames():
    return track_frames(voice(np.geomspace(120, 300, 19200)) + hiss(1.2, -40))


def test_the_student_runs_as_its_trainable_twin_does(frames):
    network = distillation.Network()
    expected = (
        network(torch.from_numpy(input_features(frames))[None])[0][0].mean(0).detach().numpy()
    )
    assert Student(network.arrays()).embed(frames) == pytest.approx(expected, abs=1e-3)


def test_the_gate_runs_as_its_trainable_twin_does(frames):
    network = gate_training.Network()
    expected = network(torch.from_numpy(Cues().feed(frames))[None])[0][0].sigmoid().detach()
    assert Gate(network.arrays()).score(frames)[1::2] == pytest.approx(expected.numpy(), abs=1e-3)
