"""Fits the rule model's defaults: python -m models.training.fit_rules DATA_DIR"""

import json
from pathlib import Path

import numpy as np
import typer

from models import rules
from models.heads import Array
from models.reading import EMOTIONS
from models.training.corpora import load_corpora
from models.training.dataset import Dataset
from models.training.departures import against_neutral
from models.training.metrics import unweighted_recall
from models.training.rule_model import RuleClassifier
from models.training.tasks import EMOTION, Examples, clips_for
from models.training.train import prepare

CORPORA = ("emodb", "cremad")


def usual_spread(data: Dataset) -> Array:
    """How much each feature varies between one speaker's neutral utterances, over all speakers."""
    neutral = data.where(data.each("label") == "neutral")
    people = neutral.each("person")
    variances = [neutral.x[people == person].var(axis=0, ddof=1) for person in set(people)]
    return np.array([float(f"{value:.3g}") for value in np.sqrt(np.mean(variances, axis=0))])


def main(data_dir: Path, out: Path = rules.FITTED) -> None:
    clips = clips_for([EMOTION], load_corpora(data_dir / name for name in CORPORA))
    examples = Examples.of(EMOTION, prepare(clips, ["voice24"]))
    spread = usual_spread(examples.data)
    z_scores = against_neutral(examples.data, usual=spread)
    labels, corpora = np.array(EMOTIONS)[examples.y], examples.data.each("corpus")
    # EmoDB is acted strongly and CREMA-D mildly; the small one is repeated to count as much.
    each = [np.flatnonzero(corpora == name) for name in CORPORA]
    rows = np.concatenate([np.resize(members, max(map(len, each))) for members in each])
    model = RuleClassifier().fit(z_scores[rows], labels[rows])

    spreads = dict(zip(examples.data.names, spread.tolist(), strict=True))
    fitted = {"thresholds": model.thresholds_, "usual_spread": spreads}
    out.write_text(json.dumps(fitted, indent=1) + "\n")
    print(model.thresholds_)
    for name, members in zip(CORPORA, each, strict=True):
        recall = unweighted_recall(labels[members], model.predict(z_scores[members]))
        print(f"unweighted recall on {name}, which it was fitted to: {recall:.0%}")


if __name__ == "__main__":
    typer.run(main)
