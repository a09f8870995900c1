"""Days and weeks: the well-being report's figures, as pages and as CSV."""

import asyncio
from itertools import chain
from typing import Annotated, NamedTuple

from aiohttp import web
from msgspec import Meta, Struct

from streamer.messages.protocol import Name
from streamer.web.live import serve
from streamer.web.nodes import BUILDING, Node, ask_each
from streamer.web.rendering import download, read_query, render
from streamer.wellbeing.report import report_csv, report_html
from streamer.wellbeing.room_summary import Period, Review, flagged_first, review_rooms, today_in

LISTED_DAYS = 28
PERIODS = {2: "2 weeks", 12: "12 weeks", 52: "Year"}
REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


class _Query(Struct):
    node: str | None = None
    source: Name | None = None
    weeks: Annotated[int, Meta(ge=1, le=104)] = 12


class _Trends(NamedTuple):
    period: Period
    rooms: list[Review]
    keys: dict[int, str]  # each review's node, by the review's identity
    missing: dict[str, str]


async def page(request: web.Request) -> web.StreamResponse:
    query, nodes, period = _read(request)

    async def findings() -> str:
        trends = await _gather(query, nodes, period)
        return render(
            "findings.html",
            query=query,
            rooms=trends.rooms,
            missing=trends.missing,
            key_of=lambda room: trends.keys[id(room)],
            many_nodes=len(nodes) > 1,
            listed=LISTED_DAYS,
        )

    return await serve(request, "trends.html", {}, later=findings, query=query, periods=PERIODS)


async def export(request: web.Request) -> web.Response:
    trends = await _gather(*_read(request))
    lines = report_csv(trends.rooms, trends.missing)
    return await download(f"wellbeing-{trends.period.last}", lines)


async def report(request: web.Request) -> web.Response:
    trends = await _gather(*_read(request))
    html = await asyncio.to_thread(report_html, trends.rooms, trends.period, trends.missing)
    headers = {"Content-Security-Policy": REPORT_POLICY}
    return web.Response(text=html, content_type="text/html", headers=headers)


def _read(request: web.Request) -> tuple[_Query, list[Node], Period]:
    query, building = read_query(request, _Query), request.app[BUILDING]
    nodes = building.nodes if query.node is None else [building.node(query.node)]
    return query, nodes, Period.of_weeks(query.weeks, today_in(building.timezone))


async def _gather(query: _Query, nodes: list[Node], period: Period) -> _Trends:

    def review(node: Node) -> list[Review]:
        days = node.client.days(query.source, period.history_from)
        return review_rooms(node.watch.name, days, period)

    answers, missing = await ask_each(nodes, lambda node: node.ask(review, node))
    keys = {id(room): node.key for node, rooms in answers.items() for room in rooms}
    return _Trends(period, flagged_first(chain(*answers.values())), keys, missing)
