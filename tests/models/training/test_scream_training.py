import numpy as np
import pytest

from dsp.units import HOP
from models.detectors.scream_network import WINDOW_FRAMES, ScreamNetwork, spectrogram

torch = pytest.importorskip("torch")

from models.training.detectors import scream_synthesis  # noqa: E402
from models.training.detectors.scream import fit  # noqa: E402


def test_the_exported_arrays_decide_as_the_trained_network_does():
    random, makers = np.random.default_rng(0), [scream_synthesis.scream, scream_synthesis.machine]
    kinds = np.arange(16) % 2
    windows = [np.resize(makers[k](random), WINDOW_FRAMES * HOP).astype("f") for k in kinds]
    spectrograms = np.array([spectrogram(window) for window in windows])
    network = fit((255 * spectrograms.clip(0)).astype(np.uint8), kinds, seed=0, steps=20).eval()

    exported = np.array([ScreamNetwork(network.arrays()).log_odds(window) for window in windows])
    trained = network(torch.from_numpy(spectrograms))[0].detach().numpy()
    assert exported == pytest.approx(trained, abs=0.03)
    assert exported[kinds == 0].min() > exported[kinds == 1].max()
