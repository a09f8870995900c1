"""The history of alerts: each room's record, the latest ones, and what was found at one."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import NamedTuple

from aiohttp import web
from msgspec import Struct

from streamer.events import Time
from streamer.formatting import csv_line
from streamer.messages.protocol import LONGEST_NOTE, Name
from streamer.web.history import CallCounts, Case, count_calls, read_cases, read_statuses
from streamer.web.live import from_log, serve
from streamer.web.nodes import BUILDING, Answers, RemoteNode, ask_each
from streamer.web.rendering import download, read_query, render
from streamer.wellbeing.room_summary import by_number

SHOWN = 100
EXPORTED = 50_000  # for each node
COUNTED = timedelta(days=14)
MANY_FALSE_ALERTS = 5
LOWER = {"high": "normal", "normal": "low"}
COLUMNS = (
    *("node", "source", "reason", "raised", "acknowledged", "by", "cleared", "id"),
    *("category", "outcome", "note", "noted_by"),
)


class _Query(Struct):
    node: str
    id: Name
    raised: Time  # says how far back the log must be read


class _RoomRecord(NamedTuple):
    node: RemoteNode
    source: str
    name: str
    counts: CallCounts
    sensitivity: str | None
    offer: str | None  # a lower sensitivity


async def page(request: web.Request) -> web.StreamResponse:
    nodes = request.app[BUILDING].nodes

    def show(found: Answers[tuple[list[Case], list[_RoomRecord]]]) -> str:
        cases = _newest_first([case for own, _ in found.by_node.values() for case in own])
        rooms = sorted(
            (room for _, own in found.by_node.values() for room in own),
            key=lambda room: (-room.counts.false_alerts, by_number(room.name)),
        )
        values = {"missing": found.missing, "many": len(nodes) > 1, "days": COUNTED.days}
        return render("history.html", cases=cases[:SHOWN], rooms=rooms, shown=SHOWN, **values)

    return await serve(request, "alerts.html", {"history": from_log(nodes, _read_records, show)})


async def one(request: web.Request) -> web.StreamResponse:
    query = read_query(request, _Query)
    node = request.app[BUILDING].node(query.node)

    def read(node: RemoteNode) -> Case | None:
        return next((c for c in read_cases(node, query.raised) if c.latest.id == query.id), None)

    def show(found: Answers[Case | None]) -> str:
        case = found.by_node.get(node)
        return render("case.html", case=case, missing=found.missing, longest_note=LONGEST_NOTE)

    return await serve(request, "alert.html", {"case": from_log([node], read, show)})


async def export(request: web.Request) -> web.Response:
    found = await ask_each(
        request.app[BUILDING].nodes,
        lambda node: read_cases(node, datetime.max.replace(tzinfo=UTC), at_least=EXPORTED),
    )
    absent = ((name, None, "node_did_not_answer") for name in found.missing)
    rows = chain([COLUMNS], absent, map(_row, _newest_first([*chain(*found.by_node.values())])))
    return await download("alerts", map(csv_line, rows))


def _read_records(node: RemoteNode) -> tuple[list[Case], list[_RoomRecord]]:
    since = node.watch.now - COUNTED
    cases = read_cases(node, since, at_least=SHOWN)
    by_room = defaultdict(list)
    for case in cases:
        if case.latest.raised_at >= since:
            by_room[case.latest.source].append(case)
    records = []
    for source, room in list(node.watch.rooms.items()):
        counts, level = count_calls(by_room[source]), room.status.sensitivity
        offer = LOWER.get(level or "") if _cries_wolf(node, by_room[source], since) else None
        if counts.calls or level not in ("normal", None):
            name = node.watch.display_name(source)
            records.append(_RoomRecord(node, source, name, counts, level, offer))
    return cases, records


def _cries_wolf(node: RemoteNode, cases: list[Case], since: datetime) -> bool:
    """Whether one room's calls were mostly false, and often, at the sensitivity that it has now."""
    if count_calls(cases).false_alerts < MANY_FALSE_ALERTS:
        return False
    statuses = read_statuses(node, since, cases[0].latest.source)
    set_at = max((each.time for each in statuses if each.action == "sensitivity"), default=since)
    counts = count_calls([case for case in cases if case.latest.raised_at >= set_at])
    return counts.false_alerts >= max(MANY_FALSE_ALERTS, counts.needed_help + 1)


def _newest_first(cases: list[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: case.latest.raised_at, reverse=True)


def _row(case: Case) -> tuple[str | None, ...]:
    alert = case.latest
    raised, answered, cleared = (
        time.isoformat(timespec="seconds") if time else None
        for time in (alert.raised_at, case.answered_at, case.cleared_at)
    )
    return (
        *(alert.node, alert.source, alert.reason, raised, answered, case.by, cleared, alert.id),
        *(alert.category, alert.outcome, alert.note, alert.noted_by),
    )
