"""`quaver analyze`: decisions on recordings."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from streamer.cli import options
from streamer.errors import StreamerError
from streamer.formatting import Format

logger = logging.getLogger(__name__)


def analyze(
    paths: options.PathsArgument,
    whole: options.WholeOption = False,
    channel: options.ChannelOption = None,
    speakers: options.SpeakersOption = None,
    track: options.TrackOption = None,
    raw: options.RawOption = None,
    textgrid: Annotated[
        Path | None,
        typer.Option(metavar="FILE|DIR", help="Also write the decisions as a TextGrid, for Praat."),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE|DIR", help="Also draw the spectrogram, pitch, utterances and decisions."
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="SOURCE|FILE", help="Judge against a baseline from `quaver enroll`."),
    ] = None,
    annotations: options.AnnotationsOption = None,
    model: options.ModelOption = None,
    config: options.ConfigOption = None,
    data_dir: options.DataDirOption = None,
    jobs: options.JobsOption = None,
    format: options.FormatOption = Format.table,
) -> None:
    """Judge each utterance in files or folders."""
    if annotations and not whole:
        raise StreamerError("--annotations describes whole clips, so it needs --whole.")
    if whole and (textgrid or plot):
        raise StreamerError("--textgrid and --plot show each utterance, so leave out --whole.")

    from models.baseline import load_baseline
    from models.spreadsheets.annotations import read_annotations
    from streamer.batch.analyze import list_readings
    from streamer.batch.channels import choose_sound
    from streamer.batch.exports import plot_exporter, textgrid_exporter
    from streamer.batch.files import find_recordings
    from streamer.batch.listing import group_rows
    from streamer.batch.run import run_batch
    from streamer.batch.terminal import announce_compilation
    from streamer.settings import load_configured_model, load_settings

    choice = choose_sound(channel, track, raw)
    settings = load_settings(config, data_dir=data_dir, model=model)
    announce_compilation()
    judge = load_configured_model(settings.model, annotations=annotations is not None)
    if annotations and not judge.annotations:
        raise StreamerError(
            f"the model {judge.name} uses no annotations. Train one that does with "
            "`quaver train --annotations`, and name it with --model."
        )
    calm = load_baseline(_find_baseline(baseline, settings.data_dir), judge) if baseline else None
    recordings = find_recordings(paths, raw=bool(raw))
    columns = read_annotations(annotations, judge.annotations) if annotations else None
    if columns:
        columns.check([recording.path for recording in recordings if not recording.fault])

    grouping = group_rows(recordings, choice, whole, speakers)
    listing = list_readings(judge, grouping, baseline=calm, annotations=columns)
    exporters = [textgrid_exporter(textgrid, recordings, speakers)] if textgrid else []
    exporters += [plot_exporter(plot, recordings)] if plot else []
    failures = run_batch(listing.task(format, recordings, exporters), recordings, choice, jobs=jobs)
    if judge.deception_reliability is not None and failures < len(recordings):
        logger.info(
            "A voice is weak evidence of lying: the deception score's reliability is %.2f, "
            "and a coin's is 0.50.",
            judge.deception_reliability,
        )
    raise typer.Exit(1 if failures else 0)


def _find_baseline(name: str, data_dir: Path) -> Path:
    from streamer.datadir import baseline_path

    for path in (Path(name), baseline_path(data_dir, name)):
        if path.is_file():
            return path
    raise StreamerError(
        f'"{name}" is neither a baseline file nor a source enrolled in {data_dir}. '
        "See `quaver enroll --help`."
    )
