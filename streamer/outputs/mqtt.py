"""Publishes every numbered event to an MQTT broker, and takes acknowledgements from it."""

import logging
import sys
import threading
from typing import Any
from urllib.parse import unquote, urlsplit

from streamer.errors import StreamerError, import_extra
from streamer.events import Event, encode
from streamer.log.journal import Journal
from streamer.monitor.loop import Monitor
from streamer.net.urls import host_of
from streamer.outputs.credentials import client_context, read_secret
from streamer.outputs.follower import Follower
from streamer.outputs.homeassistant import Topics, discovery, room_states
from streamer.settings.output import MqttSettings

logger = logging.getLogger(__name__)

KEEPALIVE_S = 10  # the broker sends the last will after one and a half times this


def broker_client(settings: MqttSettings, client_id: str = "") -> Any:
    """A paho client that knows its broker and login, and has not yet connected."""
    paho = import_extra("paho.mqtt.client", "mqtt", "MQTT")
    client, url = paho.Client(paho.CallbackAPIVersion.VERSION2, client_id), urlsplit(settings.url)
    if username := settings.username or unquote(url.username or ""):
        file = settings.password_file
        client.username_pw_set(username, read_secret(file) if file else unquote(url.password or ""))
    if secure := url.scheme == "mqtts":
        client.tls_set_context(
            client_context("mqtt", settings.ca_file, settings.certificate, settings.private_key)
        )
    client.connect_async(url.hostname, url.port or (8883 if secure else 1883), KEEPALIVE_S)
    return client


class Mqtt(Follower):
    batch = 100

    def __init__(
        self, settings: MqttSettings, node: str, journal: Journal, monitor: Monitor
    ) -> None:
        self._client = client = broker_client(settings, f"quaver-{journal.log_id}")
        super().__init__("mqtt", journal)
        self._settings, self._node, self._monitor = settings, node, monitor
        self._topics = Topics(settings.prefix, node)
        self._host = host_of(settings.url)
        self._retained: dict[str, object] = {}
        self._connected = threading.Event()
        self._confirmed = threading.Semaphore(0)
        self._trouble: str | None = None

        client.will_set(self._topics.availability, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 4)
        client.suppress_exceptions = True
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = lambda *_: self._connected.clear()
        client.on_publish = lambda *_: self._confirmed.release()
        client.on_message = self._on_message

    def run(self) -> None:
        self._client.loop_start()
        super().run()

    def deliver(self, events: list[Event]) -> None:
        self._send({}, [(self._topics.of(e.type, e.source), encode(e)) for e in events])

    def keep_up(self) -> None:
        """Retained messages show the present, and are sent only when it changes."""
        settings, topics = self._settings, self._topics
        wanted: dict[str, object] = {}
        for source, room in room_states(self._monitor.state).items():
            if settings.discovery and topics.of("room", source) not in self._retained:
                wanted |= discovery(settings.discovery_prefix, topics, self._node, source)
            wanted[topics.of("room", source)] = room
        wanted[topics.availability] = "online"
        self._send({t: value for t, value in wanted.items() if self._retained.get(t) != value}, [])

    def finish(self) -> None:
        if self._connected.is_set():
            self._send({self._topics.availability: "offline"}, [])
        self._client.disconnect()
        self._client.loop_stop()

    def _send(self, retained: dict[str, object], messages: list[tuple[str, bytes]]) -> None:
        """Wait for the broker to confirm. After an outage, paho itself sends again what it had."""
        while not self._connected.wait(0.2):
            if self._stopping.is_set() and self._trouble:
                raise StreamerError(f"{self._host} has not had every event")
        known = self._retained  # a new connection replaces it
        for topic, value in retained.items():
            payload = value if isinstance(value, str) else encode(value)
            self._client.publish(topic, payload, qos=1, retain=True)
        for topic, body in messages:
            self._client.publish(topic, body, qos=1)
        for _ in range(len(retained) + len(messages)):
            self._confirmed.acquire()
        known.update(retained)

    def _on_connect(self, client: Any, _data: Any, _flags: Any, reason: Any, _more: Any) -> None:
        if reason.is_failure:
            return self._report(f"{self._host} refuses this node: {reason}")
        if self._trouble:
            logger.info("mqtt: connected to %s", self._host)
        self._trouble, self._retained = None, {}  # a broker that restarted may have forgotten
        if self._settings.acknowledge:
            client.subscribe(self._topics.acknowledge, qos=1)
        self._connected.set()

    def _on_connect_fail(self, *_: Any) -> None:
        cause = sys.exception()  # paho calls this while handling the error, and passes nothing
        self._report(f"cannot connect to {self._host}: {getattr(cause, 'strerror', None) or cause}")

    def _on_message(self, _client: Any, _data: Any, message: Any) -> None:
        # A retained message would answer, at each reconnection, alerts that nobody has seen.
        if message.retain or not message.payload.strip():
            return
        try:
            self._monitor.acknowledge(
                message.payload[:256].decode(errors="replace").strip(), "mqtt"
            )
        except StreamerError as error:
            logger.warning("mqtt: %s", error)

    def _report(self, trouble: str) -> None:
        if trouble != self._trouble:
            logger.warning("mqtt: %s. Trying again.", trouble.rstrip("."))
        self._trouble = trouble
