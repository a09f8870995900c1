"""The present state of each room, and the messages by which Home Assistant discovers it."""

import hashlib
from typing import Any

from streamer.events import NODE_ITSELF, encode
from streamer.messages.protocol import NodeState
from streamer.messages.reasons import CALLS
from streamer.outputs.mqtt.topics import Topics
from streamer.settings.output_tables import MqttSettings
from streamer.settings.source import SourceSettings

_ENTITIES = {
    "state": "sensor",
    **dict.fromkeys((*CALLS, "problem", "television"), "binary_sensor"),
    "acknowledge": "button",
    "pause": "switch",
}


def room_states(state: NodeState) -> dict[str, dict[str, Any]]:
    """By source. A fault of the node is a problem of all its rooms."""
    rooms = {}
    for status in state.sources:
        alerts = [a for a in state.alerts if a.source in (status.source, NODE_ITSELF)]
        faults = {alert.source for alert in alerts if not alert.is_call}
        rooms[status.source] = {
            "state": status.state,
            "heard": status.state == "listening" and status.source not in faults,
            **{call: any(alert.reason == call for alert in alerts) for call in CALLS},
            "problem": bool(faults) or status.state in ("input_lost", "stopped"),
            "paused": status.paused_since is not None,
            "television": status.loudspeaker_on,
        }
    return rooms


def config_topics(settings: MqttSettings, node: str, source: str) -> dict[str, str]:
    """By entity."""
    return {
        key: f"{settings.discovery_prefix}/{component}/{_identity(node, source)}/{key}/config"
        for key, component in _ENTITIES.items()
    }


def discovery(settings: MqttSettings, topics: Topics, source: SourceSettings) -> dict[str, bytes]:
    """A device for the room, by topic. An empty payload removes an entity that is switched off."""
    room = {"state_topic": topics.of("room", source.name)}

    def flag(key: str, otherwise: str = "'OFF'") -> dict[str, str]:
        return room | {"value_template": f"{{{{ 'ON' if value_json.{key} else {otherwise} }}}}"}

    def pausing(paused: bool) -> str:
        return encode({"source": source.name, "paused": paused, "by": "Home Assistant"}).decode()

    off_if_heard = "'OFF' if value_json.heard else 'None'"  # which shows as unknown, never as safe
    entities: dict[str, dict[str, str]] = {
        "state": room | {"value_template": "{{ value_json.state }}"},
        **{call: flag(call, off_if_heard) | {"device_class": "safety"} for call in source.calls},
        "problem": flag("problem") | {"device_class": "problem"},
        "television": flag("television", off_if_heard) | {"device_class": "running"},
    }
    if settings.acknowledge:
        entities["acknowledge"] = {
            "command_topic": topics.acknowledge,
            "payload_press": source.name,
        }
    if settings.takes_pauses:
        entities["pause"] = flag("paused") | {
            "command_topic": topics.pause,
            "payload_on": pausing(True),
            "payload_off": pausing(False),
            "state_on": "ON",
            "state_off": "OFF",
        }
    identity = _identity(topics.node, source.name)
    name = f"{topics.node} {source.display_name or source.name}"
    shared = {
        "availability_topic": topics.availability,
        "device": {"identifiers": [identity], "name": name, "model": "Quaver"},
    }
    configs = {
        key: encode({"name": key.capitalize(), "unique_id": f"{identity}_{key}", **shared, **own})
        for key, own in entities.items()
    }
    every_topic = config_topics(settings, topics.node, source.name)
    return {topic: configs.get(key, b"") for key, topic in every_topic.items()}


def _identity(node: str, source: str) -> str:
    return "quaver_" + hashlib.sha256(f"{node}/{source}".encode()).hexdigest()[:16]
