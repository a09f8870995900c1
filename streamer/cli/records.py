"""`quaver export` and `quaver erase`: all that a node holds on one source."""

import logging
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from streamer.cli.options import ConfigOption, DataDirOption
from streamer.errors import StreamerError

logger = logging.getLogger(__name__)

SourceArgument = Annotated[str, Argument(metavar="SOURCE", help="Its name, as in the events.")]


def export(
    source: SourceArgument, config: ConfigOption = None, data_dir: DataDirOption = None
) -> None:
    """Print a source's events, daily summaries and baseline as JSON lines."""
    import msgspec

    from streamer.datadir import baseline_path
    from streamer.events import MALFORMED
    from streamer.log.reader import LogReader
    from streamer.wellbeing.store import read_days

    folder = _folder_holding(source, config, data_dir)
    write, encode = sys.stdout.buffer.write, msgspec.json.encode
    damaged = 0
    for body in LogReader(folder).of_source(source):
        write(body + b"\n" if body else b"")
        damaged += not body
    for day in read_days(folder, source):
        write(encode({"type": "day", **msgspec.to_builtins(day)}) + b"\n")
    if (path := baseline_path(folder, source)).exists():
        try:
            baseline = msgspec.json.decode(path.read_bytes())
        except MALFORMED as error:
            raise StreamerError(f"the baseline {path} is damaged, and was left out.") from error
        write(encode({"type": "baseline", "source": source, "baseline": baseline}) + b"\n")
    if damaged:
        raise StreamerError(f"{damaged} damaged event(s) were left out.")


def erase(
    source: SourceArgument,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Delete a source's events, daily summaries and baseline for good."""
    from streamer.datadir import baseline_path
    from streamer.log import removal
    from streamer.wellbeing.store import erase_days

    folder = _folder_holding(source, config, data_dir)
    if not yes:
        confirm(f'Erase all that {folder} holds on "{source}"?', abort=True, err=True)
    events = removal.erase(folder, source)
    days = erase_days(folder, source)
    baseline_path(folder, source).unlink(missing_ok=True)
    logger.info("erased %d events and %d days of %s, and any baseline", events, days, source)
    if damaged := sorted(path.name for path in folder.glob("*.damaged-*")):
        raise StreamerError(
            f"damaged files in {folder} may still hold its data. Delete them: {', '.join(damaged)}"
        )


def _folder_holding(source: str, config: Path | None, data_dir: Path | None) -> Path:
    """The data folder, once it is sure that the name is no slip of the finger."""
    from streamer.datadir import baseline_path
    from streamer.log.reader import LogReader
    from streamer.names import check_name, suggest
    from streamer.settings import load_settings
    from streamer.wellbeing.store import read_days

    folder = load_settings(config, data_dir=data_dir).data_dir
    if not folder.is_dir():
        raise StreamerError(f"there is no data folder {folder}.")
    known = LogReader(folder).sources()
    if check_name(source) not in known and not baseline_path(folder, source).exists():
        known |= {day.source for day in read_days(folder)}
        if source not in known:
            raise StreamerError(
                f'{folder} holds nothing on "{source}". {suggest(source, sorted(known))}'
            )
    return folder
