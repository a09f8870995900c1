"""Signing in and out, with one password for the staff."""

import asyncio
import hmac
import stat
import time
import unicodedata
from collections import deque
from pathlib import Path

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler
from msgspec import Struct

from streamer.errors import StreamerError
from streamer.net.endpoints import is_loopback
from streamer.outputs.credentials import read_secret
from streamer.settings.web import WebSettings
from streamer.web.rendering import HAS_LOGIN, read_form, respond
from streamer.web.tokens import Tokens

SHORTEST_PASSWORD = 12
COOKIE_S = 400 * 86400  # the longest that browsers allow; it is the server that ends a login
RECHECK_S = 1
TRIES_A_MINUTE = 5  # for one address
TRIES_A_MINUTE_IN_ALL = 100


class _Form(Struct):
    password: str


class Login:
    def __init__(self, password_file: Path, settings: WebSettings, data_dir: Path) -> None:
        self._password = _read_password(password_file)
        self._tls = bool(settings.certificate or settings.public_url)
        self._cookie = f"quaver-{settings.port or 0}"  # browsers share cookies among a host's ports
        self._tokens = Tokens(data_dir / "logins", self._password)
        self._failures: deque[tuple[float, str]] = deque()

    def add_to(self, app: web.Application) -> None:
        app[HAS_LOGIN] = True
        app.middlewares.append(self._require)
        app.router.add_get("/login", self._form)
        app.router.add_post("/login", self._attempt)
        app.router.add_post("/logout", self._leave)

    @web.middleware
    async def _require(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in ("/login", "/logout") or request.path.startswith("/static/"):
            return await handler(request)
        if not self._tokens.use(self._token(request)):
            if request.method != "GET":
                raise web.HTTPUnauthorized(text="Reload the page and sign in again.")
            raise web.HTTPSeeOther("/login")
        watching = asyncio.create_task(self._hang_up_once_signed_out(request))
        try:
            return await handler(request)
        finally:
            watching.cancel()

    async def _hang_up_once_signed_out(self, request: web.Request) -> None:
        """A live page is one long request. It keeps its login going, and ends with it."""
        while self._tokens.use(self._token(request)):
            await asyncio.sleep(RECHECK_S)
        if request.transport:
            request.transport.abort()

    async def _form(self, request: web.Request) -> web.Response:
        return respond("login.html", problem=None)

    async def _attempt(self, request: web.Request) -> web.Response:
        form = await read_form(request, _Form)
        if self._tried_too_often(caller := _caller(request)):
            return respond("login.html", 429, problem="Too many tries. Wait a minute.")
        if not hmac.compare_digest(_as_typed(form.password), self._password):
            self._failures.append((time.monotonic(), caller))
            return respond("login.html", 401, problem="That is not the password.")
        try:
            self._tokens.end(self._token(request))
            token = self._tokens.begin()
        except (OSError, StreamerError) as error:
            return respond("login.html", 503, problem=f"The login cannot be stored: {error}")
        response = web.Response(status=303, headers={"Location": "/"})
        response.set_cookie(
            self._cookie, token, max_age=COOKIE_S, secure=self._tls, httponly=True, samesite="Lax"
        )
        return response

    async def _leave(self, request: web.Request) -> web.Response:
        self._tokens.end(self._token(request))
        response = web.Response(status=303, headers={"Location": "/login"})
        response.del_cookie(self._cookie)
        return response

    def _token(self, request: web.Request) -> str:
        return request.cookies.get(self._cookie, "")

    def _tried_too_often(self, caller: str) -> bool:
        while self._failures and time.monotonic() - self._failures[0][0] > 60:
            self._failures.popleft()
        own = sum(caller == other for _, other in self._failures)
        return own >= TRIES_A_MINUTE or len(self._failures) >= TRIES_A_MINUTE_IN_ALL


def _caller(request: web.Request) -> str:
    """Behind a proxy, the address that it added last, or one person's slips would lock out all."""
    peer = request.remote or ""
    forwarded = request.headers.getall(hdrs.X_FORWARDED_FOR, [peer])[-1]
    return forwarded.rpartition(",")[2].strip() if is_loopback(peer) else peer


def _as_typed(password: str) -> bytes:
    """Keyboards differ in how they write an accent, and phones add a space."""
    return unicodedata.normalize("NFKC", password.strip()).encode(errors="replace")


def _read_password(path: Path) -> bytes:
    password = _as_typed(read_secret(path))
    if path.stat().st_mode & stat.S_IROTH:
        raise StreamerError(f"anyone on this machine can read {path}. Run: chmod 600 {path}")
    if not SHORTEST_PASSWORD <= len(password.decode()) <= 256:
        raise StreamerError(f"the password in {path} needs {SHORTEST_PASSWORD} to 256 characters.")
    return password
