"""From labelled clips to figures and to a bundle: what `quaver evaluate` and `train` do."""

import logging
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dsp.errors import QuaverError
from dsp.features import NAMES
from models.bundle import Bundle
from models.extractor import feature_names
from models.heads import Array, Head, at_base_rate
from models.model import DECEPTION_BASE_RATE, Model
from models.spreadsheets.annotations import Annotations
from models.training.calibration import ENOUGH_CALM, safe_alert_threshold, safe_base_rate
from models.training.clips import CALM, Clip
from models.training.cross_validation import Method, cross_validate, fit_head
from models.training.dataset import Dataset
from models.training.evaluation import Figures, evaluate, summary
from models.training.extraction import extract
from models.training.parallel import DEFAULT, Work
from models.training.tasks import Examples, check_speakers

GAIN_DEPENDENT = ("enm",)  # a level in dB: a head that used it would judge the microphone

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Trained:
    head: Head
    examples: Examples
    held_out: Array  # each example's probabilities from cross-validation
    results: list[Figures]
    provenance: dict[str, Any]


def embedding_model(base: Bundle, sets: Sequence[str], encoder_dir: Path | None) -> Model | None:
    """A model to measure these sets with the networks of `base`, if any of them needs one."""
    if set(sets) <= NAMES.keys():
        return None
    if "student" in sets and "student" not in base.networks:
        raise QuaverError(f"the model {base.name} has no student network. Try --base default.")
    wider = replace(base, sets=tuple(dict.fromkeys([*base.sets, *sets])))
    return Model(wider, encoder_dir=encoder_dir)


def prepare(
    clips: Sequence[Clip],
    sets: Sequence[str],
    *,
    whole: bool = False,
    annotations: Annotations | None = None,
    model: Model | None = None,
    work: Work = DEFAULT,
) -> Dataset:
    """The rows to learn from or to score. Annotations describe clips, so they imply `whole`."""
    if annotations:
        annotations.check([clip.path for clip in clips])
        log.info("Annotations: %s.", textwrap.shorten(", ".join(annotations.columns), 200))
    whole = whole or annotations is not None
    data = extract(clips, sets, whole=whole, model=model, work=work)
    if data.silent:
        counts = Counter(clip.label for clip in data.silent).most_common()
        listed = ", ".join(f"{count} {label}" for label, count in counts)
        log.info("Clips without speech, left out: %s. The first: %s", listed, data.silent[0].place)
    if annotations:
        return data.join(annotations)
    return data if whole else data.own_turns()


def examples_for(task: str, data: Dataset) -> Examples:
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
        f"Training {examples.task}", partial(fit_head, method=method, split=split), [examples]
    )
    provenance = {
        "corpora": sorted({clip.corpus for clip in examples.data.clips}),
        "clips": len(set(examples.data.clips)),
        "speakers": results[0].speakers,
        "selector": method.selector,
        "split": split,
    }
    reliability = round(results[0].unweighted_recall.value, 3)
    return Trained(replace(head, reliability=reliability), examples, held_out, results, provenance)


def calibrate_fear(bundle: Bundle, fear: Trained, *more_calm: Dataset) -> Bundle:
    """With the base rate and alert threshold that keep this fear head quiet on calm speech.

    The rate stops at even odds: beyond, it would detect what the head takes for something else.
    """
    data = fear.examples.data
    calm = np.isin(data.each("label"), CALM)
    if not calm.any():
        calm = fear.examples.y == 0
    if calm.sum() < ENOUGH_CALM:
        log.warning(
            "with only %d calm examples, fear's base rate needs a wide margin, and more fear is "
            "missed. Add neutral clips until there are %d.",
            calm.sum(),
            ENOUGH_CALM,
        )
    rows = np.flatnonzero(calm)[np.argsort(data.each("person")[calm], kind="stable")]
    # Each fold had a calibration of its own, so the final head must pass as well.
    samples = [fear.held_out[rows, 1]] + [
        fear.head.probabilities(one.only(fear.head.features).x)[:, 1]
        for one in (data.where(rows), *more_calm)
    ]
    rate = min(0.5, *map(safe_base_rate, samples))
    threshold = safe_alert_threshold(at_base_rate(talk, rate) for talk in samples)
    found = np.mean(at_base_rate(fear.held_out[fear.examples.y == 1, 1], rate) >= 0.5)
    log.info("Fear's base rate is %.2g, which detects %.0f%% of held-out fear.", rate, 100 * found)
    parameters = bundle.parameters | {"alert_threshold": threshold}
    return replace(bundle, fear_base_rate=rate, parameters=parameters)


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
    bundle = replace(
        base,
        name=name,
        heads=heads,
        sets=tuple(one for one, names in offered.items() if one in NAMES or names & used.keys()),
        annotations=tuple(feature for feature in used if feature not in heard),
        training_data=kept(base.training_data) | {t: one.provenance for t, one in trained.items()},
        figures=kept(base.figures) | {t: summary(one.results) for t, one in trained.items()},
    )
    return calibrate_fear(bundle, trained["fear"]) if "fear" in trained else bundle


def score_bundle(bundle: Bundle, task: str, data: Dataset, *, fpr: float = 0.01) -> list[Figures]:
    """Figures for one of a bundle's heads, as it stands."""
    head = bundle.heads[task]
    examples = Examples.of(task, data.only(head.features))
    if not len(examples.y):
        raise QuaverError(f"none of the clips that could test the {task} head holds speech.")
    source = bundle.training_data.get(task)
    corpora = source.get("corpora", []) if isinstance(source, dict) else []
    if heard := sorted({clip.corpus for clip in examples.data.clips if clip.corpus in corpora}):
        log.warning(
            "the %s head was trained on %s: if these are the same speakers, its figures here "
            "flatter it.",
            task,
            " and ".join(heard),
        )
    base_rate = {"fear": bundle.fear_base_rate, "deception": DECEPTION_BASE_RATE}.get(task)
    return evaluate(examples, head.probabilities(examples.data.x), fpr=fpr, base_rate=base_rate)
