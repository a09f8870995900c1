"""Pages that keep themselves up to date.

A page is made of regions, each an async function that returns HTML. Its address also answers as a
WebSocket, which sends a region again whenever that changes.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from aiohttp import hdrs, web
from markupsafe import Markup

from streamer.web.login import SIGNED_IN
from streamer.web.nodes import BUILDING, Answer, Answers, Building, RemoteNode, ask_each
from streamer.web.rendering import render
from streamer.web.tiles import survey

TICK_S = 0.5
REST_S = 0.03  # between two updates, so that a burst of events is sent as one
REREAD_S = 600
RETRY_S = 2
SLOW_PART_S = 2  # a page that has just come with its slow part need not be sent it at once
MOST_PAGES = 200
LATER = Markup("<!-- later -->")
PAGES = web.AppKey("pages", set[web.WebSocketResponse])

Region = Callable[[], Awaitable[str]]


def from_log(
    nodes: Sequence[RemoteNode],
    read: Callable[[RemoteNode], Answer],
    show: Callable[[Answers[Answer]], str],
    *,
    version: Callable[[RemoteNode], object] = lambda node: node.watch.changes,
    every_s: float = REREAD_S,
) -> Region:
    """A region that is costly to read. That is done again when a node's `version` changes, when
    a node comes, goes or erases something, and otherwise every so often."""
    html, seen, due = "", None, 0.0

    async def region() -> str:
        nonlocal html, seen, due
        versions = [
            (version(node), node.watch.epoch, node.watch.is_quiet, node.watch.alerts_known)
            for node in nodes
        ]
        if versions != seen or time.monotonic() >= due:
            found = await ask_each(nodes, read)
            failed = any(not node.watch.is_quiet and node not in found.by_node for node in nodes)
            html, seen = show(found), versions
            due = time.monotonic() + (RETRY_S if failed else every_s)
        return html

    return region


async def serve(
    request: web.Request,
    template: str,
    regions: Mapping[str, Region],
    later: Region | None = None,
    **values: Any,
) -> web.StreamResponse:
    """`later` is a slow region. The browser gets what stands above it at once."""
    building = request.app[BUILDING]

    async def calls() -> str:  # on every page, so that no alert waits behind a chart
        return render("calls.html", survey=survey(building), is_home=request.path == "/")

    async def who() -> str:
        return render("who.html", name=request.get(SIGNED_IN))

    regions = {"calls": calls, "who": who, **regions}
    if hdrs.UPGRADE in request.headers:
        return await _keep_up(request, building, regions | ({"later": later} if later else {}))
    filled = {name: Markup(await region()) for name, region in regions.items()}
    html = render(template, regions=filled, later=later and LATER, path=request.path, **values)
    if later is None:
        return web.Response(text=html, content_type="text/html")

    async def parts() -> AsyncIterator[bytes]:
        above, _, below = html.partition(LATER)
        yield above.encode()
        yield (await later() + below).encode()

    headers = {"X-Accel-Buffering": "no"}  # or nginx would hold the first part back
    return web.Response(body=parts(), content_type="text/html", charset="utf-8", headers=headers)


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
    await asyncio.sleep(SLOW_PART_S if name == "later" else 0)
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
