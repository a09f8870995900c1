"""The `quaver` command. Each command imports what it needs only when it runs."""

import atexit
import gc
import io
import logging
import os
import sys
from typing import NoReturn

import typer

from dsp.errors import QuaverError
from streamer.cli import (
    analyze,
    control,
    dashboard,
    enroll,
    evaluate,
    features,
    keys,
    listen,
    pitch,
    report,
    reproduce,
    setup,
    staff,
    stored_data,
    subscriber,
    test_alert,
    train,
)
from streamer.errors import StreamerError
from streamer.formatting import printable

app = typer.Typer(
    help="A real-time voice monitor for care-home bedrooms, and its tools for recordings.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich's help would double the time that `--help` takes
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"quaver {version('quaver')}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Print the version."
    ),
) -> None:
    if context.invoked_subcommand not in ("train", "evaluate", "reproduce"):
        # The products are small and each source or job has its core, so a pool would only spin.
        for library in ("OPENBLAS", "OMP"):
            os.environ.setdefault(f"{library}_NUM_THREADS", "1")


# Commands, in the order of `quaver --help`.
app.command()(listen.demo)
app.command()(listen.listen)
app.command()(subscriber.subscribe)
app.command()(analyze.analyze)
app.command()(features.features)
app.command()(pitch.pitch)
app.command()(setup.devices)
app.command()(setup.doctor)
app.command()(test_alert.test_alert)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(reproduce.reproduce)
app.command()(enroll.enroll)
app.add_typer(keys.app, name="keys")
app.add_typer(staff.app, name="staff")
app.command()(control.pause)
app.command()(control.resume)
app.command()(control.acknowledge)
app.command()(control.sensitivity)
app.command()(control.television)
app.command()(dashboard.dashboard)
app.command()(report.report)
app.command()(stored_data.export)
app.command()(stored_data.erase)


class _Messages(logging.Handler):
    """One line a message, on whatever standard error is now: a live view replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        try:
            print(prefix + printable(record.getMessage()), file=sys.stderr, flush=True)
        except OSError:
            self.handleError(record)


def _fail(message: str) -> NoReturn:
    lines = "\n".join(map(printable, message.splitlines()))
    print(f"error: {lines}", file=sys.stderr)
    sys.exit(1)


def main() -> None:
    # Imports make many objects and little garbage, and collecting them at exit takes 0.2 s.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    for logger in map(logging.getLogger, ("streamer", "models")):
        logger.setLevel(logging.INFO)
        logger.handlers = [_Messages()]
    try:
        app(prog_name="quaver")
    except (QuaverError, StreamerError) as error:
        _fail(str(error))
    except OSError as error:
        cause = error.strerror or str(error)
        _fail(f"{os.fsdecode(error.filename)}: {cause}" if error.filename else cause)
