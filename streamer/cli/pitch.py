"""`quaver pitch`: the pitch track of a recording."""

from pathlib import Path
from typing import Annotated

import typer

from streamer.cli import options
from streamer.formatting import Format


def pitch(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="An audio or video file.")],
    format: options.FormatOption = Format.csv,
) -> None:
    """Print the pitch every 10 ms, 0 where unvoiced."""
    from streamer.batch.files import find_recordings
    from streamer.batch.pitch import pitch_task
    from streamer.batch.run import run_batch
    from streamer.batch.terminal import announce_compilation

    announce_compilation()
    raise typer.Exit(1 if run_batch(pitch_task(format), find_recordings([file])) else 0)
