"""Builds the shipped bundle `paper`: python -m models.training.paper_bundle DATA_DIR

The methods are the papers'. The corpora are those whose terms allow shipped weights, so EmoDB and
CREMA-D stand in for RAVDESS, SAVEE and EMOVO.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from dsp.features import NAMES
from models.bundle import PRETRAINED, Bundle, save_bundle
from models.heads import at_base_rate
from models.training.corpora import load_corpora, load_corpus
from models.training.cross_validation import Method
from models.training.deception import fair_recall
from models.training.evaluation import summary
from models.training.train import calibrate_fear, examples_for, prepare, train_head

SETS = ("pitch72", "voice24")
ACTED = ("emodb", "cremad")
RECIPES = {
    "fear": (ACTED, "pitch72", Method("knn", "fisher")),
    "deception": (("trial",), "pitch72", Method("knn", "fisher")),
    "emotion": (ACTED, "voice24", Method("svm")),
}


def build(data_dir: Path) -> Bundle:
    trained = {}
    for task, (corpora, feature_set, method) in RECIPES.items():
        data = prepare(load_corpora(data_dir / name for name in corpora), SETS)
        trained[task] = train_head(examples_for(task, data.only(NAMES[feature_set])), method)
    heads = {task: one.head for task, one in trained.items()}
    figures = {task: summary(one.results) for task, one in trained.items()}

    # Most liars in the corpus are women, and hearing that is no skill at hearing lies.
    deception = trained["deception"]
    fair = fair_recall(deception.examples, deception.held_out)
    figures["deception"]["fair_recall"] = fair.rounded()
    reliability = min(deception.head.reliability, round(fair.value, 3))
    heads["deception"] = replace(deception.head, reliability=reliability)

    bundle = Bundle(
        name="paper",
        heads=heads,
        sets=SETS,
        fear_base_rate=0.5,
        training_data={task: one.provenance for task, one in trained.items()},
        figures=figures,
    )
    calm = prepare(load_corpus(data_dir / "everyday", label="calm"), SETS)
    permitted = np.array([clip.details["source"] == "librispeech" for clip in calm.clips])
    bundle = calibrate_fear(bundle, trained["fear"], calm.where(permitted))

    fear = heads["fear"].probabilities(calm.only(heads["fear"].features).x)[:, 1]
    detected = at_base_rate(fear, bundle.fear_base_rate) >= 0.5
    figures["fear"]["calm_detected"] = {
        "librispeech, which helped to set the base rate": round(detected[permitted].mean(), 4),
        "other speakers": round(detected[~permitted].mean(), 4),
    }
    return bundle


def main(data_dir: Path, out: Path = PRETRAINED / "paper") -> None:
    bundle = build(data_dir)
    save_bundle(bundle, out)
    for task, head in bundle.heads.items():
        print(f"{task}: {len(head.features)} features, reliability {head.reliability}")
    print(f"fear's base rate: {bundle.fear_base_rate:.3f}")


if __name__ == "__main__":
    typer.run(main)
