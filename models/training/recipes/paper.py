"""The heads of the bundle `paper`.

The methods are the papers'. The corpora are those whose terms allow shipped weights, so EmoDB and
CREMA-D stand in for RAVDESS, SAVEE and EMOVO.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dsp.features import NAMES
from models.bundle import Bundle
from models.heads import at_base_rate
from models.training.corpora import load_corpora, load_corpus
from models.training.cross_validation import Method
from models.training.deception import fair_recall
from models.training.evaluation import summary
from models.training.parallel import Work
from models.training.tasks import TASKS
from models.training.train import examples_for, fear_base_rate, prepare, train_head

VERSION = 1
CORPORA = ("cremad", "emodb", "everyday", "trial")
ACTED = ("emodb", "cremad")
METHODS = {
    "fear": (ACTED, "pitch72", Method("knn", "fisher")),
    "deception": (("trial",), "pitch72", Method("knn", "fisher")),
    "emotion": (ACTED, "voice24", Method("svm")),
}


def fit_heads(data_dir: Path, sets: tuple[str, ...], work: Work) -> Bundle:
    trained = {}
    for task, (corpora, feature_set, method) in METHODS.items():
        data = prepare(load_corpora(data_dir / name for name in corpora), sets, work=work)
        trained[task] = train_head(
            examples_for(TASKS[task], data.only(NAMES[feature_set])), method, work=work
        )
    heads = {task: one.head for task, one in trained.items()}
    figures = {task: summary(one.results) for task, one in trained.items()}

    # Most liars in the corpus are women, and hearing that is no skill at hearing lies.
    deception = trained["deception"]
    fair = fair_recall(deception.examples, deception.held_out)
    figures["deception"]["fair_recall"] = fair.rounded()
    reliability = min(deception.head.reliability, round(fair.value, 3))
    heads["deception"] = replace(deception.head, reliability=reliability)

    calm = prepare(load_corpus(data_dir / "everyday", label="calm"), sets, work=work)
    permitted = np.array([clip.details["source"] == "librispeech" for clip in calm.clips])
    base_rate = fear_base_rate(trained["fear"], calm.where(permitted))

    fear = heads["fear"].probabilities(calm.only(heads["fear"].features).x)[:, 1]
    detected = at_base_rate(fear, base_rate) >= 0.5
    figures["fear"]["calm_detected"] = {
        "librispeech, which helped to set the base rate": round(detected[permitted].mean(), 4),
        "other speakers": round(detected[~permitted].mean(), 4),
    }
    return Bundle(
        name="paper",
        heads=heads,
        sets=sets,
        fear_base_rate=base_rate,
        training_data={task: one.provenance for task, one in trained.items()},
        figures=figures,
    )
