from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from dsp.errors import QuaverError
from models.analyzer import analyze_file
from models.model import load_model
from models.networks.whisper import load_encoder, log_mel
from models.networks.whisper_weights import FILE, RELEASES, load_weights
from tests.dsp.signals import hiss, voice
from tests.recordings import DEMO, DEMO_LINES

REFERENCE = Path(__file__).with_name("whisper_reference.npz")  # by tools/whisper_reference.py
SOUND = voice(np.geomspace(110, 330, 16000)) * np.hanning(16000).astype(np.float32) + hiss(1, -50)


def thinned(array):
    return array[::7, ::3]


def test_the_spectrogram_and_every_block_match_the_reference_implementation():
    reference, mel = np.load(REFERENCE), log_mel(SOUND)
    assert thinned(mel) == pytest.approx(reference["mel"], abs=1e-3)
    for ours, theirs in zip(load_encoder().states(mel), reference["states"], strict=True):
        assert thinned(ours) == pytest.approx(theirs, abs=5e-3, rel=5e-3)


@pytest.fixture
def folder(tmp_path):
    """Holds the encoder's file."""
    weights = load_weights(RELEASES["whisper-base"], None)
    named = {f"model.encoder.{name}": array for name, array in weights.items()}
    safetensors.numpy.save_file(named, tmp_path / FILE)
    return tmp_path


def test_a_named_folder_gives_the_same_readings_as_the_hub(folder):
    from_hub = list(analyze_file(DEMO, load_model("accurate")))
    assert list(analyze_file(DEMO, load_model("accurate", encoder_dir=str(folder)))) == from_hub
    assert len(from_hub) == len(DEMO_LINES)


def test_one_damaged_weight_is_refused(folder):
    with (folder / FILE).open("r+b") as file:
        file.seek(40_000_000)
        file.write(b"\0\0")
    with pytest.raises(QuaverError, match="is damaged"):
        load_model("accurate", encoder_dir=folder)


def test_a_folder_with_no_encoder_or_another_is_refused(tmp_path):
    with pytest.raises(QuaverError, match="cannot read the encoder"):
        load_model("accurate", encoder_dir=tmp_path)
    safetensors.numpy.save_file({"model.encoder.conv1.bias": np.ones(512, "f4")}, tmp_path / FILE)
    with pytest.raises(QuaverError, match="holds another model"):
        load_model("accurate", encoder_dir=tmp_path)
