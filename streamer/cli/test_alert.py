"""`quaver test-alert`."""

from typer import Exit

from streamer.cli.options import ConfigOption, DataDirOption, FormatOption
from streamer.errors import StreamerError
from streamer.formatting import Column, Format, RowWriter


def test_alert(
    format: FormatOption = Format.table, config: ConfigOption = None, data_dir: DataDirOption = None
) -> None:
    """Send a marked test through every output, at once, and say what arrived."""
    from streamer.outputs.trial import trials
    from streamer.settings import load_settings
    from streamer.terminal.interrupts import interruptible

    outputs = trials(load_settings(config, data_dir=data_dir))
    if not outputs:
        raise StreamerError(
            "there is nothing to test. Give --config a file with [[notify]], [webhook] or [mqtt]."
        )
    width = max(map(len, ["output", *outputs]))
    writer = RowWriter(
        format, [Column("result", width=7), Column("output", width=width), Column("detail")]
    )
    failed = False
    with interruptible():
        for output, trial in outputs.items():
            try:
                result, detail = "arrived", trial()
            except StreamerError as error:
                result, detail, failed = "FAILED", str(error), True
            writer.write({"result": result, "output": output, "detail": detail})
    if failed:
        raise Exit(1)
