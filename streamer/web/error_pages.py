"""Says what went wrong: in a sentence to a script, and in a page with a way back to a person."""

import logging

from aiohttp import hdrs, web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler, Middleware

from streamer.errors import NoAnswer, NotAllowed, StreamerError
from streamer.web.rendering import respond

logger = logging.getLogger(__name__)


def explain_errors(home: str) -> Middleware:
    @web.middleware
    async def explain(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await handler(request)
        except (web.HTTPRedirection, HttpProcessingError, ConnectionError):
            raise
        except Exception as error:
            status, problem = _in_words(error)
        if "text/html" in request.headers.get(hdrs.ACCEPT, ""):
            return respond("error.html", status, problem=problem, home=home)
        return web.Response(
            status=status,
            body=problem.encode(errors="replace"),
            content_type="text/plain",
            charset="utf-8",
        )

    return explain


def _in_words(error: Exception) -> tuple[int, str]:
    match error:
        case web.HTTPNotFound(text="404: Not Found") | web.HTTPMethodNotAllowed():
            return error.status, "There is no such page."
        case web.HTTPException():
            return error.status, error.text or error.reason
        case NoAnswer():
            return 503, "The monitor did not answer."
        case NotAllowed():
            return 403, "This dashboard may only watch."
        case StreamerError():
            return 409, f"The monitor says: {error}"
    logger.error("the dashboard failed at a request: %r", error)
    return 500, "The dashboard failed. Tell whoever looks after Quaver."
