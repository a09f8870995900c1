"""From labelled clips to figures and to a bundle, for users' models and the shipped ones alike."""

import logging
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from dsp.errors import QuaverError
from dsp.features import NAMES
from models.bundle import Bundle, Weights
from models.embedders import feature_names
from models.heads import Array, Head, at_base_rate
from models.model import DECEPTION_BASE_RATE
from models.spreadsheets.annotations import Annotations
from models.training.augmentation.copies import Augmentation
from models.training.calibration import ENOUGH_CALM, safe_base_rate
from models.training.clips import CALM, Clip
from models.training.cross_validation import Method, cross_validate, fit_head
from models.training.dataset import Dataset
from models.training.evaluation import Figures, evaluate, summary
from models.training.extraction import AS_RECORDED, extract
from models.training.parallel import DEFAULT, Work
from models.training.tasks import Examples, Task, check_speakers

GAIN_DEPENDENT = ("enm",)  # a level in dB: a head that used it would judge the microphone
LEAST_FEAR_DETECTED = 0.1

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Trained:
    head: Head
    examples: Examples
    held_out: Array  # each example's probabilities from cross-validation
    results: list[Figures]
    provenance: dict[str, Any]


def prepare(
    clips: Sequence[Clip],
    sets: Sequence[str],
    *,
    whole: bool = False,
    annotations: Annotations | None = None,
    networks: Mapping[str, Weights] | None = None,
    augmentation: Augmentation = AS_RECORDED,
    work: Work = DEFAULT,
) -> Dataset:
    """The rows to learn from or to score. Annotations describe clips, so they imply `whole`."""
    if annotations:
        annotations.check([clip.path for clip in clips])
        log.info("Annotations: %s.", textwrap.shorten(", ".join(annotations.columns), 200))
    whole = whole or annotations is not None
    data = extract(
        clips, sets, whole=whole, networks=networks, augmentation=augmentation, work=work
    )
    if data.silent:
        counts = Counter(clip.label for clip in data.silent).most_common()
        listed = ", ".join(f"{count} {label}" for label, count in counts)
        log.info("Clips without speech, left out: %s. The first: %s", listed, data.silent[0].place)
    if annotations:
        return data.join(annotations)
    return data if whole else data.own_turns()


def examples_for(task: Task, data: Dataset) -> Examples:
    """The rows and columns that a new head may learn from."""
    check_speakers(task, data.clips, data.silent)
    return Examples.of(task, data.without(GAIN_DEPENDENT))


def train_head(
    examples: Examples, method: Method, *, split: str = "speaker", work: Work = DEFAULT
) -> Trained:
    """A head trained on all the examples, with the reliability that cross-validation shows."""
    held_out = cross_validate(examples, method, split=split, work=work)
    results = evaluate(examples, held_out)
    [head] = work.map(
        f"Training {examples.task.name}", partial(fit_head, method=method, split=split), [examples]
    )
    provenance = {
        "corpora": sorted({clip.corpus for clip in examples.data.clips}),
        "clips": len(set(examples.data.clips)),
        "speakers": len({clip.person for clip in examples.data.clips}),
        "rows": len(examples.y),
        "classifier": method.classifier,
        "selector": method.selector,
        "split": split,
    }
    reliability = round(results[0].unweighted_recall.value, 3)
    return Trained(replace(head, reliability=reliability), examples, held_out, results, provenance)


