"""One connection to the broker, whose every step is confirmed in time or fails."""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from streamer.errors import NoAnswer, StreamerError, import_extra
from streamer.net.urls import host_of
from streamer.outputs import deadline
from streamer.outputs.credentials import client_context, read_secret
from streamer.settings.output_tables import MqttSettings

KEEPALIVE_S = 10  # the broker sends the last will after one and a half times this
BARRED_S = 60.0  # before trying again a topic for which the broker hung up


class Message(NamedTuple):
    topic: str
    payload: bytes
    retain: bool = False


class Broker:
    """Where the broker is and how to log in, read and checked once."""

    def __init__(self, settings: MqttSettings) -> None:
        self._paho = import_extra("paho.mqtt.client", "mqtt", "MQTT")
        self._settings, self._url = settings, urlsplit(settings.url)
        self.host = host_of(settings.url)
        # Not from the data folder: a broker throws off a client whose id another one takes.
        self.client_id = f"quaver-{os.urandom(8).hex()}"
        self._deadline = deadline.Deadline(self.host)
        self._barred_until: dict[str, float] = {}  # by topic, from one session to the next
        self._username = settings.username or unquote(self._url.username or "")
        file = settings.password_file
        self._password = read_secret(file) if file else unquote(self._url.password or "")
        files = settings.ca_file, settings.certificate, settings.private_key
        self._tls = client_context("mqtt", *files) if self._url.scheme == "mqtts" else None

    def connect(self, will: Message | None = None) -> "Session":
        paho = self._paho
        client = paho.Client(
            paho.CallbackAPIVersion.VERSION2,
            self.client_id,
            protocol=paho.MQTTv5 if self._settings.version == 5 else paho.MQTTv311,
            reconnect_on_failure=False,
        )
        if self._username:
            client.username_pw_set(self._username, self._password)
        if self._tls:
            client.tls_set_context(self._tls)
        if will:
            client.will_set(will.topic, will.payload, qos=1, retain=will.retain)
        port = self._url.port or (8883 if self._tls else 1883)
        try:
            self._deadline.run(lambda: client.connect(self._url.hostname, port, KEEPALIVE_S))
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or "no answer"
            raise StreamerError(f"cannot connect to {self.host}: {cause}") from None
        return Session(client, self.host, self._barred_until)


class Session:
    def __init__(self, client: Any, host: str, barred_until: dict[str, float]) -> None:
        self._client, self._host, self._barred_until = client, host, barred_until
        self._changed = threading.Condition()
        self._answers: dict[int, Any] = {}  # reason codes by packet id; the login's is 0
        self._farewell: Any = None  # the reason code with which the connection ended
        client.suppress_exceptions = True
        client.on_connect = lambda _c, _d, _flags, reason, _p: self._answer(0, reason)
        client.on_publish = lambda _c, _d, mid, reason, _p: self._answer(mid, reason)
        client.on_subscribe = lambda _c, _d, mid, reasons, _p: self._answer(mid, reasons[0])
        client.on_disconnect = lambda _c, _d, _flags, reason, _p: self._end(reason)
        client.loop_start()
        try:
            reason = self._await(0)
        except StreamerError:
            raise StreamerError(
                f"{host} does not answer as a broker, with this scheme and `version` on this port"
            ) from None
        if reason.is_failure:
            self.close()
            advice = ". Set `version = 3`" if reason == "Unsupported protocol version" else ""
            raise StreamerError(f"{host} refuses this node: {reason}{advice}")

    @property
    def is_open(self) -> bool:
        return self._farewell is None

    def subscribe(self, topic: str, handle: Callable[[bytes], None]) -> bool:
        """Pass each new payload to `handle`, on the network's thread. False if it is refused.

        A retained one is left out: it would give its command again at each connection.
        """
        self._client.message_callback_add(
            topic, lambda _c, _d, message: None if message.retain else handle(message.payload)
        )
        return not self._await(self._client.subscribe(topic, qos=1)[1]).is_failure

    def publish(self, messages: Sequence[Message]) -> set[Message]:
        """Wait for the broker's word on each. Returns those that it refuses."""
        refused = {m for m in messages if self._barred_until.get(m.topic, 0) > time.monotonic()}
        sent = [
            (message, self._client.publish(message.topic, message.payload, 1, message.retain).mid)
            for message in messages
            if message not in refused
        ]
        for message, packet in sent:
            try:
                if self._await(packet).is_failure:
                    refused.add(message)
            except StreamerError:
                if self._farewell != "Not authorized":
                    raise
                # Some brokers refuse by hanging up. They answer in order, so it was this one.
                self._barred_until[message.topic] = time.monotonic() + BARRED_S
                raise StreamerError(describe_refusals(self._host, [message.topic])) from None
        return refused

    def close(self) -> None:
        """End it without a goodbye, so that the broker sends the last will."""
        if link := self._client.socket():
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)
        self._end("Unspecified error")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()

    def _await(self, packet: int | None) -> Any:
        with self._changed:
            in_time = self._changed.wait_for(
                lambda: packet in self._answers or not self.is_open, deadline.DEADLINE_S
            )
            if packet in self._answers:
                return self._answers.pop(packet)
        self.close()
        if in_time:
            raise StreamerError(f"{self._host} has dropped the connection: {self._farewell}")
        raise NoAnswer(f"{self._host} did not answer within {deadline.DEADLINE_S:g} s")

    def _answer(self, packet: int, reason: Any) -> None:
        with self._changed:
            self._answers[packet] = reason
            self._changed.notify_all()

    def _end(self, reason: Any) -> None:
        with self._changed:
            if self.is_open:
                self._farewell = reason
            self._changed.notify_all()


def describe_refusals(host: str, topics: Iterable[str]) -> str | None:
    if not (refused := sorted(set(topics))):
        return None
    more = f" and {len(refused) - 1} more" if refused[1:] else ""
    return f"{host} refuses the topic {refused[0]}{more}. See its access list"
