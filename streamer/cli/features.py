"""`quaver features`: the papers' feature sets and the embedding, for use elsewhere."""

from typing import Annotated

import typer

from streamer.cli import options
from streamer.formatting import Format


def features(
    paths: options.PathsArgument,
    sets: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME",
            help="A feature set, or `embedding` for the model's. Repeatable.",
            show_default="pitch72 and voice24",
        ),
    ] = None,
    whole: options.WholeOption = False,
    channel: options.ChannelOption = None,
    speakers: options.SpeakersOption = None,
    track: options.TrackOption = None,
    raw: options.RawOption = None,
    model: options.ModelOption = None,
    jobs: options.JobsOption = None,
    format: options.FormatOption = Format.csv,
) -> None:
    """Measure each utterance in files or folders."""
    from streamer.batch.channels import choose_sound
    from streamer.batch.features import list_features
    from streamer.batch.files import find_recordings
    from streamer.batch.listing import group_rows
    from streamer.batch.run import run_batch
    from streamer.batch.terminal import announce_compilation
    from streamer.settings import ModelSettings

    choice = choose_sound(channel, track, raw)
    announce_compilation()
    recordings = find_recordings(paths, raw=bool(raw))
    listing = list_features(
        sets, model or ModelSettings().name, group_rows(recordings, choice, whole, speakers)
    )
    failures = run_batch(listing.task(format, recordings), recordings, choice, jobs=jobs)
    raise typer.Exit(1 if failures else 0)