def fear_base_rate(fear: Trained, *more_calm: Dataset, calm: np.ndarray | None = None) -> float:
    """The base rate that keeps this fear head quiet on calm speech: the rows `calm`, if given.

    It stops at even odds: beyond, it would detect what the head takes for something else.
    """
    examples = fear.examples
    if calm is None:
        calm = np.isin(examples.data.each("label"), CALM)
    data = examples.data.where(calm := calm if calm.any() else examples.y == 0)
    if (recordings := np.count_nonzero(data.copy == 0)) < ENOUGH_CALM:
        log.warning(
            "with only %d calm examples, fear's base rate needs a wide margin, and more fear is "
            "missed. Add neutral clips until there are %d.",
            recordings,
            ENOUGH_CALM,
        )
    rates = [safe_base_rate(fear.held_out[calm, 1], int(recordings))]
    for one in (data, *more_calm):  # each fold had its own calibration, so the head must pass too
        chances = fear.head.probabilities(one.only(fear.head.features).x)[:, 1]
        rates.append(safe_base_rate(chances, int(np.count_nonzero(one.copy == 0))))
    return min(0.5, *rates)


def fear_detected(fear: Trained, base_rate: float) -> float:
    """The share of held-out fear, as recorded, that is detected."""
    chances = fear.held_out[fear.examples.scored & (fear.examples.y == 1), 1]
    return float(np.mean(at_base_rate(chances, base_rate) >= 0.5))


def why_useless(trained: Trained, base_rate: float) -> str | None:
    """What held-out speakers show against a head, if anything. `base_rate` is fear's."""
    name, recall = trained.examples.task.name, trained.results[0].unweighted_recall
    if not recall.low > (chance := 1 / len(trained.head.classes)):
        return (
            f"the {name} head may be only guessing: its unweighted recall is {recall:.2f}, "
            f"and chance is {chance:.2f}"
        )
    if name == "fear" and (found := fear_detected(trained, base_rate)) < LEAST_FEAR_DETECTED:
        return f"the fear head, kept quiet on calm speech, detects only {found:.0%} of fear"
    return None


def replace_heads(
    base: Bundle, name: str, trained: dict[str, Trained], sets: Sequence[str]
) -> Bundle:
    """`base` with newly trained heads, and without what only the old ones needed."""
    old = {*trained, *(f"{task}_personal" for task in trained)}

    def kept(entries: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in entries.items() if key not in old}

    heads = kept(base.heads) | {task: one.head for task, one in trained.items()}
    used = dict.fromkeys(feature for head in heads.values() for feature in head.features)
    offered = {one: set(feature_names(one)) for one in (*base.sets, *sets)}
    heard = set().union(*offered.values())
    sets = tuple(one for one, names in offered.items() if one in NAMES or names & used.keys())
    # A copy of what the heads were fitted with, since a later `default` may differ.
    fitted_with = {one: base.network(one) for one in ("gate", "student") if one in ("gate", *sets)}
    return replace(
        base,
        name=name,
        heads=heads,
        sets=sets,
        fear_base_rate=fear_base_rate(trained["fear"])
        if "fear" in trained
        else base.fear_base_rate,
        annotations=tuple(feature for feature in used if feature not in heard),
        networks=base.networks | fitted_with,
        training_data=kept(base.training_data) | {t: one.provenance for t, one in trained.items()},
        figures=kept(base.figures) | {t: summary(one.results) for t, one in trained.items()},
    )


def score_bundle(bundle: Bundle, task: Task, data: Dataset, *, fpr: float = 0.01) -> list[Figures]:
    """Figures for one of a bundle's heads, as it stands."""
    head = bundle.heads[task.name]
    examples = Examples.of(task, data.only(head.features))
    if not len(examples.y):
        raise QuaverError(f"none of the clips that could test the {task.name} head holds speech.")
    source = bundle.training_data.get(task.name)
    corpora = source.get("corpora", []) if isinstance(source, dict) else []
    if heard := sorted({clip.corpus for clip in examples.data.clips if clip.corpus in corpora}):
        log.warning(
            "the %s head was trained on %s: if these are the same speakers, its figures here "
            "flatter it.",
            task.name,
            " and ".join(heard),
        )
    base_rate = {"fear": bundle.fear_base_rate, "deception": DECEPTION_BASE_RATE}.get(task.name)
    return evaluate(examples, head.probabilities(examples.data.x), fpr=fpr, base_rate=base_rate)
