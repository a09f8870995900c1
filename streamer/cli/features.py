"""`quaver features`: the papers' feature sets, for use elsewhere."""

from enum import StrEnum
from typing import Annotated

import typer

from streamer.cli import options
from streamer.formatting import Format


class FeatureSet(StrEnum):
    pitch72 = "pitch72"
    voice24 = "voice24"
    prosody = "prosody"


def features(
    paths: options.PathsArgument,
    sets: Annotated[
        list[FeatureSet] | None,
        typer.Option(
            "--set", case_sensitive=False, help="Repeatable.", show_default="pitch72 and voice24"
        ),
    ] = None,
    whole: options.WholeOption = False,
    jobs: options.JobsOption = None,
    format: options.FormatOption = Format.csv,
) -> None:
    """Measure each utterance in files or folders."""
    from streamer.batch.features import features_task
    from streamer.batch.files import file_column, find_recordings
    from streamer.batch.run import run_batch
    from streamer.batch.terminal import announce_compilation

    announce_compilation()
    names = [name.value for name in dict.fromkeys(sets or (FeatureSet.pitch72, FeatureSet.voice24))]
    recordings = find_recordings(paths)
    task = features_task(names, format, file_column=file_column(recordings), whole=whole)
    raise typer.Exit(1 if run_batch(task, recordings, jobs=jobs) else 0)
