"""The history of alerts."""

from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import cast

from aiohttp import web

from streamer.events import Alert
from streamer.formatting import csv_line
from streamer.web.live import serve
from streamer.web.nodes import BUILDING, Building, Node, ask_each
from streamer.web.rendering import download, render

SHOWN = 100
EXPORTED = 50_000  # for each node
BATCH = 1000
MOST_BATCHES = 500  # an unanswered alert adds an event a minute
COLUMNS = ("node", "source", "reason", "raised", "acknowledged", "by", "cleared", "id")


@dataclass
class Case:
    """One alert, from all its events."""

    node: Node
    latest: Alert
    acknowledged: Alert | None = None

    @property
    def cleared(self) -> datetime | None:
        return self.latest.time if self.latest.state == "cleared" else None


async def page(request: web.Request) -> web.StreamResponse:
    building = request.app[BUILDING]
    html, seen = "", None

    async def history() -> str:
        nonlocal html, seen
        now = [(node.watch.last_alert, node.watch.is_quiet) for node in building.nodes]
        if now != seen:
            cases, missing = await _all_cases(building, SHOWN)
            many_nodes = len(building.nodes) > 1
            html = render("history.html", cases=cases[:SHOWN], missing=missing, many=many_nodes)
            # A node that is heard, yet did not answer, is asked again.
            seen = now if len(missing) == sum(quiet for _, quiet in now) else None
        return html

    return await serve(request, "alerts.html", {"history": history}, shown=SHOWN)


async def export(request: web.Request) -> web.Response:
    cases, missing = await _all_cases(request.app[BUILDING], EXPORTED)
    absent = ((name, None, "node_did_not_answer") for name in missing)
    rows = chain([COLUMNS], absent, map(_row, cases))
    return await download("alerts", map(csv_line, rows))


def _row(case: Case) -> tuple[str | None, ...]:
    alert, answer = case.latest, case.acknowledged
    raised, answered, cleared = (
        time.isoformat(timespec="seconds") if time else None
        for time in (alert.raised_at, answer.time if answer else None, case.cleared)
    )
    by = answer.by if answer else None
    return alert.node, alert.source, alert.reason, raised, answered, by, cleared, alert.id


async def _all_cases(building: Building, wanted: int) -> tuple[list[Case], dict[str, str]]:
    """The newest cases, and the nodes that did not answer."""
    answers, missing = await ask_each(building.nodes, lambda node: _cases(node, wanted))
    cases = chain(*answers.values())
    return sorted(cases, key=lambda case: case.latest.raised_at, reverse=True), missing


async def _cases(node: Node, wanted: int) -> list[Case]:
    cases: dict[str, Case] = {}
    before, begun = None, 0
    for _ in range(MOST_BATCHES):
        batch = await node.ask(node.client.history, "alert", None, before, BATCH)
        for alert in cast(list[Alert], batch):
            case = cases.setdefault(alert.id, Case(node, alert))
            if alert.state == "acknowledged":
                case.acknowledged = alert
            begun += alert.state == "raised" and not alert.repeat
        if len(batch) < BATCH or begun >= wanted:  # the newest, each read back to its start
            break
        before = batch[-1].seq
    return list(cases.values())
