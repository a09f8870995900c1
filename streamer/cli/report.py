"""`quaver report`."""

import logging
import sys
from contextlib import suppress
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Option

from streamer.cli.options import ConfigOption, DataDirOption
from streamer.errors import StreamerError

if TYPE_CHECKING:
    from streamer.events import Status

logger = logging.getLogger(__name__)

PAGE_WEEKS = 12
MAX_WEEKS = 520
STATUSES = 2000  # enough to reach each room's latest
EARLIEST = datetime(2000, 1, 1)
# Not 01/02/2027, which is another day in another country.
DATE_FORMATS = ["%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d %B %Y"]


class ReportFormat(StrEnum):
    html = "html"
    csv = "csv"


def report(
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", dir_okay=False, help="Write to this file."),
    ] = None,
    format: Annotated[
        ReportFormat | None,
        Option(case_sensitive=False, show_default="html, or csv for a file named .csv"),
    ] = None,
    source: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this room. Can be repeated.")
    ] = None,
    weeks: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            max=MAX_WEEKS,
            help="Weeks to show.",
            show_default=f"{PAGE_WEEKS} in html, all in csv",
        ),
    ] = None,
    until: Annotated[
        datetime | None,
        Option(formats=DATE_FORMATS, metavar="YYYY-MM-DD", help="Last day.", show_default="today"),
    ] = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Write the well-being report: each room's days, and who may be withdrawing."""
    from streamer.names import suggest
    from streamer.settings import load_settings
    from streamer.wellbeing.report import report_csv, report_html
    from streamer.wellbeing.room_summary import Period, flagged_first, summarise_rooms, today_in
    from streamer.wellbeing.store import read_days

    settings = load_settings(config, data_dir=data_dir)
    as_csv = (format or _format_of(output)) is ReportFormat.csv
    today = today_in(settings.timezone)
    last = max(until, EARLIEST).date() if until else None
    period = Period.of_weeks(weeks or (MAX_WEEKS if as_csv else PAGE_WEEKS), today, last)
    statuses = _last_statuses(settings.data_dir)
    node = statuses[-1].node if statuses else settings.node
    names = {status.source: status.display_name or status.source for status in statuses}
    rooms = flagged_first(summarise_rooms(node, read_days(settings.data_dir), period, names))
    if not rooms:
        raise StreamerError(
            f"{settings.data_dir} holds no days up to {until.date() if until else today}. "
            "Run `quaver listen` first, or name its folder with --data-dir."
        )
    known = [room.source for room in rooms]
    if unknown := set(source or ()) - set(known):
        raise StreamerError(f'no room is named "{min(unknown)}". {suggest(min(unknown), known)}')
    rooms = [room for room in rooms if not source or room.source in source]

    text = "".join(report_csv(rooms)) if as_csv else report_html(rooms, period)
    if output is None and not as_csv and sys.stdout.isatty():
        output = Path(f"wellbeing-{period.last}.html")
    if output is None or str(output) == "-":
        sys.stdout.buffer.write(text.encode())
        return
    if not output.exists():
        output.touch(0o600)
    # Without the mark, Excel misreads a room's name that has an accent.
    output.write_text(text, encoding="utf-8-sig" if as_csv else "utf-8")
    logger.info("wrote %s", output)


def _last_statuses(data_dir: Path) -> "list[Status]":
    """Oldest first. They hold the names last in use, which `--data-dir` alone does not tell."""
    from streamer.log.reader import LogReader

    with suppress(StreamerError):  # the summaries stand without the log
        return cast("list[Status]", LogReader(data_dir).history("status", limit=STATUSES)[::-1])
    return []


def _format_of(output: Path | None) -> ReportFormat:
    match output.suffix.lower() if output else "":
        case ".csv":
            return ReportFormat.csv
        case "" | ".html" | ".htm":
            return ReportFormat.html
    raise StreamerError(
        f"cannot tell a format from the name {output}. End it in .html (which a browser prints "
        "as PDF) or .csv (which a spreadsheet opens), or give --format."
    )
