"""What a node takes from the broker: acknowledgements and pauses."""

import logging
from collections.abc import Callable

import msgspec
from msgspec import Struct

from streamer.errors import StreamerError
from streamer.events import MALFORMED
from streamer.messages.protocol import LARGEST_REQUEST_BYTES, PAUSE_S, Acknowledge, Name
from streamer.monitor.loop import Monitor
from streamer.outputs.mqtt.topics import Topics
from streamer.settings.output_tables import MqttSettings

logger = logging.getLogger(__name__)

_NAMELESS = "mqtt"


class _Pausing(Struct, forbid_unknown_fields=True):
    source: Name
    paused: bool = True
    seconds: float = PAUSE_S
    by: Name | None = None


def command_handlers(
    settings: MqttSettings, topics: Topics, monitor: Monitor
) -> dict[str, Callable[[bytes], None]]:
    """By topic."""

    def acknowledge(text: str) -> None:
        is_json = text.startswith("{") and all(text != s.source for s in monitor.state.sources)
        answer = msgspec.json.decode(text, type=Acknowledge) if is_json else Acknowledge(text)
        monitor.acknowledge(answer.target, answer.by or _NAMELESS, answer.outcome, answer.note)

    def pause(text: str) -> None:
        order = msgspec.json.decode(text, type=_Pausing)
        if order.paused:
            monitor.pause(order.source, order.seconds, order.by or _NAMELESS)
        else:
            monitor.resume(order.source, order.by or _NAMELESS)

    commands = {topics.acknowledge: acknowledge} if settings.acknowledge else {}
    if settings.takes_pauses:
        commands[topics.pause] = pause
    return {topic: _guarded(topic, command) for topic, command in commands.items()}


def _guarded(topic: str, command: Callable[[str], None]) -> Callable[[bytes], None]:
    def handle(payload: bytes) -> None:
        try:
            if len(payload) > LARGEST_REQUEST_BYTES:
                raise StreamerError(f"it is over {LARGEST_REQUEST_BYTES} bytes")
            if text := payload.decode().strip():
                command(text)
        except (StreamerError, *MALFORMED) as error:
            logger.warning("mqtt: a message on %s was refused: %s", topic, error)

    return handle
