"""Days and weeks: the well-being report's figures, as pages and as CSV."""

import asyncio
from datetime import timedelta
from itertools import chain
from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from streamer.messages.protocol import Name
from streamer.web.live import from_log, serve
from streamer.web.nodes import BUILDING, Answers, RemoteNode, ask_each
from streamer.web.rendering import download, read_query, render
from streamer.wellbeing.report import report_csv, report_html
from streamer.wellbeing.room_summary import (
    Period,
    RoomSummary,
    flagged_first,
    summarise_rooms,
    today_in,
)

LISTED_DAYS = 28
RETIRED = timedelta(weeks=2)  # after which a room that has left its node's settings is not listed
PERIODS = {2: "2 weeks", 12: "12 weeks", 52: "Year"}
REPORT_POLICY = "default-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'"


class _Query(Struct):
    node: str | None = None
    source: Name | None = None
    weeks: Annotated[int, Meta(ge=1, le=104)] = 12


class _Trends:
    """The rooms and the period that a request asks for."""

    def __init__(self, request: web.Request) -> None:
        self.query = query = read_query(request, _Query)
        self._building = building = request.app[BUILDING]
        self.nodes = building.nodes if query.node is None else [building.node(query.node)]

    @property
    def period(self) -> Period:
        return Period.of_weeks(self.query.weeks, today_in(self._building.timezone))

    def read(self, node: RemoteNode) -> list[RoomSummary]:
        """A room at a time, since the years of a whole ward would not fit in one reply."""
        period, names = self.period, dict(node.watch.display_names)
        if self.query.source is None:
            lately = node.client.days(None, period.last - RETIRED)
            sources = {*names, *(day.source for day in lately)}
        else:
            sources = {self.query.source}
        days = chain(*map(node.client.days, sources))
        return summarise_rooms(node.watch.name, days, period, names)


async def page(request: web.Request) -> web.StreamResponse:
    trends = _Trends(request)
    query, nodes = trends.query, trends.nodes

    def show(found: Answers[list[RoomSummary]]) -> str:
        keys = {id(room): node.key for node, rooms in found.by_node.items() for room in rooms}
        return render(
            "findings.html",
            query=query,
            rooms=_rooms(found),
            missing=found.missing,
            last=trends.period.last,
            key_of=lambda room: keys[id(room)],
            many_nodes=len(nodes) > 1,
            listed=LISTED_DAYS,
        )

    findings = from_log(nodes, trends.read, show, version=lambda _: trends.period)
    name = query.source and nodes[0].watch.display_name(query.source)
    return await serve(
        request, "trends.html", {}, findings, query=query, name=name, periods=PERIODS
    )


async def export(request: web.Request) -> web.Response:
    trends = _Trends(request)
    found = await ask_each(trends.nodes, trends.read)
    lines = report_csv(_rooms(found), found.missing)
    return await download(f"wellbeing-{trends.period.last}", lines)


async def report(request: web.Request) -> web.Response:
    trends = _Trends(request)
    found = await ask_each(trends.nodes, trends.read)
    html = await asyncio.to_thread(
        report_html, _rooms(found), trends.period, found.missing, "/static/report.js"
    )
    headers = {"Content-Security-Policy": REPORT_POLICY}
    return web.Response(text=html, content_type="text/html", headers=headers)


def _rooms(found: Answers[list[RoomSummary]]) -> list[RoomSummary]:
    return flagged_first(chain(*found.by_node.values()))
