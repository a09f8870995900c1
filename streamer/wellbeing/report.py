"""The well-being report, as one HTML page that needs no other file, or as CSV."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

import jinja2
from msgspec.structs import asdict

from models.reading import EMOTIONS
from streamer.formatting import csv_line
from streamer.wellbeing import charts
from streamer.wellbeing.change_detection import MIN_USUAL_DAYS, RECENT_DAYS, WEEK
from streamer.wellbeing.room_summary import Period, RoomSummary

COLUMNS = (
    *("node", "source", "date", "listened_h", "speech_min", "speech_min_whole_day", "utterances"),
    *EMOTIONS,
    *("pitch_hz", "pitch_spread_st", "syllables_per_s", "fear_alerts", "other_alerts", "flags"),
    *("scream_alerts", "calling_alerts", "calling_min", "television_min"),
)


def environment(*packages: str) -> jinja2.Environment:
    """Templates of the report and of the given packages. Everything put into them is escaped."""
    loaders = [jinja2.PackageLoader(name) for name in (*packages, "streamer.wellbeing")]
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        draw=charts.draw,
        MEASURES=charts.MEASURES,
        EMOTIONS=EMOTIONS,
        RECENT_WEEKS=RECENT_DAYS // WEEK,
        LEARNING_WEEKS=(MIN_USUAL_DAYS + RECENT_DAYS) // WEEK,
    )
    templates.filters["shown"] = lambda value, spec: "–" if value is None else format(value, spec)  # noqa: RUF001
    templates.filters["day"] = lambda date: f"{date.day}\N{NO-BREAK SPACE}{date:%b}"
    return templates


@cache
def _page() -> jinja2.Template:
    return environment().get_template("report.html")


def report_html(
    rooms: Sequence[RoomSummary],
    period: Period,
    missing: Iterable[str] = (),
    script: str | None = None,
) -> str:
    """`missing` names the nodes whose rooms could not be included. `script` is an address."""
    nodes = sorted({room.node for room in rooms})
    return _page().render(rooms=rooms, period=period, nodes=nodes, missing=missing, script=script)


def report_csv(rooms: Iterable[RoomSummary], missing: Iterable[str] = ()) -> Iterator[str]:
    """A line for each room and day. An empty cell is missing data."""
    yield csv_line(COLUMNS)
    for node in missing:
        yield _line({"node": node, "flags": "node_did_not_answer"})
    for room in rooms:
        for day in room.days:
            flags = sorted({spell.concern for spell in room.spells if spell.covers(day.date)})
            shares = dict.fromkeys(EMOTIONS, 0) | day.emotions if day.emotions else {}
            named = {"node": room.node, "source": room.source, "flags": flags}
            yield _line(asdict(day) | shares | named | {"speech_min_whole_day": day.talk_min})


def _line(cells: Mapping[str, object]) -> str:
    values = map(cells.get, COLUMNS)
    return csv_line(round(value, 3) if isinstance(value, float) else value for value in values)
