"""The options that `train`, `evaluate` and `reproduce` share."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from streamer.errors import StreamerError

if TYPE_CHECKING:
    from models.training.cross_validation import Method
    from models.training.parallel import Work

logger = logging.getLogger(__name__)

Task = StrEnum("Task", "fear deception emotion")
FeatureSet = StrEnum("FeatureSet", "pitch72 voice24 prosody student whisper")
Selector = StrEnum("Selector", "none fisher maxrel minred mrmr miq nmifs sfs sbe")
Classifier = StrEnum("Classifier", "logistic svm bayes knn")
Split = StrEnum("Split", "speaker case corpus")

DEFAULT_SETS = ("pitch72", "voice24", "prosody")

CorporaArgument = Annotated[
    list[Path],
    Argument(
        metavar="CORPUS...",
        help="A CSV file of path, label and speaker, a folder with one named labels.csv, or "
        "EmoDB, CREMA-D, RAVDESS, EMOVO or SAVEE as distributed.",
    ),
]
TasksOption = Annotated[
    list[Task] | None,
    Option("--task", case_sensitive=False, help="Repeatable.", show_default="all the labels allow"),
]
SetsOption = Annotated[
    list[FeatureSet] | None,
    Option("--set", case_sensitive=False, help="Repeatable.", show_default=", ".join(DEFAULT_SETS)),
]
SelectorOption = Annotated[
    Selector | None,
    Option("--selector", case_sensitive=False, help="Chooses features.", show_default="none"),
]
KeepOption = Annotated[
    int | None,
    Option(
        "--keep",
        metavar="N",
        min=1,
        help="How many features the selector keeps.",
        show_default="the best number",
    ),
]
ClassifierOption = Annotated[
    Classifier | None,
    Option("--classifier", case_sensitive=False, help="Its kind.", show_default="logistic"),
]
SplitOption = Annotated[
    Split | None,
    Option(
        "--split",
        case_sensitive=False,
        help="What is never in both training and test.",
        show_default="speaker",
    ),
]
CacheOption = Annotated[
    Path | None,
    Option(
        "--cache",
        metavar="DIR",
        help="Where features are kept between runs.",
        show_default="your user cache folder",
    ),
]


def method_of(
    selector: Selector | None, keep: int | None, classifier: Classifier | None
) -> "Method":
    if keep and selector in (None, Selector.none):
        raise StreamerError("--keep needs a --selector to choose the features.")

    from models.training.cross_validation import Method

    return Method(str(classifier or Classifier.logistic), str(selector or Selector.none), keep)


def sets_of(sets: list[FeatureSet] | None) -> list[str]:
    return list(dict.fromkeys(map(str, sets or DEFAULT_SETS)))


def encoder_dir(config: Path | None) -> Path | None:
    from streamer.settings import load_settings

    return load_settings(config).model.encoder_dir


@contextmanager
def shown_work(jobs: int | None, cache: Path | None) -> Iterator["Work"]:
    """A line for each stage of a long job, and in a terminal a bar."""
    from models.training.parallel import Work
    from streamer.batch.terminal import ProgressBar, announce_compilation

    announce_compilation()
    bar = ProgressBar(0)

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal bar
        if done == 0:
            logger.info("%s...", stage)
            bar = showing.enter_context(ProgressBar(total))
        bar.update(done, f"{done:,} of {total:,}")
        if done == total:
            showing.close()

    with ExitStack() as showing:
        yield Work(jobs, cache, progress)
