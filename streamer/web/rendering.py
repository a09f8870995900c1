"""What every handler needs: its input checked, and its template filled."""

import asyncio
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlencode

import jinja2
import msgspec
from aiohttp import web

from streamer.web import labels
from streamer.wellbeing.report import environment

FORM_S = 10

Fields = TypeVar("Fields")


def link(path: str, **query: object) -> str:
    """Names go in the query, where `..` and `?` mean nothing."""
    return f"{path}?{urlencode({key: value for key, value in query.items() if value is not None})}"


@cache
def _templates() -> jinja2.Environment:
    templates = environment("streamer.web")
    templates.globals.update(link=link, labels=labels)
    return templates


async def compile_templates() -> None:
    """Ahead of the first visitor, and of the first alert."""
    for name in _templates().list_templates():
        _templates().get_template(name)
        await asyncio.sleep(0)


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def respond(template: str, status: int = 200, **values: Any) -> web.Response:
    return web.Response(text=render(template, **values), status=status, content_type="text/html")


async def download(name: str, lines: Iterable[str]) -> web.Response:
    text = await asyncio.to_thread("".join, lines)  # live pages go on meanwhile
    return web.Response(
        body=text.encode("utf-8-sig"),  # without the mark, Excel misreads accents
        content_type="text/csv",
        charset="utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}.csv"'},
    )


def read_query(request: web.Request, kind: type[Fields]) -> Fields:
    return _convert(dict(request.query), kind)


async def read_form(request: web.Request, kind: type[Fields]) -> Fields:
    if request.content_type != "application/x-www-form-urlencoded":
        raise web.HTTPUnsupportedMediaType(text="Send a URL-encoded form.")
    try:
        async with asyncio.timeout(FORM_S):
            return _convert(dict(await request.post()), kind)
    except TimeoutError as error:
        raise web.HTTPRequestTimeout from error
    except (ValueError, LookupError) as error:
        raise web.HTTPBadRequest(text="The form is not text.") from error


def _convert(fields: dict[str, Any], kind: type[Fields]) -> Fields:
    try:
        return msgspec.convert(fields, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise web.HTTPBadRequest(text=f"The request makes no sense: {error}") from error
