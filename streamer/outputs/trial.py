"""A marked test through each output, by the code that carries real alerts. No node is needed."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from streamer.errors import StreamerError
from streamer.events import NODE_ITSELF, Alert, encode, new_alert
from streamer.outputs.mqtt.session import Broker, Message, describe_refusals
from streamer.outputs.mqtt.topics import Topics
from streamer.outputs.notify.service import Notification, Service
from streamer.outputs.notify.tier import labelled
from streamer.outputs.notify.wording import Wording
from streamer.outputs.receiver import Receiver
from streamer.settings import Settings
from streamer.settings.output_tables import MqttSettings, NotifySettings, WebhookSettings


def trials(settings: Settings) -> dict[str, Callable[[], str]]:
    """By output. Each says where the test arrived, or raises StreamerError."""
    events = _test_events(settings.node)
    found: dict[str, Callable[[], str]] = {
        label: partial(_notify, label, table, events[0], Wording(settings).dashboard)
        for label, table in labelled(settings).items()
    }
    if settings.webhook:
        found["webhook"] = partial(_post, settings.webhook, events)
    if settings.mqtt:
        found["mqtt"] = partial(_publish, settings.mqtt, events)
    return found


def _test_events(node: str) -> list[Alert]:
    """A call and its answer, so that no program is left with an open alert."""
    summary = f"This is only a test from {node}. Nobody needs help."
    call = new_alert(node, "test", category="call", summary=summary)
    return [call, replace(call, state="acknowledged", cause=None, by="test", answered_at=call.time)]


def _notify(label: str, table: NotifySettings, call: Alert, dashboard: str | None) -> str:
    when = f"unanswered for {table.after_s:g} s" if table.after_s else "at once"
    duty = f"{table.only or 'calls and faults'} {when}"
    duty += f", during {table.hours}" if table.hours else ""
    lines = [call.summary, f"You are told of {duty}.", *([f"{dashboard}/"] if dashboard else [])]
    service = Service(table.url, label)
    service.send(Notification(f"TEST: {call.node}", "\n".join(lines), "info"))
    return f"{service.name} took it; told of {duty}"


def _post(settings: WebhookSettings, events: list[Alert]) -> str:
    receiver = Receiver(settings)
    for event in events:
        receiver.post(event)
    return f"{receiver.host} took it"


def _publish(settings: MqttSettings, events: list[Alert]) -> str:
    broker = Broker(settings)
    topic = Topics(settings.prefix, events[0].node).of("alert", NODE_ITSELF)
    with broker.connect() as session:
        if session.publish([Message(topic, encode(event)) for event in events]):
            raise StreamerError(describe_refusals(broker.host, [topic]))
    return f"{broker.host} took it, on {topic}"
