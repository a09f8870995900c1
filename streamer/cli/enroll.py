"""`quaver enroll`: the calm baseline against which a source is judged."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamer.cli import options
from streamer.errors import StreamerError

if TYPE_CHECKING:
    from streamer.settings import Settings
    from streamer.settings.source import SourceSettings

logger = logging.getLogger(__name__)


def enroll(
    source: Annotated[
        str | None,
        typer.Argument(help="The source whose speaker this is.", show_default="the only one"),
    ] = None,
    inputs: Annotated[
        list[Path] | None,
        typer.Option("--input", metavar="PATH", help="Take files or folders instead. Repeatable."),
    ] = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="Listen to this microphone instead.")
    ] = None,
    seconds: Annotated[
        int, typer.Option(min=10, max=600, help="How much speech to listen for.")
    ] = 30,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Save here, not in the data folder."),
    ] = None,
    model: options.ModelOption = None,
    config: options.ConfigOption = None,
    data_dir: options.DataDirOption = None,
) -> None:
    """Learn a speaker's calm voice, as statistics and never audio."""
    if inputs and device:
        raise StreamerError("give either --input or --device.")

    from models import baseline
    from models.analyzer import warm_up
    from streamer.batch import enroll
    from streamer.batch.terminal import announce_compilation
    from streamer.datadir import baseline_path, make_private_folder
    from streamer.settings import load_configured_model, load_settings

    settings = load_settings(config, data_dir=data_dir, model=model)
    room = _choose_source(settings, source, device)
    path = output or baseline_path(settings.data_dir, room.name)
    make_private_folder(path.parent)  # before anyone has spoken in vain
    announce_compilation()
    judge = load_configured_model(settings.model)
    warm_up(judge)

    speech = list(
        enroll.from_files(inputs, judge.measurer)
        if inputs
        else enroll.from_source(room, judge.measurer, seconds)
    )
    baseline.enroll(speech, judge).save(path)
    heard_s = sum(utterance.end_s - utterance.start_s for utterance in speech)
    logger.info("Made a baseline for the model %s from %.0f s of speech.", judge.name, heard_s)
    if not output:
        logger.info("Every voice at %s, a visitor's too, is now judged against it.", room.name)
    print(path)


def _choose_source(settings: "Settings", name: str | None, device: str | None) -> "SourceSettings":
    from streamer.batch.files import SUFFIXES
    from streamer.names import derive_name
    from streamer.settings.source import SourceSettings

    if name and Path(name).suffix.lower() in SUFFIXES:
        raise StreamerError(f"{name} looks like a recording. Give it as --input {name}")
    if not settings.sources:
        return SourceSettings(name=name or derive_name(device or "microphone"), device=device)
    if not name and len(settings.sources) > 1:
        names = ", ".join(source.name for source in settings.sources)
        raise StreamerError(f"name the source to enroll, one of: {names}.")
    known = settings.source(name) if name else settings.sources[0]
    return SourceSettings(name=known.name, device=device) if device else known
