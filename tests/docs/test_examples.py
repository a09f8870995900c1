"""Runs every example of the manual, with a microphone that hears the demo over and over."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soxr
from huggingface_hub.constants import HF_HOME

from dsp.decoder import read_audio
from dsp.units import RATE
from models.analyzer import warm_up
from models.model import load_model
from streamer.net.endpoints import DEFAULT_ENDPOINT, Endpoint
from tests.docs.pages import PAGES, Example, examples
from tests.docs.reader import Reader
from tests.recordings import DEMO, ROOT, demo_line, write_audio

LABELS = ("neutral", "neutral", "sadness", "sadness", "joy", "anger", "fear", "fear")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """The files that examples may name. The labels are made up: they only have to train."""
    folder = tmp_path_factory.mktemp("samples")
    write_audio(folder / "speech.wav", read_audio(DEMO))
    write_audio(folder / "calm.wav", np.concatenate([demo_line(n) for n in range(3)]), repeats=3)
    rows = ["path,speaker,label"]
    for speaker, speed in enumerate(np.linspace(0.85, 1.1, 6)):
        for number, label in enumerate(LABELS):
            name = f"clips/s{speaker}-{number}.wav"
            write_audio(folder / name, soxr.resample(demo_line(number), RATE * speed, RATE))
            rows.append(f"{name},s{speaker},{label}")
    (folder / "labels.csv").write_text("\n".join(rows) + "\n")
    shutil.copytree(ROOT / "configs", folder / "configs")
    warm_up(load_model())
    return folder


@pytest.fixture(scope="module")
def microphone(samples):
    """The environment in which programs hear it."""
    script = '"$0" -c "import json, os; print(json.dumps(dict(os.environ)))"'
    script += '; while paplay "$1"; do :; done'
    command = ["bash", "-c", script, sys.executable, samples / "speech.wav"]
    with subprocess.Popen(
        [ROOT / "tools/virtual-mic", *command], stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@pytest.fixture
def reader(samples, microphone, tmp_path):
    folder = shutil.copytree(samples, tmp_path / "reader")
    environment = microphone | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "QUAVER_DATA_DIR": str(tmp_path / "data"),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "HF_HOME": HF_HOME,  # or each page would download the encoder anew
    }
    del environment["QUAVER_MODEL"]
    reader = Reader(folder, environment)
    yield reader
    reader.close()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_work_in_order(page, reader):
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", Endpoint.parse(DEFAULT_ENDPOINT).port)) == 0:
            pytest.skip("a node is running on the default port, and the examples would reach it")
    for example in examples(page):
        reader.follow(example)
    reader.finish()


@pytest.mark.parametrize("how", ["", "background"])
def test_a_broken_example_fails(reader, how):
    with pytest.raises(AssertionError, match="No such option"):
        reader.follow(Example("here", "sh", "quaver analyze --hole speech.wav", how))
        reader.finish()
