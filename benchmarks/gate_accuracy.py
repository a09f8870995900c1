"""The speech gate and segmenter, on recordings that did not train them.

python -m benchmarks.gate_accuracy [DATA_DIR]
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from dsp.units import FRAME_S, HOP
from models.training import data_folder
from models.utterances import find_utterances

HUMAN_VOICES = ("crowd", "baby_cry")


def speech_f1(data: Path) -> float:
    found, true = [], []
    for path in sorted((data / "vad").glob("*.opus")):
        samples = data_folder.sound(path)
        time_s = np.arange(len(samples) // HOP)[:, None] * FRAME_S
        marked = np.loadtxt(path.with_suffix(".speech.csv"), delimiter=",", skiprows=1, ndmin=2)
        cut = np.reshape([(each.start_s, each.end_s) for each in find_utterances(samples)], (-1, 2))
        for spans, frames in ((marked, true), (cut, found)):
            frames.extend(((time_s >= spans[:, 0]) & (time_s < spans[:, 1])).any(axis=1))
    return float(2 * np.logical_and(found, true).sum() / (sum(found) + sum(true)))


def main(data: Path) -> None:
    noises = data_folder.noise_files(data, trainable=False)
    noises = {path: kind for path, kind in noises.items() if kind not in HUMAN_VOICES}
    taken = Counter(
        kind for path, kind in noises.items() if find_utterances(data_folder.sound(path))
    )
    print(f"Noise clips that yield an utterance: {taken.total() / len(noises):.1%} (target 3%)")
    print(f"  {taken.total()} of {len(noises)}: {dict(taken)}")
    print(f"Speech F1 by 10 ms frame: {speech_f1(data):.3f} (target 0.92)")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"))
