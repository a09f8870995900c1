"""The buttons. Each only asks the node; the page changes when the node's event says so.

Text in a reply is shown to whoever pressed.
"""

from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from streamer.events import Outcome
from streamer.messages.protocol import LONGEST_PAUSE_S, PAUSE_S, Name
from streamer.net.local_user import is_own_user
from streamer.settings.source import Sensitivity
from streamer.web.login import SIGNED_IN
from streamer.web.nodes import BUILDING, RemoteNode
from streamer.web.rendering import read_form


class _AlertForm(Struct):
    node: str
    id: Name
    outcome: Outcome | None = None
    note: str | None = None


class _RoomForm(Struct, kw_only=True):
    node: str
    source: Name
    seconds: Annotated[int, Meta(gt=0, le=LONGEST_PAUSE_S)] = PAUSE_S
    forget: bool = False


class _SensitivityForm(Struct):
    node: str
    source: Name
    level: Sensitivity


async def acknowledge(request: web.Request) -> web.Response:
    form = await read_form(request, _AlertForm)
    node, by = _node_and_name(request, form.node)
    for alert in await node.order(node.client.acknowledge, form.id, by):
        # A node that uses keys adds the dashboard's in brackets.
        if alert.by and alert.by != by and not alert.by.startswith(f"{by} ("):
            return web.Response(text=f"{alert.by} has already answered this.")
    return web.Response(status=204)


async def record_outcome(request: web.Request) -> web.Response:
    form = await read_form(request, _AlertForm)
    node, by = _node_and_name(request, form.node)
    await node.order(node.client.record_outcome, form.id, by, form.outcome, form.note)
    return web.Response(text="Saved.")


async def pause(request: web.Request) -> web.Response:
    form = await read_form(request, _RoomForm)
    node, by = _node_and_name(request, form.node)
    await node.order(node.client.pause, form.source, form.seconds, by)
    return web.Response(status=204)


async def resume(request: web.Request) -> web.Response:
    form = await read_form(request, _RoomForm)
    node, by = _node_and_name(request, form.node)
    await node.order(node.client.resume, form.source, by)
    return web.Response(status=204)


async def set_sensitivity(request: web.Request) -> web.Response:
    form = await read_form(request, _SensitivityForm)
    node, by = _node_and_name(request, form.node)
    await node.order(node.client.set_sensitivity, form.source, form.level, by)
    name = node.watch.display_name(form.source)
    return web.Response(text=f"The sensitivity of {name} is now {form.level}.")


async def teach_television(request: web.Request) -> web.Response:
    form = await read_form(request, _RoomForm)
    node, by = _node_and_name(request, form.node)
    await node.order(node.client.teach_loudspeaker, form.source, by, form.forget)
    verb = "forgets" if form.forget else "has learnt"
    return web.Response(text=f"{node.watch.display_name(form.source)} {verb} its television.")


def _node_and_name(request: web.Request, key: str) -> tuple[RemoteNode, str]:
    """Without a login, the buttons would lend the dashboard's rights to any user of the machine."""
    link = request.get_extra_info("socket")
    if SIGNED_IN not in request and not (link and is_own_user(link.fileno())):
        raise web.HTTPForbidden(
            text="Only the user that runs this dashboard may press its buttons without signing "
            "in. Have each member of staff added with `quaver staff add`."
        )
    return request.app[BUILDING].node(key), request.get(SIGNED_IN, "dashboard")
