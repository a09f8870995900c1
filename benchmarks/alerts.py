"""False fear alerts an hour, and the share of frightened episodes that raise one.

python -m benchmarks.alerts [DATA_DIR] [MODEL...]

Each alert counts as acknowledged at once, so the next one counts too.
"""

import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from scipy.stats import chi2

from dsp.units import RATE, Samples
from models.alert_policy import FearEvidence
from models.analyzer import Analyzer
from models.model import Model, load_model
from models.training import data_folder
from models.training.augmentation.signals import at_level, excerpt
from models.training.clips import Clip
from tests import unseen

MUSIC_UNDER_SPEECH_DB = 12
PAUSE = np.zeros(RATE // 2, np.float32)


def count_alerts(model: Model, sounds: Iterable[Samples]) -> tuple[int, float]:
    """Alerts and hours in one continuous stream."""
    analyzer, evidence, readings, samples = Analyzer(model), FearEvidence(model), [], 0
    for sound in sounds:
        readings += analyzer.feed(sound)
        samples += len(sound)
    return sum(map(evidence.add, readings + analyzer.flush())), samples / RATE / 3600


def hourly(alerts: int, hours: float) -> str:
    low, high = chi2.ppf([0.025, 0.975], [max(2 * alerts, 1e-9), 2 * alerts + 2]) / 2 / hours
    return f"{alerts / hours:.1f} an hour (95%: {low:.1f} to {high:.1f}; {alerts} in {hours:.2f} h)"


def talk(data: Path, clips: list[Clip], condition: unseen.Condition) -> Iterator[Samples]:
    for clip in clips:
        yield np.concatenate([at_level(condition(data, clip), -28), PAUSE])


def television(data: Path, clips: list[Clip]) -> Iterator[Samples]:
    """Acted speech of the other emotions over music, in scenes of one actor."""
    (tune,) = (path for path, kind in unseen.household(data).items() if kind == "music")
    random = np.random.default_rng(0)
    for _, lines in groupby([c for c in clips if c.label != "fear"], lambda clip: clip.person):
        scene = random.permutation(np.array(list(lines), object))[:20]
        speech = np.concatenate(list(talk(data, list(scene), unseen.as_recorded)))
        music = excerpt(random, data_folder.sound(tune), len(speech))
        yield speech + at_level(music, unseen.speech_level_db(speech) - MUSIC_UNDER_SPEECH_DB)


def episodes_caught(
    model: Model, data: Path, clips: list[Clip], condition: unseen.Condition
) -> str:
    caught: dict[str, list[bool]] = {corpus: [] for corpus in unseen.ACTED}
    random = np.random.default_rng(0)
    for _, cries in groupby([c for c in clips if c.label == "fear"], lambda clip: clip.person):
        shuffled = list(random.permutation(np.array(list(cries), object)))
        for start in range(0, len(shuffled) - 2, 3):
            alerts, _ = count_alerts(model, talk(data, shuffled[start : start + 3], condition))
            caught[shuffled[0].corpus].append(alerts > 0)
    each = ", ".join(f"{corpus} {sum(found)} of {len(found)}" for corpus, found in caught.items())
    return f"{np.mean([np.mean(found) for found in caught.values()]):.0%} ({each})"


def report(name: str, data: Path) -> None:
    model, calm = load_model(name), unseen.calm(data)
    acted = sorted(unseen.acted(data), key=lambda clip: clip.person)
    streams = {
        "calm talk": talk(data, calm, unseen.as_recorded),
        "calm talk in noisy rooms": talk(data, calm, unseen.in_a_room),
        "household noise": map(data_folder.sound, unseen.household(data)),
        "television": television(data, acted),
    }
    print(f"{name} (targets for accurate: 0.5 an hour in talk and in noise; 70% of episodes)")
    for title, sounds in streams.items():
        print(f"  {title:26} {hourly(*count_alerts(model, sounds))}", flush=True)
    for title, condition in (
        ("episodes", unseen.as_recorded),
        ("episodes in noisy rooms", unseen.in_a_room),
    ):
        print(f"  {title:26} {episodes_caught(model, data, acted, condition)}", flush=True)


if __name__ == "__main__":
    for model_name in sys.argv[2:] or ["default", "accurate"]:
        report(model_name, Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"))
