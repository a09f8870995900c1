"""The page that sums up a shift for the next one."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from streamer.settings.hours import zone_of
from streamer.web.history import Case, count_calls
from streamer.web.live import from_log, serve
from streamer.web.nodes import BUILDING, Answers, RemoteNode
from streamer.web.rendering import read_query, render
from streamer.web.shift import Interval, RoomShift, read_shift, shift_at
from streamer.wellbeing.room_summary import by_number

HANDING_OVER = timedelta(hours=2)  # for so long after a change, the page reaches back before it
REFRESH_S = 60


class _Query(Struct):
    at: Annotated[int, Meta(ge=10**9, le=10**10)] | None = None  # a Unix time within the shift


async def page(request: web.Request) -> web.StreamResponse:
    query, building = read_query(request, _Query), request.app[BUILDING]
    zone = zone_of(building.timezone)

    def chosen() -> Interval:
        if query.at is not None:
            return shift_at(datetime.fromtimestamp(query.at, UTC), building.shifts, zone)
        now = datetime.now(UTC)
        last, current = (shift_at(at, building.shifts, zone) for at in (now - HANDING_OVER, now))
        return Interval(last.start, current.end)

    def read(node: RemoteNode) -> tuple[list[Case], list[RoomShift]]:
        return read_shift(node, chosen())

    def show(found: Answers[tuple[list[Case], list[RoomShift]]]) -> str:
        cases = [case for own, _ in found.by_node.values() for case in own]
        rooms = [room for _, own in found.by_node.values() for room in own]
        return render(
            "shift.html",
            shift=chosen(),
            now=datetime.now(UTC),
            cases=sorted(cases, key=lambda case: case.latest.raised_at),
            counts=count_calls(cases),
            rooms=sorted(rooms, key=lambda room: (room.node.watch.name, by_number(room.name))),
            missing=found.missing,
            many=len(building.nodes) > 1,
        )

    region = from_log(building.nodes, read, show, every_s=REFRESH_S)
    return await serve(request, "handover.html", {"shift": region})
