"""Publishes every numbered event to an MQTT broker, and takes commands from it."""

import math
import time
from collections.abc import Iterable

from streamer.events import NODE_ITSELF, Alert, Event, encode
from streamer.log.journal import Journal
from streamer.monitor.loop import Monitor
from streamer.outputs.follower import Follower
from streamer.outputs.mqtt.commands import command_handlers
from streamer.outputs.mqtt.retained import Retained
from streamer.outputs.mqtt.session import Broker, Message, Session, describe_refusals
from streamer.outputs.mqtt.topics import Topics
from streamer.outputs.outbox import Outbox
from streamer.settings import Settings
from streamer.settings.output_tables import MqttSettings

BEAT_S = 10.0  # how often the node shows itself, and offers again what was refused
_CLASH_BEATS = 3  # without a sign of the other node, before a clash is over


class Mqtt(Follower):
    batch = 100

    def __init__(
        self, mqtt: MqttSettings, settings: Settings, journal: Journal, monitor: Monitor
    ) -> None:
        self._broker = Broker(mqtt)
        super().__init__("mqtt", journal)
        self._types, self._monitor = mqtt.events, monitor
        self._topics = topics = Topics(mqtt.prefix, settings.node)
        self._retained = Retained(mqtt, settings, topics, journal)
        self._handlers = command_handlers(mqtt, topics, monitor)
        self._handlers[topics.presence] = self._notice_presence
        self._outbox = Outbox(self.name, journal)  # for what the log loses or the broker refuses
        monitor.on_alert.append(self._take)
        monitor.on_erase.append(self._erase)
        self._session: Session | None = None
        self._held: dict[str, bytes] = {}  # the retained messages that this session has placed
        self._refused: dict[str, Message] = {}  # the latest of each topic
        self._unheard: list[str] = []  # topics that the node may not subscribe to
        self._beat_due = self._connected_at = 0.0
        self._twin_seen_at = -math.inf

    def prepare(self) -> None:
        if self._session and self._session.is_open:
            return
        session = self._broker.connect(will=Message(self._topics.availability, b"offline", True))
        refused = [t for t, handle in self._handlers.items() if not session.subscribe(t, handle)]
        self._unheard = [topic for topic in refused if topic != self._topics.presence]
        # A broker that restarted may have forgotten what it held.
        self._session, self._held, self._refused = session, {}, {}
        self._beat_due = self._connected_at = time.monotonic()
        self._show_present()

    def deliver(self, events: list[Event]) -> None:
        merged = {event.seq or 0: event for event in events}
        if any(isinstance(event, Alert) for event in events):  # no alert overtakes an older one
            merged |= {alert.seq: alert for alert in self._alerts_through(max(merged))}
        self._send_events(merged[seq] for seq in sorted(merged))

    def keep_up(self) -> str | None:
        beat = time.monotonic() >= self._beat_due
        if beat or not self._refused:
            self._send_events(self._alerts_through(self.cursor))
        if beat:
            self._beat_due = time.monotonic() + BEAT_S
            # The last will of the run before, or of a node of this name, may have come since.
            self._held.pop(self._topics.availability, None)
            presence = Message(self._topics.presence, self._broker.client_id.encode())
            self._send(list((self._refused | {presence.topic: presence}).values()))
        self._show_present()
        self._track_clash()
        return describe_refusals(self._broker.host, [*self._refused, *self._unheard])

    def finish(self) -> None:
        if self._session:
            self._session.close()

    def _take(self, alert: Alert) -> None:
        if not self._outbox.is_full:
            self._outbox.add(alert)

    def _erase(self, source: str) -> None:
        self._outbox.erase(source)
        for kind in self._types:
            self._refused.pop(self._topics.of(kind, source), None)

    def _alerts_through(self, seq: int) -> list[Alert]:
        return [alert for alert in self._outbox.waiting() if alert.seq <= seq]

    def _send_events(self, events: Iterable[Event]) -> None:
        messages = [(e, Message(self._topics.of(e.type, e.source), encode(e))) for e in events]
        refused = self._send([message for event, message in messages if event.type in self._types])
        for event, message in messages:
            if isinstance(event, Alert):
                (self._outbox.add if message in refused else self._outbox.remove)(event)

    def _show_present(self) -> None:
        wanted = self._retained.wanted(self._monitor.state).items()
        changes = (Message(topic, p, True) for topic, p in wanted if self._held.get(topic) != p)
        self._send([change for change in changes if self._refused.get(change.topic) != change])
        self._retained.confirm(self._held)

    def _send(self, messages: list[Message]) -> set[Message]:
        assert self._session
        refused = self._session.publish(messages)
        for message in messages:
            if message in refused:
                self._refused[message.topic] = message
                continue
            self._refused.pop(message.topic, None)
            if message.retain:
                self._held[message.topic] = message.payload
        return refused

    def _notice_presence(self, client_id: bytes) -> None:
        if client_id not in (self._broker.client_id.encode(), b""):  # `doctor` sends nothing
            self._twin_seen_at = time.monotonic()

    def _track_clash(self) -> None:
        """An alert from before a restart stands until the other node has had time to show."""
        since = time.monotonic() - _CLASH_BEATS * BEAT_S
        clash = self._twin_seen_at > since
        alerted = any(alert.reason == "node_clash" for alert in self._monitor.state.alerts)
        if clash != alerted and (clash or self._connected_at < since):
            detail = f"Both publish to {self._broker.host}."
            self._monitor.track_fault(NODE_ITSELF, "node_clash", clash, detail)
