"""`quaver devices` and `quaver doctor`."""

import logging
from typing import Annotated

from typer import Exit, Option

from streamer.cli.options import ConfigOption, DataDirOption, FormatOption, ModelOption
from streamer.formatting import Column, Format, RowWriter


def devices(format: FormatOption = Format.table) -> None:
    """List the microphones."""
    from streamer.sources.portaudio import list_inputs

    if not (inputs := list_inputs()):
        logging.getLogger(__name__).info(
            "no microphone was found. Try `quaver demo` or `quaver listen --input FILE`."
        )
        return
    columns = [
        Column("name", width=max(len(device.name) for device in inputs)),
        Column("channels", spec="d"),
        Column("rate", width=6, spec="d"),
        Column("default"),
    ]
    writer = RowWriter(format, columns)
    for device in inputs:
        writer.write({column.field: getattr(device, column.field) for column in columns})


def doctor(
    device: Annotated[
        str | None, Option(metavar="NAME", help="Check this microphone, not those in the settings.")
    ] = None,
    format: FormatOption = Format.table,
    model: ModelOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Check the microphones, model, ports, disk, swap and clock, and say how to mend them."""
    from msgspec.structs import replace

    from streamer.doctor import examine
    from streamer.names import derive_name
    from streamer.settings import load_settings
    from streamer.settings.source import SourceSettings
    from streamer.terminal.interrupts import interruptible

    settings = load_settings(config, data_dir=data_dir, model=model)
    if device or not settings.sources:
        source = SourceSettings(name=derive_name(device or "microphone"), device=device)
        settings = replace(settings, sources=[source])
    writer = RowWriter(
        format, [Column("result", width=7), Column("check", width=22), Column("detail")]
    )
    failed = False
    with interruptible():
        for finding in examine(settings):
            writer.write(finding)
            failed |= finding.result == "FAILED"
    if failed:
        raise Exit(1)
