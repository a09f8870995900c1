"""`quaver export` and `quaver erase`: all that a node holds on one source."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, confirm

from streamer.cli.options import ConfigOption, DataDirOption
from streamer.errors import LogInUse, StreamerError

if TYPE_CHECKING:
    from streamer.settings import Settings

logger = logging.getLogger(__name__)

SourceArgument = Annotated[str, Argument(metavar="SOURCE", help="Its name, as in the events.")]


def export(
    source: SourceArgument, config: ConfigOption = None, data_dir: DataDirOption = None
) -> None:
    """Print a source's events, daily summaries, baseline and room memory as JSON lines."""
    import msgspec

    from streamer.events import MALFORMED
    from streamer.log.reader import LogReader
    from streamer.wellbeing.store import read_days

    folder = _settings_holding(source, config, data_dir).data_dir
    write, encode = sys.stdout.buffer.write, msgspec.json.encode
    unreadable = 0
    for body in LogReader(folder).of_source(source):
        write(body + b"\n" if body else b"")
        unreadable += not body
    damaged = [f"{unreadable} damaged event(s)"] if unreadable else []
    for day in read_days(folder, source):
        write(encode({"type": "day", **msgspec.to_builtins(day)}) + b"\n")
    for kind, path in _files(folder, source).items():
        try:
            content = msgspec.json.decode(path.read_bytes())
        except FileNotFoundError:
            continue
        except MALFORMED:
            damaged.append(f"the damaged {path}")
        else:
            write(encode({"type": kind, "source": source, kind: content}) + b"\n")
    if damaged:
        raise StreamerError(f"this leaves out {' and '.join(damaged)}.")


def erase(
    source: SourceArgument,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Delete all that is held on a source, as when a resident leaves. The node may be running."""
    from streamer.datadir import delete_private
    from streamer.datadir.sqlite import damaged_copies
    from streamer.log import removal
    from streamer.wellbeing.store import erase_days

    settings = _settings_holding(source, config, data_dir)
    folder = settings.data_dir
    if damaged := damaged_copies(folder):
        logger.warning(
            "one room cannot be cut out of a damaged file, so these go whole: %s",
            ", ".join(path.name for path in damaged),
        )
    if not yes:
        confirm(f'Erase all that {folder} holds on "{source}"?', abort=True, err=True)
    with _forgetting(settings, source):
        events = removal.erase(folder, source)
        days = erase_days(folder, source)
        for path in _files(folder, source).values():
            delete_private(path)
    for path in damaged_copies(folder):  # opening the log may have made one more
        path.unlink(missing_ok=True)
    removal.scrub(folder)
    logger.info(
        "erased %d events and %d days of %s, and all that was learnt of it", events, days, source
    )


@contextmanager
def _forgetting(settings: "Settings", source: str) -> Iterator[None]:
    """Around the erasure of the files: open alerts and the like go, from memory too."""
    from streamer.client import Client
    from streamer.log.journal import Journal
    from streamer.monitor.pauses import forget_pause

    try:
        journal = Journal(settings.data_dir)
    except LogInUse:
        # First so that nothing is written again, and last so that dashboards then reload.
        client = Client(settings.local_endpoint(), data_dir=settings.data_dir, timeout_s=30)
        client.forget(source)
        yield
        client.forget(source)
    else:
        with journal:
            journal.forget(source)
            if settings.sources and source not in [each.name for each in settings.sources]:
                forget_pause(journal, source)
            yield


def _files(folder: Path, source: str) -> dict[str, Path]:
    """Those that a source has to itself, by the `type` under which they are exported."""
    from streamer.datadir import baseline_path, memory_path

    return {"baseline": baseline_path(folder, source), "memory": memory_path(folder, source)}


def _settings_holding(source: str, config: Path | None, data_dir: Path | None) -> "Settings":
    """The settings, once it is sure that the name is no slip of the finger."""
    from streamer.log.reader import LogReader
    from streamer.names import check_name, suggest
    from streamer.settings import load_settings
    from streamer.wellbeing.store import read_days

    settings = load_settings(config, data_dir=data_dir)
    if not (folder := settings.data_dir).is_dir():
        raise StreamerError(f"there is no data folder {folder}.")
    known = LogReader(folder).sources() | {source.name for source in settings.sources}
    if check_name(source) not in known and not any(
        map(Path.exists, _files(folder, source).values())
    ):
        known |= {day.source for day in read_days(folder)}
        if source not in known:
            raise StreamerError(
                f'{folder} holds nothing on "{source}". {suggest(source, sorted(known))}'
            )
    return settings
