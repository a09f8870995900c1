"""Keeps other sites, open in the same browser, from reading or steering the dashboard."""

from aiohttp import HttpVersion11, hdrs, web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

from streamer.net.endpoints import is_loopback
from streamer.settings.web import WebSettings

PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Server": "Quaver",
}


def guard(settings: WebSettings) -> Middleware:
    public = settings.public_origin

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get(hdrs.HOST, "").lower()
        if _is_local(host):
            own = f"{request.scheme}://{host}"
        elif public == f"https://{host.removesuffix(':443')}":
            own = public
        else:  # such as another site's name, pointed at this machine
            raise web.HTTPForbidden(text="Not this dashboard's name. See `public_url` in [web].")
        if not public and _is_proxied(request):
            raise web.HTTPForbidden(text="Behind a proxy, set `public_url` in [web].")
        origin = request.headers.get(hdrs.ORIGIN)
        only_reads = request.method in ("GET", "HEAD") and hdrs.UPGRADE not in request.headers
        if not (origin in (own, public or own) or (origin is None and only_reads)):
            raise web.HTTPForbidden(text="This request did not come from the dashboard's pages.")
        return await handler(request)

    return check


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        if name == "Server" or name not in response.headers:
            response.headers[name] = value
    # A stored page would show a room as it once was, and to the next user of a shared phone.
    is_asset = request.path.startswith("/static/")
    response.headers[hdrs.CACHE_CONTROL] = "no-cache" if is_asset else "no-store"


def _is_proxied(request: web.Request) -> bool:
    """A bare `proxy_pass` in nginx adds no header, but speaks HTTP/1.0, as no browser does."""
    return request.version < HttpVersion11 or any(name in request.headers for name in PROXY_HEADERS)


def _is_local(host: str) -> bool:
    """On any port, since a tunnel may change it."""
    try:
        return is_loopback(URL.build(scheme="http", authority=host).raw_host or "")
    except ValueError:
        return False
