"""`quaver pitch`: the pitch track of recordings."""

from pathlib import Path
from typing import Annotated

import typer

from streamer.cli import options
from streamer.formatting import Format


def pitch(
    paths: options.PathsArgument,
    channel: options.ChannelOption = None,
    track: options.TrackOption = None,
    raw: options.RawOption = None,
    pitchtier: Annotated[
        Path | None,
        typer.Option(metavar="FILE|DIR", help="Also write the pitch as a PitchTier, for Praat."),
    ] = None,
    jobs: options.JobsOption = None,
    format: options.FormatOption = Format.csv,
) -> None:
    """Print the pitch every 10 ms, 0 where unvoiced."""
    from streamer.batch.channels import EACH, choose_sound
    from streamer.batch.files import find_recordings
    from streamer.batch.pitch import pitch_task
    from streamer.batch.run import run_batch
    from streamer.batch.terminal import announce_compilation

    choice = choose_sound(channel, track, raw)
    announce_compilation()
    recordings = find_recordings(paths, raw=bool(raw))
    task = pitch_task(
        format,
        recordings,
        by_file=len(paths) > 1 or paths[0].is_dir(),
        by_channel=choice.channel == EACH,
        pitchtier=pitchtier,
    )
    raise typer.Exit(1 if run_batch(task, recordings, choice, jobs=jobs) else 0)
