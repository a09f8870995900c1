"""Prints the figures of `train` and `evaluate`."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from models.training.evaluation import Figures
from models.training.metrics import Estimate
from streamer.formatting import Column, Format, RowWriter, printable

ESTIMATES = ("auc", "recall_at_fpr", "unweighted_recall", "accuracy", "calibration_error")
DETECTED = ("detected_positives", "detected_negatives")
FIELDS = ["task", "group", "rows", "speakers", "fpr"] + [
    f"{name}.{part}" for name in ESTIMATES + DETECTED for part in ("value", "low", "high")
]
INTERVALS = "Under each figure is its 95% interval, from resampling speakers."
CAUTION = "A voice is weak evidence of lying. Compare `all` with `sex only`, and see each sex."


def print_figures(results: Sequence[Figures], format: Format, *, whole: bool) -> None:
    if format is not Format.table:
        writer = RowWriter(format, [Column(field) for field in FIELDS])
        for figures in results:
            writer.write(figures)
        return
    console = Console(highlight=False, markup=False)
    unit = "clips" if whole else "utterances"
    for task, members in groupby(results, key=lambda figures: figures.task):
        groups = list(members)
        overall = groups[0]
        console.print(f"{task}: {overall.rows:,} {unit}, {overall.speakers} speakers", style="bold")
        console.print(_main(groups))
        if overall.detected_positives:
            console.print(_detected(groups))
        console.print(_confusion(overall), _calibration(overall))
        if task == "deception":
            console.print(CAUTION)
    console.print(INTERVALS)


def _table(headers: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, padding=(0, 1, 0, 0))
    for place, header in enumerate(headers):
        table.add_column(header, justify="right" if place else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _cell(estimate: Estimate | None, digits: int = 2) -> Text:
    if estimate is None or math.isnan(estimate.value):
        return Text("-")
    cell = Text(f"{estimate.value:.{digits}f}")
    if not math.isnan(estimate.low):
        cell.append(f"\n{estimate.low:.{digits}f}-{estimate.high:.{digits}f}", style="dim")
    return cell


def _main(groups: Sequence[Figures]) -> Table:
    recall = f"recall at\n{100 * groups[0].fpr:g}% FPR"
    return _table(
        ["", "n", "ROC AUC", recall, "unweighted\nrecall", "accuracy", "calibration\nerror"],
        (
            [printable(one.group), str(one.rows), *(_cell(getattr(one, e)) for e in ESTIMATES)]
            for one in groups
        ),
    )


def _detected(groups: Sequence[Figures]) -> Table:
    negative, positive = groups[0].confusion
    return _table(
        ["`detected` by default", positive, negative],
        (
            [printable(one.group), *(_cell(getattr(one, name), 3) for name in DETECTED)]
            for one in groups
            if one.detected_positives
        ),
    )


def _confusion(figures: Figures) -> Table:
    return _table(
        ["at even odds, taken for", *figures.confusion],
        ([label, *map(str, counts.values())] for label, counts in figures.confusion.items()),
    )


def _calibration(figures: Figures) -> Table:
    return _table(
        ["probability claimed", *(f"{one.claimed:.2f}" for one in figures.calibration)],
        [
            ["rate seen", *(f"{one.seen:.2f}" for one in figures.calibration)],
            ["share of examples", *(f"{one.share:.2f}" for one in figures.calibration)],
        ],
    )
