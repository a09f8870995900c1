"""The first page: every room as a tile."""

from functools import lru_cache

from aiohttp import web

from streamer.web.live import serve
from streamer.web.nodes import BUILDING
from streamer.web.rendering import render
from streamer.web.tiles import Tile, survey


async def page(request: web.Request) -> web.StreamResponse:
    building = request.app[BUILDING]

    async def tiles() -> str:
        return "".join(map(_render_tile, survey(building).tiles))

    async def answered() -> str:
        calls = [(node, call) for node in building.nodes for call in node.watch.awaiting_outcome]
        return render("answered.html", calls=calls)

    return await serve(request, "board.html", {"answered": answered, "tiles": tiles})


@lru_cache(maxsize=1024)  # every open page shows the same tiles
def _render_tile(tile: Tile) -> str:
    return render("tile.html", tile=tile)
