"""How right the decisions are on corpora, rooms and noises that trained nothing.

python -m benchmarks.decisions [DATA_DIR] [MODEL...]
"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from models.baseline import Baseline, enroll
from models.extractor import Measurement, measure_samples
from models.model import Model, load_model
from models.reading import EMOTIONS, Reading
from models.training import metrics
from models.training.clips import Clip
from tests import unseen

Heard = dict[Path, list[Measurement]]
_CALM_TARGET = {"calm speech": "1% detected, 97% level none, 80% neutral"}
TARGETS = {
    "default": {"fear AUC": "0.87, and 0.81 in rooms", "fear recall": "50%"} | _CALM_TARGET,
    "accurate": {"fear AUC": "0.90, and 0.85 in rooms", "fear recall": "75%"} | _CALM_TARGET,
}


def measure(
    model: Model, data: Path, clips: list[Clip], condition: unseen.Condition, whole: bool
) -> Heard:
    return {
        clip.path: list(measure_samples(condition(data, clip), model.measurer, whole=whole))
        for clip in clips
    }


def decide(
    model: Model, heard: Heard, clips: list[Clip], baselines: dict[str, Baseline] | None = None
) -> list[Reading | None]:
    """None where no speech was found, which counts as a miss."""
    return [
        model.decide(heard[clip.path][0], baseline=(baselines or {}).get(clip.person))
        if heard[clip.path]
        else None
        for clip in clips
    ]


def fear_chances(readings: list[Reading | None]) -> np.ndarray:
    return np.array([reading.fear.probability if reading else 0 for reading in readings])


def over_corpora(clips: list[Clip], metric) -> str:
    """The mean of a weighted metric over the corpora, its interval, and each corpus's value."""
    corpora = np.array([clip.corpus for clip in clips])
    masks = [corpora == name for name in dict.fromkeys(corpora)]
    speakers = np.array([clip.person for clip in clips])
    mean = metrics.estimate(
        lambda w: np.mean([metric(w * mask) for mask in masks], axis=0), speakers
    )
    return f"{mean:.3f}  [{', '.join(f'{metric(mask * 1.0):.3f}' for mask in masks)}]"


def emotion_recall(clips: list[Clip], readings: list[Reading | None]) -> str:
    pairs = [pair for pair in zip(clips, readings, strict=True) if pair[0].label in EMOTIONS]
    true = np.array([clip.label for clip, _ in pairs])
    said = np.array([reading.emotion.label if reading else "" for _, reading in pairs])
    return over_corpora([clip for clip, _ in pairs], partial(metrics.unweighted_recall, true, said))


def acted_figures(clips: list[Clip], readings: list[Reading | None]) -> Iterator[tuple[str, str]]:
    fear, chance = np.array([clip.label == "fear" for clip in clips]), fear_chances(readings)
    yield "fear AUC", over_corpora(clips, partial(metrics.auc, fear, chance))
    yield "fear recall", over_corpora(clips, partial(metrics.share, chance >= 0.5, fear))
    known = np.array([clip.sex is not None for clip in clips])
    for sex in "fm":
        among = fear & np.array([clip.sex == sex for clip in clips])
        share = partial(metrics.share, chance[known] >= 0.5, among[known])
        yield f"  {sex}", over_corpora([clip for clip in clips if clip.sex], share)
    yield "five emotions", emotion_recall(clips, readings)
    calm = np.array([clip.label in ("calm", "neutral") for clip in clips])
    yield "acted neutral detected", over_corpora(clips, partial(metrics.share, chance >= 0.5, calm))
    yield "no speech found", str(readings.count(None))


def baseline_figures(model: Model, heard: Heard, clips: list[Clip]) -> Iterator[tuple[str, str]]:
    italian = [clip for clip in clips if (clip.corpus, clip.label) == ("emovo", "neutral")]
    enrolment = [clip for clip in clips if clip.label == "calm"] + italian[::2]
    scored = [clip for clip in clips if clip not in enrolment]
    own = {
        person: enroll([m for c in enrolment if c.person == person for m in heard[c.path]], model)
        for person in sorted({clip.person for clip in clips})
    }
    # A visitor meets the baseline of someone of the other sex: the hardest case.
    first = {(clip.corpus, clip.sex): clip.person for clip in reversed(clips)}
    others = {c.person: own[first[c.corpus, "f" if c.sex == "m" else "m"]] for c in clips}
    neutral = [clip for clip in scored if clip.label == "neutral"]
    for title, baselines in (("no baseline", None), ("own baseline", own), ("a visitor", others)):
        yield title, emotion_recall(scored, decide(model, heard, scored, baselines))
        said = [r.emotion.label for r in decide(model, heard, neutral, baselines) if r]
        yield "  neutral kept", f"{said.count('neutral') / len(said):.3f}"


def calm_figures(model: Model, heard: Heard, clips: list[Clip]) -> Iterator[tuple[str, str]]:
    for source in ("librispeech", "accent_archive", ""):
        chosen = [clip for clip in clips if source in clip.details["source"]]
        readings = [model.decide(each) for clip in chosen for each in heard[clip.path]]
        detected, none, neutral = np.mean(
            [
                (r.fear.detected, r.fused.level == "none", r.emotion.label == "neutral")
                for r in readings
            ],
            axis=0,
        )
        figures = f"detected {detected:.3f}, level none {none:.3f}, neutral {neutral:.3f}"
        yield source or "both", f"{figures} ({len(readings)} utterances)"


def report(name: str, data: Path) -> None:
    def show(title: str, figures: Iterator[tuple[str, str]]) -> None:
        print(f"\n{name}: {title}", *(f"  {k:24} {v}" for k, v in figures), sep="\n", flush=True)

    model, calm = load_model(name), unseen.calm(data)
    acted = unseen.acted(data) + unseen.spanish(data)
    clean = measure(model, data, acted, unseen.as_recorded, True)
    show("targets", iter(TARGETS.get(name, {}).items()))
    show(
        "mean (95% interval) [RAVDESS, EMOVO, Spanish]",
        acted_figures(acted, decide(model, clean, acted)),
    )
    show("five emotions with a baseline", baseline_figures(model, clean, unseen.acted(data)))
    roomed = measure(model, data, acted, unseen.in_a_room, True)
    show("in rooms with noise", acted_figures(acted, decide(model, roomed, acted)))
    for condition in (unseen.as_recorded, unseen.in_a_room):
        heard = measure(model, data, calm, condition, False)
        show(f"calm speech, {condition.__name__}", calm_figures(model, heard, calm))
    some, shifts = acted[::13], []
    for condition in (unseen.quieter, unseen.as_mp3, unseen.as_opus):
        changed = decide(model, measure(model, data, some, condition, True), some)
        moves = np.abs(fear_chances(changed) - fear_chances(decide(model, clean, some)))
        shifts.append(
            (
                condition.__name__,
                f"mean {moves.mean():.3f}, 95th percentile {np.quantile(moves, 0.95):.3f}",
            )
        )
    show("change in the probability of fear", iter(shifts))


if __name__ == "__main__":
    for model_name in sys.argv[2:] or ["default", "accurate"]:
        report(model_name, Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"))
