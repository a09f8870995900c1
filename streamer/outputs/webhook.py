"""Posts each alert event to a URL."""

import base64
import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import quote, unquote, urlsplit

from streamer.errors import StreamerError
from streamer.events import Alert, Event, encode
from streamer.log.journal import Journal
from streamer.net.urls import host_of
from streamer.outputs.credentials import client_context, read_secret
from streamer.outputs.follower import Follower
from streamer.settings.output import WebhookSettings

logger = logging.getLogger(__name__)

TIMEOUT_S = 10
STALE_REPEAT_S = 600
_ABOUT_THIS_EVENT = (400, 409, 413, 422)  # retrying for ever would hold back every later alert
_TRIES_IF_REJECTED = 3


class Receiver:
    """The server behind the URL. No redirect is followed, which could lead the token elsewhere."""

    def __init__(self, settings: WebhookSettings) -> None:
        self._url = url = urlsplit(settings.url)
        self.host = host_of(settings.url)
        self._tls = client_context("webhook", settings.ca_file) if url.scheme == "https" else None
        self._headers = {"Content-Type": "application/json", "User-Agent": "quaver"}
        if settings.token_file:
            self._headers["Authorization"] = f"Bearer {read_secret(settings.token_file)}"
        elif url.username:
            login = f"{unquote(url.username)}:{unquote(url.password or '')}".encode()
            self._headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"

    def post(self, body: bytes, idempotency_key: str) -> int:
        url = self._url
        target = quote(f"{url.path or '/'}?{url.query}".removesuffix("?"), "%/?=&:@+,;$!*'()")
        with self.connection() as connection:
            headers = self._headers | {"Idempotency-Key": idempotency_key}
            connection.request("POST", target, body, headers)
            return connection.getresponse().status

    @contextmanager
    def connection(self) -> Iterator[HTTPConnection]:
        host, port = str(self._url.hostname), self._url.port
        try:
            with closing(
                HTTPSConnection(host, port or 443, timeout=TIMEOUT_S, context=self._tls)
                if self._tls
                else HTTPConnection(host, port or 80, timeout=TIMEOUT_S)
            ) as connection:
                connection.connect()
                yield connection
        except (OSError, ValueError, HTTPException) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise StreamerError(f"cannot reach {self.host}: {cause}") from None


class Webhook(Follower):
    def __init__(self, settings: WebhookSettings, journal: Journal) -> None:
        super().__init__("webhook", journal)
        self._receiver = Receiver(settings)
        self._rejections = 0

    def wants(self, event: Event) -> bool:
        if not isinstance(event, Alert):
            return False
        # After an outage, hours of reminders would page someone hundreds of times.
        reminder = event.state == "raised" and event.repeat > 0
        return not reminder or time.time() - event.time.timestamp() < STALE_REPEAT_S

    def deliver(self, events: list[Event]) -> None:
        (event,) = events
        host = self._receiver.host
        status = self._receiver.post(encode(event), f"{self._journal.log_id}-{event.seq}")
        self._rejections += status in _ABOUT_THIS_EVENT
        if self._rejections >= _TRIES_IF_REJECTED:
            logger.error("webhook: %s rejects event %s (%d); skipped", host, event.seq, status)
        elif not 200 <= status < 300:
            raise StreamerError(f"{host} answered with status {status}")
        self._rejections = 0
