"""A small labelled corpus, cut from the demo recording and replayed at six speeds."""

import shutil
import wave

import numpy as np
import pytest
import soxr

from dsp.decoder import read_audio
from dsp.units import RATE
from tests.recordings import DEMO

LINES = {
    "neutral": (0.2, 3.3),
    "sadness": (7.7, 11.0),
    "joy": (11.4, 14.6),
    "anger": (15.0, 17.5),
    "fear": (23.4, 26.2),
}


def write_wav(path, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ward")
    demo = read_audio(DEMO)
    labels, gestures = ["path,label,speaker,sex"], ["clip,tremble,label"]
    for speaker in range(6):
        for label, (start, end) in LINES.items():
            line = demo[int(start * RATE) : int(end * RATE)]
            name = f"{label}{speaker}"
            write_wav(
                folder / f"{name}.wav", soxr.resample(line, RATE, RATE * (0.96 + speaker / 60))
            )
            labels.append(f"{name}.wav,{label},s{speaker},{'fm'[speaker % 2]}")
            gestures.append(f"{name}.mp4,{int(label == 'fear')},{int(label == 'fear')}")
    calm = ["path,label,speaker"]  # a base rate that is safe and of use needs more than six
    for take in range(24):
        line = demo[int(LINES["neutral"][0] * RATE) : int(LINES["neutral"][1] * RATE)]
        write_wav(folder / f"calm{take}.wav", soxr.resample(line, RATE, RATE * (0.96 + take / 240)))
        calm.append(f"calm{take}.wav,calm,s{take // 4}")
    (folder / "calm.csv").write_text("\n".join(calm) + "\n")
    (folder / "labels.csv").write_text("\n".join(labels) + "\n")
    (folder / "gestures.csv").write_text("\n".join(gestures) + "\n")
    write_wav(folder / "silence.wav", np.zeros(RATE))
    return folder


@pytest.fixture
def corpus(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "ward")
