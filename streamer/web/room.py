"""A room's page: what was heard lately, and one utterance in full."""

from typing import cast

from aiohttp import web
from msgspec import Struct

from streamer.errors import StreamerError
from streamer.events import Seq, Utterance
from streamer.messages.protocol import Name
from streamer.web import drawing
from streamer.web.live import serve
from streamer.web.nodes import BUILDING, RemoteNode
from streamer.web.rendering import read_query, render
from streamer.web.tiles import tile_of

LISTED = 30
MARKED = 300  # enough to fill the strip during unbroken talk


class _Query(Struct):
    node: str
    source: Name
    seq: Seq | None = None  # the utterance to show in full; the latest if None
    before: Seq | None = None  # list those before this one, and stand still


class _Recent:
    """A room's newest utterances, fetched again only when it has spoken."""

    def __init__(self, node: RemoteNode, source: str, before: int | None, limit: int) -> None:
        self._node = node
        self._source = source
        self._range = (before, limit)
        self._version = (0, 0)
        self.utterances: list[Utterance] | None = None  # None until the node answers

    async def refresh(self) -> bool:
        """True if there is anything new."""
        node, room = self._node, self._node.watch.rooms.get(self._source)
        version = (node.watch.epoch, room.utterance_seq if room else 0)
        if self.utterances is not None and version == self._version:
            return False
        try:
            found = await node.ask(node.client.history, "utterance", self._source, *self._range)
        except StreamerError:
            return False
        self.utterances, self._version = cast(list[Utterance], found), version
        return True


class _RoomView:
    def __init__(self, node: RemoteNode, query: _Query) -> None:
        self._node = node
        self._query = query
        self._marked = _Recent(node, query.source, None, MARKED)
        self._listed = _Recent(node, query.source, query.before, LISTED + 1)
        self._asked_for = (
            None if query.seq is None else _Recent(node, query.source, query.seq + 1, 1)
        )
        self._heard = ""

    async def state(self) -> str:
        node = self._node
        return render("state.html", tile=tile_of(node, self._query.source))

    async def answered(self) -> str:
        own = [
            call for call in self._node.watch.awaiting_outcome if call.source == self._query.source
        ]
        return render("answered.html", calls=[(self._node, call) for call in own])

    async def tuning(self) -> str:
        watch = self._node.watch
        room = watch.rooms.get(self._query.source)
        if room is None or room.is_quiet or not watch.may_control:
            return ""
        return render("tuning.html", node=self._node, status=room.status)

    async def strip(self) -> str:
        room = self._node.watch.rooms.get(self._query.source)
        if room is None or room.is_quiet or self._query.before is not None:
            return ""
        await self._marked.refresh()
        if self._marked.utterances is None or not self._node.watch.alerts_known:
            return ""  # an empty strip would say that nobody has spoken
        marks = drawing.strip(self._marked.utterances, room.now)
        return render("strip.html", marks=marks, minutes=drawing.STRIP_MINUTES)

    async def heard(self) -> str:
        changed = await self._listed.refresh()
        if self._asked_for:
            changed |= await self._asked_for.refresh()
        if changed or not self._heard:
            query, recent = self._query, self._listed.utterances or []
            candidates = (self._asked_for or self._listed).utterances or []
            self._heard = render(
                "heard.html",
                query=query,
                answered=self._listed.utterances is not None,
                listed=recent[:LISTED],
                more=len(recent) > LISTED,
                chosen=next((each for each in candidates if query.seq in (None, each.seq)), None),
                drawing=drawing,
            )
        return self._heard


async def page(request: web.Request) -> web.StreamResponse:
    query = read_query(request, _Query)
    node = request.app[BUILDING].node(query.node)
    view = _RoomView(node, query)
    regions = {
        part.__name__: part
        for part in (view.answered, view.state, view.tuning, view.heard, view.strip)
    }
    name = node.watch.display_name(query.source)
    return await serve(request, "room.html", regions, query=query, name=name, place=node.watch.name)
