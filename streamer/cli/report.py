"""`quaver report`."""

import logging
import sys
from contextlib import suppress
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from streamer.cli.options import ConfigOption, DataDirOption
from streamer.errors import StreamerError

logger = logging.getLogger(__name__)

PAGE_WEEKS = 12
MAX_WEEKS = 520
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
    from streamer.wellbeing.room_summary import Period, flagged_first, review_rooms, today_in
    from streamer.wellbeing.store import read_days

    settings = load_settings(config, data_dir=data_dir)
    as_csv = (format or _format_of(output)) is ReportFormat.csv
    today = today_in(settings.timezone)
    last = max(until, EARLIEST).date() if until else None
    period = Period.of_weeks(weeks or (MAX_WEEKS if as_csv else PAGE_WEEKS), today, last)
    days = read_days(settings.data_dir, since=period.history_from)
    rooms = flagged_first(review_rooms(_node_of(settings.data_dir) or settings.node, days, period))
    if not rooms:
        raise StreamerError(
            f"{settings.data_dir} holds no days up to {until.date() if until else today}. "
            "Run `quaver listen` first, or name its folder with --data-dir."
        )
    names = [room.source for room in rooms]
    if unknown := set(source or ()) - set(names):
        raise StreamerError(f'no room is named "{min(unknown)}". {suggest(min(unknown), names)}')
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


def _node_of(data_dir: Path) -> str | None:
    """The name that it last ran under, which `--data-dir` alone does not tell."""
    from streamer.log.reader import LogReader

    with suppress(StreamerError):  # the summaries stand without the log
        for status in LogReader(data_dir).history("status", limit=1):
            return status.node
    return None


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
