"""Pages that keep themselves up to date.

A page is made of regions, each an async function that returns HTML. Its address also answers as a
WebSocket, which sends a region again whenever that changes.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from aiohttp import hdrs, web
from markupsafe import Markup

from streamer.web.nodes import BUILDING, Building
from streamer.web.rendering import HAS_LOGIN, render
from streamer.web.tiles import survey

TICK_S = 0.5
REST_S = 0.03  # between two updates, so that a burst of events is sent as one
MOST_PAGES = 200
LATER = Markup("<!-- later -->")
PAGES = web.AppKey("pages", set[web.WebSocketResponse])

Region = Callable[[], Awaitable[str]]


async def serve(
    request: web.Request,
    template: str,
    regions: Mapping[str, Region],
    later: Region | None = None,
    **values: Any,
) -> web.StreamResponse:
    """`later` is a slow part that is not live. The browser gets what stands above it at once."""
    building = request.app[BUILDING]

    async def calls() -> str:  # on every page, so that no alert waits behind a chart
        return render("calls.html", survey=survey(building), is_home=request.path == "/")

    regions = {"calls": calls, **regions}
    if hdrs.UPGRADE in request.headers:
        return await _keep_up(request, building, regions)
    filled = {name: Markup(await region()) for name, region in regions.items()}
    values |= {"has_login": request.app.get(HAS_LOGIN, False), "path": request.path}
    html = render(template, regions=filled, later=later and LATER, **values)
    if later is None:
        return web.Response(text=html, content_type="text/html")

    async def parts() -> AsyncIterator[bytes]:
        above, _, below = html.partition(LATER)
        yield above.encode()
        yield (await later() + below).encode()

    return web.Response(body=parts(), content_type="text/html", charset="utf-8")


async def _keep_up(
    request: web.Request, building: Building, regions: Mapping[str, Region]
) -> web.WebSocketResponse:
    pages = request.app[PAGES]
    if len(pages) >= MOST_PAGES:
        raise web.HTTPServiceUnavailable(text=f"{MOST_PAGES} pages are open already.")
    socket = web.WebSocketResponse(heartbeat=20, max_msg_size=128, timeout=1)
    pages.add(socket)
    try:
        await socket.prepare(request)
        tasks: list[asyncio.Task[Any]] = [asyncio.create_task(socket.receive())]  # a goodbye
        tasks += [asyncio.create_task(_push(socket, building, *item)) for item in regions.items()]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
        with suppress(ConnectionError):
            await asyncio.gather(*done)
    finally:
        pages.discard(socket)
    return socket


async def _push(
    socket: web.WebSocketResponse, building: Building, name: str, region: Region
) -> None:
    """A slow page gets fewer updates, never a queue of stale ones."""
    changed, sent = asyncio.Event(), None
    building.viewers.add(changed)
    try:
        while True:
            changed.clear()
            html = await region()
            if html != sent:
                await socket.send_json({name: html})
                sent = html
            elif name == "calls":
                await socket.send_json({})  # proof of life
            await asyncio.sleep(REST_S)
            with suppress(TimeoutError):
                async with asyncio.timeout(TICK_S - REST_S):
                    await changed.wait()
    finally:
        building.viewers.discard(changed)
