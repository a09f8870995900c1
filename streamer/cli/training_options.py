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
    from models.bundle import Bundle
    from models.training.augmentation.copies import Augmentation
    from models.training.cross_validation import Method
    from models.training.parallel import Work

logger = logging.getLogger(__name__)

Task = StrEnum("Task", "fear deception emotion")
Selector = StrEnum("Selector", "none fisher maxrel minred mrmr miq nmifs sfs sbe")
Classifier = StrEnum("Classifier", "steady logistic svm bayes knn")
Split = StrEnum("Split", "speaker case corpus")

DEFAULT_COPIES = 3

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
HeadOption = Annotated[
    str | None,
    Option(
        "--head",
        metavar="NAME",
        help="A head of your own, with a class for each label.",
        show_default="custom, if the labels are not Quaver's",
    ),
]
SetsOption = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="NAME",
        help="A feature set. Repeatable.",
        show_default="the base's; the plain ones for another classifier than steady",
    ),
]
CopiesOption = Annotated[
    int | None,
    Option(
        "--copies",
        metavar="N",
        min=0,
        max=20,
        help="Learn from this many copies of each clip too, in made-up rooms and noise.",
        show_default=str(DEFAULT_COPIES),
    ),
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
    Option(
        "--classifier",
        case_sensitive=False,
        help="Its kind.",
        show_default="steady; logistic with --set, --selector or --annotations",
    ),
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
    base: "Bundle",
    sets: list[str] | None,
    selector: Selector | None,
    keep: int | None,
    classifier: Classifier | None,
    annotated: bool,
) -> tuple["Method", list[str]]:
    """The method and its feature sets: those of the shipped models, unless an option differs."""
    from dsp.features import NAMES
    from models.embedders import feature_names
    from models.training.cross_validation import Method

    selector = selector or Selector.none
    if keep and selector == Selector.none:
        raise StreamerError("--keep needs a --selector to choose the features.")
    if classifier == Classifier.steady and selector != Selector.none:
        raise StreamerError(
            "the steady classifier weighs every feature, so it takes no --selector."
        )
    plain = sets or annotated or selector != Selector.none
    classifier = classifier or (Classifier.logistic if plain else Classifier.steady)
    embedding = [name for name in base.sets if name not in NAMES] or ["student"]
    names = [*NAMES, *embedding] if classifier == Classifier.steady else [*NAMES]
    names = list(dict.fromkeys(name.lower() for name in sets or names))
    for name in names:
        feature_names(name)
    return Method(str(classifier), str(selector), keep), names


def augmentation_of(copies: int | None) -> "Augmentation":
    from models.training.augmentation.copies import Augmentation

    return Augmentation(DEFAULT_COPIES if copies is None else copies)


def encoder_dir(config: Path | None) -> Path | None:
    from streamer.settings import load_settings

    return load_settings(config).model.encoder_dir


@contextmanager
def shown_work(
    jobs: int | None, cache: Path | None, encoder: Path | None = None
) -> Iterator["Work"]:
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
        yield Work(jobs, cache, progress, encoder)
