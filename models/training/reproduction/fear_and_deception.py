"""Sections 2 and 4.2 of the fear and deception paper: Fisher ranking and kNN on pitch."""

import numpy as np
from sklearn.preprocessing import StandardScaler

from dsp.features.pitch72 import FAMILIES
from models.heads import Array
from models.training.metrics import auc
from models.training.neighbours import NeighbourSearch
from models.training.reproduction import plots, published
from models.training.reproduction.document import NOT_GIVEN, Document, percent
from models.training.reproduction.experiment import CRITERIA, NEIGHBOURS, Outcome, criteria, run
from models.training.selectors import FisherSelector
from models.training.tasks import Examples

REPEATS = {"fear": 1, "deception": 5}  # a small corpus's figures swing with the split
FIGURE = {"fear": 2, "deception": 3}
# The paper keeps the number of features that best trades precision against recall.
SELECTOR = FisherSelector(scoring="f1")


def introduce(document: Document) -> None:
    document.heading(2, "Fear and deception")
    document.text("""
        Chebbi and Ben Jebara (2020), *Towards Detecting Simultaneous Fear Emotion and Deception
        Behavior in Speech*. Its Figure 1 is this chain: 72 pitch features, ranking by Fisher's
        ratio, one kNN for fear and one for deception, and belief fusion of the two.""")
    document.heading(3, "Table 1: the features")
    document.table(
        ["Family", "Published", "Ours", "Names"],
        [
            [family.capitalize(), size, len(names), ", ".join(f"`{name}`" for name in names)]
            for (family, names), size in zip(FAMILIES.items(), published.FAMILY_SIZES, strict=True)
        ],
    )


def classify(document: Document, examples: Examples, seed: int) -> list[Outcome]:
    """Write up one classifier, and return its outcome under each protocol."""
    task = examples.task.name
    ours = [
        run(examples, SELECTOR, unseen=unseen, repeats=REPEATS[task], seed=seed)
        for unseen in (False, True)
    ]
    printed = dict(zip(CRITERIA, published.CLASSIFIERS[task], strict=True))
    document.heading(3, f"Section 4.2: the {task} classifier")
    _results(document, ours, printed)
    if task == "fear":
        _explain_fear(document, ours, seed)
    else:
        document.text("""
            Most speakers in this corpus only lie or only tell the truth, and a few give many of the
            clips. Under a random split, recognising the speaker is enough to guess the label.""")
    document.heading(3, f"Figure {FIGURE[task]}: {task} against the number of features")
    star = sum(published.FAMILIES_CHOSEN[task]), printed["Accuracy"] / 100
    figure = plots.curves([_curves(one) for one in ours], star)
    document.figure(f"{task}-curves", f"Quality of the {task} classifier as features join", figure)
    _families(document, ours, published.FAMILIES_CHOSEN[task])
    return ours


def _results(document: Document, ours: list[Outcome], printed: dict[str, int]) -> None:
    examples = ours[0].examples
    task, y = examples.task.name, examples.y
    rows = {
        name: [f"{value}%", *(percent(one.criteria()[name]) for one in ours)]
        for name, value in printed.items()
    }
    rows["Accuracy"][1:] = [f"{one.accuracy():.0%}" for one in ours]
    rows["ROC AUC"] = [NOT_GIVEN, *(f"{auc(one.tested.y, one.scores):.2f}" for one in ours)]
    trivial = percent(np.bincount(y).max() / len(y))
    rows["Accuracy of always saying the commoner class"] = [NOT_GIVEN, trivial, trivial]
    rows["Clips"] = [published.CLIPS[task], *[str(len(y))] * 2]
    rows[f"Share of {examples.classes[1]}"] = [published.POSITIVES[task], *[percent(y.mean())] * 2]
    rows["Speakers"] = [
        published.SPEAKERS[task],
        *[str(len(set(examples.data.each("person"))))] * 2,
    ]
    document.comparison("", [[name, *cells] for name, cells in rows.items()])
    for name, words in ("Accuracy", "accuracy"), ("Recall (TPR)", "recall"):
        document.headlines.append([f"{task.capitalize()} from pitch: {words}", *rows[name]])


def _explain_fear(document: Document, ours: list[Outcome], seed: int) -> None:
    examples = ours[0].examples
    fear, other = np.flatnonzero(examples.y == 1), np.flatnonzero(examples.y == 0)
    rows = np.random.default_rng(seed).permutation(np.r_[other, np.resize(fear, len(other))])
    copied = run(examples.where(rows), SELECTOR, unseen=False, repeats=1, seed=seed).criteria()
    document.text(f"""
        Accuracy says little here, because always answering "no fear" scores
        {1 - examples.y.mean():.0%}. Recall shows how much fear is found.

        The published figures cannot come from a test set with 14% fear: there, a TPR and a TNR of
        95% give a precision of 76%, and not 95%. They fit a balanced test set, and the paper does
        not say how it made one. One way is to copy the fear clips before the random split, so that
        a test clip finds its own copy among its neighbours. Done here as a check, and in neither
        column, that gives an accuracy of {copied["Accuracy"]:.0%} and a recall of
        {copied["Recall (TPR)"]:.0%}. We cannot tell whether the authors did so.""")


def _curves(outcome: Outcome) -> dict[str, Array]:
    x, y = outcome.examples.data.x, outcome.examples.y
    predictions = []
    for fold in outcome.folds:
        z = StandardScaler().fit(x[fold.train]).transform(x)
        search = NeighbourSearch(z, y, np.isin(np.arange(len(y)), fold.test), k=NEIGHBOURS)
        predictions.append([predicted[fold.test] for predicted in search.growing(fold.order)])
    truth = outcome.tested.y
    points = [criteria(truth, predicted) for predicted in np.hstack(predictions)]
    return {name: np.array([point[name] for point in points]) for name in CRITERIA[:4]}


def _families(document: Document, ours: list[Outcome], printed: tuple[int, ...]) -> None:
    groups = {family.capitalize(): set(names) for family, names in FAMILIES.items()}
    groups["All"] = set().union(*groups.values())
    document.comparison(
        "Features kept (mean over folds)",
        [
            [group, count, *(f"{np.mean([len(names & c) for c in o.chosen()]):.1f}" for o in ours)]
            for (group, names), count in zip(groups.items(), [*printed, sum(printed)], strict=True)
        ],
    )
    kept = ours[0].chosen()[0]
    listed = [
        f"{family.capitalize()}: " + ", ".join(f"`{name}`" for name in names if name in kept)
        for family, names in FAMILIES.items()
        if kept.intersection(names)
    ]
    document.text(f"The first run of the paper's protocol keeps these. {'. '.join(listed)}.")
