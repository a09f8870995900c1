"""The dashboard's addresses."""

import logging
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError

from streamer.settings.web import WebSettings
from streamer.web import actions, alerts_page, board, handover, room, trends
from streamer.web.access import add_headers, guard
from streamer.web.error_pages import explain_errors
from streamer.web.live import PAGES
from streamer.web.login import Login
from streamer.web.nodes import BUILDING, Building
from streamer.web.rendering import render

LARGEST_BODY_BYTES = 8192  # holds the longest note, URL-encoded
IDLE_S = 30

logger = logging.getLogger(__name__)
# Whoever can reach the port must not be able to fill the node's journal with tracebacks.
logger.addFilter(
    lambda record: (
        not (
            record.exc_info
            and isinstance(record.exc_info[1], HttpProcessingError | ConnectionError)
        )
    )
)


def make_runner(settings: WebSettings, building: Building, data_dir: Path) -> web.AppRunner:
    middlewares = [explain_errors(home=f"{settings.public_origin or ''}/"), guard(settings)]
    app = web.Application(middlewares=middlewares, client_max_size=LARGEST_BODY_BYTES)
    Login(settings, data_dir).add_to(app)
    app[PAGES] = set()
    app[BUILDING] = building
    app.cleanup_ctx.append(building.following)
    app.on_response_prepare.append(add_headers)
    app.add_routes(
        [
            web.get("/", board.page),
            web.get("/room", room.page),
            web.get("/alerts", alerts_page.page),
            web.get("/alerts.csv", alerts_page.export),
            web.get("/alert", alerts_page.one),
            web.get("/handover", handover.page),
            web.get("/trends", trends.page),
            web.get("/trends.csv", trends.export),
            web.get("/report", trends.report),
            web.post("/acknowledge", actions.acknowledge),
            web.post("/pause", actions.pause),
            web.post("/resume", actions.resume),
            web.post("/outcome", actions.record_outcome),
            web.post("/sensitivity", actions.set_sensitivity),
            web.post("/television", actions.teach_television),
            web.get("/static/base.css", _base_style),
            web.static("/static", Path(__file__).with_name("static")),
        ]
    )
    return web.AppRunner(
        app,
        keepalive_timeout=IDLE_S,
        access_log=None,
        logger=logger,
        shutdown_timeout=0.05,
        auto_decompress=False,
    )


async def _base_style(_: web.Request) -> web.Response:
    """The report carries the same style inside it."""
    return web.Response(text=render("base.css"), content_type="text/css")
