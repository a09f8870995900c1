"""The audio-visual deception paper: seven ways to choose among pitch features and gestures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.training.cross_validation import SELECTORS
from models.training.evaluation import sex_only
from models.training.parallel import Work
from models.training.reproduction import plots, published
from models.training.reproduction.document import NOT_GIVEN, Document
from models.training.reproduction.experiment import (
    COLUMNS,
    CRITERIA,
    Outcome,
    accuracy,
    criteria,
    run,
)
from models.training.tasks import Examples

REPEATS = 5
SELECTING = [name for name in published.TABLE_3 if name.lower() in SELECTORS]

Results = dict[str, list[Outcome]]  # by method, under each protocol


def write(
    document: Document, examples: Examples, gestures: Sequence[str], seed: int, work: Work
) -> None:
    data = examples.data
    modality = {"Audio only": data.without(gestures), "Video only": data.only(gestures)}

    def both_ways(method: str) -> list[Outcome]:
        selector = SELECTORS[method.lower()](scoring="accuracy") if method in SELECTING else None
        chosen = replace(examples, data=modality.get(method, data))
        return [run(chosen, selector, unseen=u, repeats=REPEATS, seed=seed) for u in (False, True)]

    methods = list(published.TABLE_3)
    results = dict(zip(methods, work.map("Selecting features", both_ways, methods), strict=True))
    guess = sex_only(examples.y, data.each("sex"), 2).argmax(axis=1)
    baseline = float(np.mean(guess == examples.y))

    _introduce(document, gestures)
    _accuracy(document, results, f"{accuracy(examples, guess):.0%}", baseline)
    _other_criteria(document, results, criteria(examples.y, guess))
    _modalities(document, results, set(gestures))
    _jaccard(document, results)
    _earlier_work(document, results, baseline)


def _introduce(document: Document, gestures: Sequence[str]) -> None:
    document.heading(2, "Audio-visual deception")
    document.text("""
        Chebbi and Ben Jebara (2020), *An Audio-Visual based Feature Level Fusion Approach Applied
        to Deception Detection*. Its Figure 1 is this chain: the 72 pitch features (its Table 1, the
        same as the first paper's) joined with the corpus's gesture flags, a selector, and kNN.""")
    document.heading(3, "Table 2: the gestures")
    document.table(
        ["Family", "Published", "In `gestures.csv`"],
        [
            [family, size, len(set(names.split()) & set(gestures))]
            for family, (size, names) in published.GESTURES.items()
        ],
    )


def _accuracy(document: Document, results: Results, sex_cell: str, baseline: float) -> None:
    document.heading(3, "Table 3: accuracy")
    rows = {
        method: [f"{published.TABLE_3[method][1]}%", *(f"{one.accuracy():.0%}" for one in ours)]
        for method, ours in results.items()
    }
    rows["Sex only"] = [NOT_GIVEN, sex_cell, sex_cell]
    document.comparison("Method", [[method, *cells] for method, cells in rows.items()])
    document.headlines.append(["Deception with gestures, SFS: accuracy", *rows["SFS"]])
    document.headlines.append(["Deception from sex alone: accuracy", *rows["Sex only"]])

    values = np.array([_accuracies(method, ours) for method, ours in results.items()]).T
    series = dict(zip(COLUMNS, values, strict=True))
    figure = plots.bars(list(results), series, "Accuracy (%)", line=("Sex only", 100 * baseline))
    document.figure("selectors", "Accuracy of each method, beside the sex-only baseline", figure)
    clear = [method for method, ours in results.items() if ours[1].accuracy().low > baseline]
    document.text(f"""
        "Sex only" guesses the commoner label of the speaker's sex, without hearing or seeing
        anything else. On unseen speakers, the methods whose whole interval lies above it are:
        {", ".join(clear) or "none"}.

        Two things raise the middle column. The same person is on both sides of a random split, with
        the same habits and mostly the same label. And a selector that sees the test clips can fit
        their noise.
        The paper counts 196 clips where this corpus has {len(results["SFS"][0].examples.y)}. Its
        TPRs are all eighteenths and its TNRs sixteenths, which suggests one test set of 34 clips;
        there a single clip is worth three points.""")


def _other_criteria(document: Document, results: Results, baseline: dict[str, float]) -> None:
    document.heading(3, "Table 3: the other criteria")
    document.text("Each cell gives precision / recall (TPR) / F1 / TNR, in percent.")

    def cell(values: dict[str, float]) -> str:
        return " / ".join(f"{100 * values[name]:.0f}" for name in CRITERIA[1:])

    rows = [
        [
            name,
            " / ".join(map(str, published.TABLE_3[name][2:])),
            *(cell(o.criteria()) for o in ours),
        ]
        for name, ours in results.items()
    ]
    document.comparison("Method", [*rows, ["Sex only", NOT_GIVEN, *[cell(baseline)] * 2]])
    document.comparison(
        "Features kept (mean over folds)",
        [
            [name, published.TABLE_3[name][0]]
            + [f"{np.mean([fold.kept for fold in one.folds]):.0f}" for one in ours]
            for name, ours in results.items()
        ],
    )


def _modalities(document: Document, results: Results, gestures: set[str]) -> None:
    document.heading(3, "Figure 2: the split between modalities")
    shares = np.array(
        [
            [published.VIDEO_SHARE.get(method, np.nan)]
            + [100 * np.mean([len(c & gestures) / len(c) for c in o.chosen()]) for o in ours]
            for method, ours in results.items()
            if method in SELECTING
        ]
    )
    series = dict(zip(COLUMNS, shares.T, strict=True))
    figure = plots.bars(SELECTING, series, "Gestures among the features kept (%)")
    document.figure("modalities", "Share of gestures among the features kept", figure)
    document.comparison(
        "Video / audio, in percent",
        [
            [method, *(NOT_GIVEN if np.isnan(s) else f"{s:.0f} / {100 - s:.0f}" for s in row)]
            for method, row in zip(SELECTING, shares, strict=True)
        ],
    )
    document.text("""
        The paper states four of the seven shares in its text. Its MaxRel keeps no gesture although
        gestures alone score far better, which is what happens when an estimate of mutual
        information favours columns with many values. Ours corrects for that.""")


def _jaccard(document: Document, results: Results) -> None:
    def index(first: Outcome, second: Outcome) -> str:
        pairs = zip(first.chosen(), second.chosen(), strict=True)
        return f"{np.mean([len(a & b) / len(a | b) for a, b in pairs]):.2f}"

    document.heading(3, "Table 4: Jaccard index between selectors")
    document.comparison(
        "Selectors (mean over folds)",
        [
            [f"{first}, {second}", f"{value:.2f}", *map(index, results[first], results[second])]
            for (first, second), value in published.JACCARD.items()
        ],
    )


def _earlier_work(document: Document, results: Results, baseline: float) -> None:
    document.heading(3, "Figure 3: beside earlier work")
    video, fused = (_accuracies(method, results[method]) for method in ("Video only", "SFS"))
    earlier = np.array(list(published.EARLIER_WORK.values())).T
    figure = plots.bars(
        [*published.EARLIER_WORK, *COLUMNS],
        {"Video only": [*earlier[0], *video], "Fusion (here, SFS)": [*earlier[1], *fused]},
        "Accuracy (%)",
        line=("Sex only", 100 * baseline),
        colours=(plots.GREEN, plots.PURPLE),
    )
    document.figure("earlier-work", "Accuracy beside that of earlier studies", figure)
    document.text("The four earlier studies stand as the paper quotes them, and were not rerun.")


def _accuracies(method: str, ours: list[Outcome]) -> list[float]:
    return [published.TABLE_3[method][1], *(100 * one.criteria()["Accuracy"] for one in ours)]
