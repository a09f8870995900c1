"""`quaver reproduce`: the three papers, rerun."""

from pathlib import Path
from typing import Annotated

from typer import Option

from streamer.cli import options
from streamer.cli import training_options as training
from streamer.errors import import_extra


def reproduce(
    data: Annotated[
        Path,
        Option(metavar="DIR", help="Holds any of the folders emodb, savee, ravdess, trial, emovo."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Where to write report.md and its figures.")],
    seed: Annotated[int, Option(metavar="N", min=0, help="Seeds every split.")] = 0,
    cache: training.CacheOption = None,
    jobs: options.JobsOption = None,
) -> None:
    """Rerun the three papers, as published and on unseen speakers."""
    import_extra("matplotlib", "plots", "`quaver reproduce`")

    from models.training.reproduction import write_up

    with training.shown_work(jobs, cache) as work:
        print(write_up.reproduce(data, out, seed=seed, work=work))
