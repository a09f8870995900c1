"""The buttons. Each only asks the node; the page changes when the node's event says so."""

from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from streamer.messages.protocol import LONGEST_PAUSE_S, PAUSE_S, Name
from streamer.web.nodes import BUILDING
from streamer.web.rendering import read_form


class _Alert(Struct):
    node: str
    id: Name


class _Room(Struct):
    node: str
    source: Name
    seconds: Annotated[int, Meta(gt=0, le=LONGEST_PAUSE_S)] = PAUSE_S


async def acknowledge(request: web.Request) -> web.Response:
    form = await read_form(request, _Alert)
    node = request.app[BUILDING].node(form.node)
    await node.order(node.client.acknowledge, form.id, "dashboard")
    return web.Response(status=204)


async def pause(request: web.Request) -> web.Response:
    form = await read_form(request, _Room)
    node = request.app[BUILDING].node(form.node)
    await node.order(node.client.pause, form.source, form.seconds)
    return web.Response(status=204)


async def resume(request: web.Request) -> web.Response:
    form = await read_form(request, _Room)
    node = request.app[BUILDING].node(form.node)
    await node.order(node.client.resume, form.source)
    return web.Response(status=204)
