"""MQTT topics, and the messages by which Home Assistant discovers each room."""

import hashlib
import re
from typing import Any
from urllib.parse import quote

from streamer.events import NODE_ITSELF
from streamer.messages.protocol import NodeState


class Topics:
    def __init__(self, prefix: str, node: str) -> None:
        self._prefix, self._node = prefix, node
        self.availability = self.of("availability")
        self.acknowledge = self.of("acknowledge")

    def of(self, kind: str, *source: str) -> str:
        # `+` and `#` are wildcards, and a topic that held one could not be published.
        levels = (re.sub("[+#%]", lambda c: quote(c[0]), name) for name in (self._node, *source))
        return "/".join((self._prefix, kind, *levels))


def room_states(state: NodeState) -> dict[str, dict[str, Any]]:
    """What is true now of each room. A fault of the node is a fault of all its rooms."""
    return {
        status.source: {
            "state": status.state,
            "fear": any(a.source == status.source and a.reason == "fear" for a in state.alerts),
            "problem": any(
                alert.source in (status.source, NODE_ITSELF) and alert.reason != "fear"
                for alert in state.alerts
            ),
        }
        for status in state.sources
    }


def discovery(prefix: str, topics: Topics, node: str, source: str) -> dict[str, dict[str, Any]]:
    """A device for the room: its state, two alarms and a button, by their topics."""
    identity = "quaver_" + hashlib.sha256(f"{node}/{source}".encode()).hexdigest()[:16]
    shared = {
        "availability_topic": topics.availability,
        "device": {"identifiers": [identity], "name": f"{node} {source}", "model": "Quaver"},
    }
    room = {"state_topic": topics.of("room", source)}

    def alarm(key: str, device_class: str) -> dict[str, str]:
        template = f"{{{{ 'ON' if value_json.{key} else 'OFF' }}}}"
        return room | {"device_class": device_class, "value_template": template}

    entities = {
        ("sensor", "state"): room | {"value_template": "{{ value_json.state }}"},
        ("binary_sensor", "fear"): alarm("fear", "safety"),
        ("binary_sensor", "problem"): alarm("problem", "problem"),
        ("button", "acknowledge"): {"command_topic": topics.acknowledge, "payload_press": source},
    }
    return {
        f"{prefix}/{component}/{identity}/{key}/config": {
            "name": key.capitalize(),
            "unique_id": f"{identity}_{key}",
            **shared,
            **config,
        }
        for (component, key), config in entities.items()
    }
