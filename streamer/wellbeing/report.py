"""The well-being report, as one HTML page that needs no other file, or as CSV."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import jinja2

from models.reading import EMOTIONS
from streamer.formatting import csv_line
from streamer.wellbeing import charts
from streamer.wellbeing.change_detection import MIN_USUAL_DAYS, RECENT_DAYS, WEEK
from streamer.wellbeing.daily_metrics import Figures
from streamer.wellbeing.room_summary import Period, Review

COLUMNS = (
    *("node", "source", "date", "listened_h", "speech_min", "speech_min_whole_day", "utterances"),
    *EMOTIONS,
    *("pitch_hz", "pitch_spread_st", "syllables_per_s", "fear_alerts", "other_alerts", "flags"),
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


def report_html(rooms: Sequence[Review], period: Period, missing: Iterable[str] = ()) -> str:
    """`missing` names the nodes whose rooms could not be included."""
    nodes = sorted({room.node for room in rooms})
    return _page().render(rooms=rooms, period=period, nodes=nodes, missing=missing)


def report_csv(rooms: Iterable[Review], missing: Iterable[str] = ()) -> Iterator[str]:
    """A line for each room and day. An empty cell is missing data."""
    yield csv_line(COLUMNS)
    for node in missing:
        yield csv_line([node, *[None] * (len(COLUMNS) - 2), "node_did_not_answer"])
    for room in rooms:
        for day in room.days:
            flags = [
                spell.concern
                for spell in room.spells
                if spell.flagged <= day.date and (spell.ended is None or day.date < spell.ended)
            ]
            numbers = [None if value is None else round(value, 3) for value in _numbers(day)]
            yield csv_line([room.node, room.source, day.date, *numbers, flags])


def _numbers(day: Figures) -> list[float | None]:
    shares = [day.emotions.get(label, 0) if day.emotions else None for label in EMOTIONS]
    return [
        *(day.listened_h, day.speech_min, day.talk_min, day.utterances),
        *shares,
        *(day.pitch_hz, day.pitch_spread_st, day.syllables_per_s),
        *(day.fear_alerts, day.other_alerts),
    ]
