"""Signing in and out."""

import asyncio
import logging
import re
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler
from msgspec import Meta, Struct
from yarl import URL

from streamer.datadir import make_private_folder
from streamer.errors import StreamerError
from streamer.net.endpoints import is_loopback
from streamer.settings.web import WebSettings
from streamer.web.rendering import link, read_form, read_query, respond
from streamer.web.staff import LOGINS, Staff
from streamer.web.tokens import Tokens

logger = logging.getLogger(__name__)

COOKIE_S = 400 * 86400  # the longest that browsers allow; it is the server that ends a login
RECHECK_S = 1
TRIES_A_MINUTE = 5  # for one address
TRIES_A_MINUTE_IN_ALL = 100
SIGNED_IN = web.RequestKey("signed_in", str)  # a name; absent where there is no login
_OWN_PAGE = re.compile(r"/[a-z]*(\?[!-~]*)?")


class _Destination(Struct):
    next: Annotated[str, Meta(max_length=2000)] = "/"

    @property
    def page(self) -> str:
        return self.next if _OWN_PAGE.fullmatch(self.next) else "/"


class _Form(_Destination, kw_only=True):
    name: str
    password: str


class Login:
    def __init__(self, settings: WebSettings, data_dir: Path) -> None:
        self._settings = settings
        self._staff = Staff(data_dir)
        self._tls = bool(settings.certificate or settings.public_url)
        self._cookie = f"quaver-{settings.port or 0}"  # browsers share cookies among a host's ports
        self._tokens = Tokens(data_dir / LOGINS, self._staff)
        self._tries: deque[tuple[float, str]] = deque()
        self._verifying = asyncio.Lock()  # each takes 64 MB, and a core from the rooms
        if self._is_required:
            with suppress(StreamerError):  # a full disk must not keep it from starting
                make_private_folder(data_dir / LOGINS)
        if advice := self._staff.advice(settings):
            logger.warning("%s", advice)

    def add_to(self, app: web.Application) -> None:
        app.middlewares.append(self._require)
        app.router.add_get("/login", self._form)
        app.router.add_post("/login", self._attempt)
        app.router.add_post("/logout", self._leave)
        app.router.add_get("/session", self._confirm)

    @property
    def _is_required(self) -> bool:
        return self._staff.must_sign_in(self._settings)

    @web.middleware
    async def _require(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in ("/login", "/logout") or request.path.startswith("/static/"):
            return await handler(request)
        if not self._admit(request):
            if request.method != "GET" or request.path == "/session":
                raise web.HTTPUnauthorized(text="Sign in again.")
            # Going on to a download would leave the form on the screen, so go to its page.
            page = URL.build(path=request.path.removesuffix(".csv"), query=request.query)
            raise web.HTTPSeeOther(link("/login", next=page))
        watching = asyncio.create_task(self._hang_up_once_signed_out(request))
        try:
            return await handler(request)
        finally:
            watching.cancel()

    def _admit(self, request: web.Request) -> bool:
        with suppress(StreamerError):  # a damaged list admits nobody, and the form says why
            if name := self._tokens.use(self._token(request)):
                request[SIGNED_IN] = name
                return True
        return not self._is_required

    async def _hang_up_once_signed_out(self, request: web.Request) -> None:
        """A live page is one long request. It keeps its login going, and ends with it."""
        await asyncio.sleep(RECHECK_S)
        while self._admit(request):
            await asyncio.sleep(RECHECK_S)
        if request.transport:
            request.transport.abort()

    async def _confirm(self, _: web.Request) -> web.Response:
        """A browser does not tell a page why its WebSocket was refused, so the page asks here."""
        return web.Response(status=204)

    async def _form(self, request: web.Request) -> web.Response:
        page = read_query(request, _Destination).page
        if self._admit(request):
            raise web.HTTPSeeOther(page)
        return self._show_form(200, page)

    async def _attempt(self, request: web.Request) -> web.Response:
        form = await read_form(request, _Form)
        if self._tried_too_often(caller := _caller(request)):
            return self._show_form(429, form.page, form.name, "Too many tries. Wait a minute.")
        # Counted at once, or guesses sent together would all be let through.
        self._tries.append(attempt := (time.monotonic(), caller))
        try:
            async with self._verifying:
                account = await asyncio.to_thread(self._staff.verify, form.name, form.password)
            if account is None:
                return self._show_form(401, form.page, form.name, "Wrong name or password.")
            with suppress(ValueError):
                self._tries.remove(attempt)
            self._tokens.end(self._token(request))
            token = self._tokens.begin(account)
        except (OSError, StreamerError) as error:
            return self._show_form(503, form.page, form.name, f"Signing in failed: {error}")
        response = web.Response(status=303, headers={"Location": form.page})
        response.set_cookie(
            self._cookie, token, max_age=COOKIE_S, secure=self._tls, httponly=True, samesite="Lax"
        )
        return response

    async def _leave(self, request: web.Request) -> web.Response:
        self._tokens.end(self._token(request))
        response = web.Response(status=303, headers={"Location": "/login"})
        response.del_cookie(self._cookie)
        return response

    def _show_form(self, status: int, page: str, name: str = "", problem: str = "") -> web.Response:
        try:
            is_empty = not self._staff.accounts()
        except StreamerError as error:
            is_empty, problem = False, f"Nobody can sign in: {error}"
        values = {"next": page, "name": name, "problem": problem, "is_empty": is_empty}
        return respond("login.html", status, **values)

    def _token(self, request: web.Request) -> str:
        return request.cookies.get(self._cookie, "")

    def _tried_too_often(self, caller: str) -> bool:
        while self._tries and time.monotonic() - self._tries[0][0] > 60:
            self._tries.popleft()
        own = sum(caller == other for _, other in self._tries)
        return own >= TRIES_A_MINUTE or len(self._tries) >= TRIES_A_MINUTE_IN_ALL


def _caller(request: web.Request) -> str:
    """Behind a proxy, the address that it added last, or one person's slips would lock out all."""
    peer = request.remote or ""
    forwarded = request.headers.getall(hdrs.X_FORWARDED_FOR, [peer])[-1]
    return forwarded.rpartition(",")[2].strip() if is_loopback(peer) else peer
