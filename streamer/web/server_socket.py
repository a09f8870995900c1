"""The socket that browsers connect to."""

import errno
import logging
import os
import socket
import ssl
from typing import Any
from weakref import WeakKeyDictionary

from streamer.errors import StreamerError
from streamer.net.endpoints import is_loopback
from streamer.settings.web import WebSettings

logger = logging.getLogger(__name__)

DEFAULT_PORT = 8080
MOST_CONNECTIONS = 400
MOST_FROM_ONE_ADDRESS = 100  # except loopback, where a proxy speaks for everybody


class _Listener(socket.socket):
    """Turns callers away before they use up the file descriptors that the monitor needs too."""

    def __init__(self, bound: socket.socket) -> None:
        super().__init__(fileno=bound.detach())
        self._callers: WeakKeyDictionary[socket.socket, str] = WeakKeyDictionary()

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        hosts = [host for caller, host in self._callers.items() if caller.fileno() >= 0]
        greedy = hosts.count(address[0]) >= MOST_FROM_ONE_ADDRESS and not is_loopback(address[0])
        if greedy or len(hosts) >= MOST_CONNECTIONS:
            connection.close()
            raise ConnectionAbortedError  # which asyncio takes for a caller who has hung up
        self._callers[connection] = address[0]
        return connection, address


def listen(settings: WebSettings) -> socket.socket:
    host = settings.host.strip("[]")
    port = DEFAULT_PORT if settings.port is None else settings.port
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return _Listener(socket.create_server((host, port), family=family))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        is_the_port = error.errno in (errno.EADDRINUSE, errno.EACCES)
        raise StreamerError(
            f"the dashboard cannot listen on {settings.host}:{port}: {cause}. "
            + ("Choose another port with --web." if is_the_port else "Check `host` in [web].")
        ) from error


def tls_context(settings: WebSettings) -> ssl.SSLContext | None:
    if settings.certificate is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    _load_certificate(context, settings)
    return context


def renew_certificate(context: ssl.SSLContext, settings: WebSettings) -> None:
    """A node outlasts its certificate, so take up whatever the files hold now."""
    try:
        tls_context(settings)  # a trial: half a pair would spoil the context that is in use
        _load_certificate(context, settings)
    except StreamerError as error:
        logger.warning("the dashboard keeps its old certificate: %s", error)


def _load_certificate(context: ssl.SSLContext, settings: WebSettings) -> None:
    try:
        # An empty passphrase, or OpenSSL would wait for one at the terminal.
        context.load_cert_chain(str(settings.certificate), settings.private_key, password="")
    except OSError as error:
        raise StreamerError(
            f"cannot use {settings.certificate} with {settings.private_key}: {error.strerror}. "
            "They must be a matching pair of PEM files, without a passphrase."
        ) from error
