"""The speech gate and segmenter, on recordings that did not train them.

python -m benchmarks.gate_accuracy [DATA_DIR] [MODEL...]
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dsp.units import FRAME_S, HOP, Samples
from models.bundle import Weights, load_bundle
from models.training import data_folder, metrics
from models.training.augmentation.revoice import whispered
from models.utterances import find_utterances
from tests import unseen

TARGETS = {"noise": "at most 3%", "speech F1": "0.92"}


def speech_f1(data: Path, gate: Weights) -> float:
    found, true = [], []
    for path in sorted((data / "vad").glob("*.opus")):
        samples = data_folder.sound(path)
        time_s = np.arange(len(samples) // HOP)[:, None] * FRAME_S
        marked = np.loadtxt(path.with_suffix(".speech.csv"), delimiter=",", skiprows=1, ndmin=2)
        cut = [(each.start_s, each.end_s) for each in find_utterances(samples, gate)]
        for spans, frames in ((marked, true), (np.reshape(cut, (-1, 2)), found)):
            frames.extend(((time_s >= spans[:, 0]) & (time_s < spans[:, 1])).any(axis=1))
    return float(2 * np.logical_and(found, true).sum() / (sum(found) + sum(true)))


def sounds(data: Path) -> Iterator[tuple[str, list[tuple[str, Samples]]]]:
    """Sets of clips, each clip with its category."""
    home = data_folder.home_files(data, trainable=False)
    for title, files in (("noise", unseen.household(data)), ("home", home)):
        yield title, [(kind, data_folder.sound(path)) for path, kind in files.items()]
    fear = [clip for clip in unseen.acted(data) if clip.label == "fear"]
    random = np.random.default_rng(0)
    yield "whispers", [("", whispered(random, data_folder.sound(c.path))) for c in fear[::3]]
    voices = {
        "words": data_folder.word_clips(data, trainable=False)[::4],
        "fear": fear,
        "moans and shouts": [
            *filter(data_folder.is_reserved, data_folder.cry_clips(data, data_folder.CRIES))
        ],
        "screams": data_folder.cry_clips(data, ["scream"], trainable=False),
    }
    for title, clips in voices.items():
        yield title, [("", unseen.as_recorded(data, clip)) for clip in clips]
        yield f"{title} in rooms", [("", unseen.in_a_room(data, clip)) for clip in clips]


def main(data: Path, models: list[str]) -> None:
    gates = {name: load_bundle(name).network("gate") for name in models}
    print("Clips that yield an utterance (95% interval). Targets:", TARGETS)
    for title, clips in sounds(data):
        for name, gate in gates.items():
            taken = np.array([bool(find_utterances(samples, gate)) for _, samples in clips])
            share = metrics.estimate(lambda w, t=taken: w @ t / len(t), np.arange(len(taken)))
            kinds = Counter(
                kind for (kind, _), yes in zip(clips, taken, strict=True) if yes and kind
            )
            print(f"{title} ({len(clips)}), {name}: {share:.1%}", dict(kinds) or "", flush=True)
    for name, gate in gates.items():
        print(f"speech F1 by 10 ms frame, {name}: {speech_f1(data, gate):.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"), sys.argv[2:] or ["default"])
