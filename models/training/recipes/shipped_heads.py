"""The heads of `default` and `accurate`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from models.bundle import Bundle
from models.heads import Head, softmax
from models.speaker_match import BASELINE_SHARE
from models.training.clips import CALM
from models.training.cross_validation import Method
from models.training.dataset import Dataset
from models.training.evaluation import evaluate, summary
from models.training.parallel import Work
from models.training.projection import steady_columns
from models.training.recipes.enrolment import baselines, fit_likeness
from models.training.recipes.teaching import agreement, weighed_examples
from models.training.tasks import EMOTION, FEAR
from models.training.train import Trained, fear_base_rate, fear_detected, train_head

VERSION = 1
_METHOD = Method("steady")
_CALM_CLAIMED = 0.03  # the share of calm utterances on which any one emotion may beat neutral
_PLAINLY_NEUTRAL = 0.8  # share of listeners


def fit_heads(
    rows: Dataset,
    *,
    data: Path,
    sets: tuple[str, ...],
    lies: tuple[Head, dict[str, Any]],
    seed: int,
    work: Work,
) -> Bundle:
    """A bundle without networks. `lies` is the deception head, with its figures."""
    rows = steady_columns(rows)
    rows = replace(rows, x=rows.x.astype(np.float32))
    fear = train_head(weighed_examples(FEAR, data, rows, seed), _METHOD, work=work)
    # Calm from one corpus is too easy to tell, so acted calm counts as well.
    calm = np.isin(fear.examples.data.each("label"), CALM) & (fear.examples.trust > 0)
    calm &= agreement(data, fear.examples.data) >= _PLAINLY_NEUTRAL
    base_rate = fear_base_rate(fear, calm=calm)

    general = weighed_examples(EMOTION, data, rows, seed)
    enrolled, usual = baselines(general.data, seed)
    departures = replace(general.data, x=general.data.x - BASELINE_SHARE * usual)
    personal = weighed_examples(EMOTION, data, departures.where(enrolled), seed)
    trained = {
        "fear": _on_acted_speech(fear),
        "emotion": _on_acted_speech(_held_back(train_head(general, _METHOD, work=work))),
        "emotion_personal": _on_acted_speech(_held_back(train_head(personal, _METHOD, work=work))),
    }
    figures = {name: summary(one.results) for name, one in trained.items()}
    figures["fear"]["detected"] = round(fear_detected(fear, base_rate), 3)
    return Bundle(
        name="heads",
        heads={name: one.head for name, one in trained.items()} | {"deception": lies[0]},
        sets=sets,
        fear_base_rate=base_rate,
        networks={"likeness": fit_likeness(general, usual, enrolled, seed)},
        training_data={name: one.provenance for name, one in trained.items()}
        | {"deception": {"corpora": ["trial"]}},
        figures=figures | {"deception": lies[1]},
    )


def _held_back(emotion: Trained) -> Trained:
    """Most talk is calm, so each emotion is held back until it seldom claims calm speech."""
    examples, odds = emotion.examples, np.log(emotion.held_out)
    calm = odds[(examples.trust > 0) & (examples.data.each("label") == "calm")]
    leads = calm - calm[:, [EMOTION.classes.index("neutral")]]
    handicaps = np.maximum(np.quantile(leads, 1 - _CALM_CLAIMED, axis=0), 0) if len(calm) else 0
    head = replace(emotion.head, bias=emotion.head.bias - handicaps)
    return replace(emotion, head=head, held_out=softmax(odds - handicaps))


def _on_acted_speech(trained: Trained) -> Trained:
    """With figures that leave out read speech and single words, which are too easy."""
    acted = trained.examples.data.each("label") != "calm"
    results = evaluate(trained.examples.where(acted), trained.held_out[acted])
    reliability = round(results[0].unweighted_recall.value, 3)
    return replace(trained, head=replace(trained.head, reliability=reliability), results=results)
