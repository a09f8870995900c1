"""The server behind a webhook's URL."""

import base64
import hashlib
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import TypeVar
from urllib.parse import quote, unquote, urlsplit

from streamer.errors import NoAnswer, StreamerError
from streamer.events import Alert, encode
from streamer.net.urls import host_of
from streamer.outputs.credentials import client_context, read_secret
from streamer.outputs.deadline import DEADLINE_S, Deadline
from streamer.settings.output_tables import WebhookSettings

_ABOUT_THIS_EVENT = (400, 409, 413, 422)

Result = TypeVar("Result")


class Rejected(StreamerError):
    """The receiver works, but will not take this event."""


class Receiver:
    """No redirect is followed, which could lead the token elsewhere."""

    def __init__(self, settings: WebhookSettings) -> None:
        self._url = url = urlsplit(settings.url)
        self.host = host_of(settings.url)
        self._deadline = Deadline(self.host)
        self._tls = client_context("webhook", settings.ca_file) if url.scheme == "https" else None
        self._headers = {"Content-Type": "application/json", "User-Agent": "quaver"}
        if settings.token_file:
            self._headers["Authorization"] = f"Bearer {read_secret(settings.token_file)}"
        elif url.username:
            login = f"{unquote(url.username)}:{unquote(url.password or '')}".encode()
            self._headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"

    def post(self, alert: Alert) -> None:
        url, body = self._url, encode(alert)
        target = quote(f"{url.path or '/'}?{url.query}".removesuffix("?"), "%/?=&:@+,;$!*'()")
        # Not the log's id and `seq`, which a copied or restored data folder gives out again.
        headers = self._headers | {"Idempotency-Key": hashlib.sha256(body).hexdigest()[:32]}

        def request(connection: HTTPConnection) -> int:
            connection.request("POST", target, body, headers)
            return connection.getresponse().status

        if not 200 <= (status := self._exchange(request)) < 300:
            kind = Rejected if status in _ABOUT_THIS_EVENT else StreamerError
            raise kind(f"{self.host} answered with status {status}")

    def reach(self) -> None:
        """Connect, and send nothing."""
        self._exchange(lambda _: None)

    def _exchange(self, request: Callable[[HTTPConnection], Result]) -> Result:
        host, port = str(self._url.hostname), self._url.port
        connection = (
            HTTPSConnection(host, port or 443, timeout=2 * DEADLINE_S, context=self._tls)
            if self._tls
            else HTTPConnection(host, port or 80, timeout=2 * DEADLINE_S)
        )

        def connect_and_request() -> Result:
            with closing(connection):
                connection.connect()
                return request(connection)

        try:
            return self._deadline.run(connect_and_request)
        except NoAnswer:
            if link := connection.sock:
                with suppress(OSError):
                    link.shutdown(socket.SHUT_RDWR)  # which ends the thread that is left behind
            raise
        except (OSError, ValueError, HTTPException) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise StreamerError(f"cannot reach {self.host}: {cause}") from None
