"""Home Assistant itself, which needs a newer Python and an environment of its own."""

import json
import os
import subprocess
import threading
from pathlib import Path

import pytest

from streamer.settings.output_tables import MqttSettings
from tests.streamer.rig import Station, eventually

PYTHON = os.environ.get("HOME_ASSISTANT_PYTHON")
pytestmark = pytest.mark.skipif(
    not PYTHON, reason="set HOME_ASSISTANT_PYTHON to a Python with homeassistant and paho-mqtt"
)


class HomeAssistant:
    def __init__(self, process):
        self._process, self.states = process, {}
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self._process.stdout:
            self.states |= json.loads(line)

    def shows(self, room="a", **wanted):
        def of_room():
            named = {entity.partition(".")[2]: s for entity, s in self.states.copy().items()}
            return {key: named.get(f"ward_{room}_{key}") for key in wanted}

        eventually(lambda: of_room() == wanted)

    def call(self, service, entity):
        print(service, entity, file=self._process.stdin, flush=True)


@pytest.fixture
def home(broker, tmp_path):
    (tmp_path / "configuration.yaml").touch()
    command = [PYTHON, "-I", Path(__file__).with_name("home_assistant.py"), tmp_path, broker.port]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(list(map(str, command)), **pipes) as process:
        yield HomeAssistant(process)
        process.kill()


def test_home_assistant_shows_and_controls_a_room(home, broker, folder):
    mqtt = MqttSettings(url=broker.url)
    with Station(folder, ("a", "b"), mqtt=mqtt) as node:
        calm = dict.fromkeys(("fear", "scream", "calling", "problem", "television", "pause"), "off")
        home.shows(state="listening", **calm)
        node.monitor.call("a", "scream", 1.0)
        node.rooms["a"].loudspeaker_on = True
        home.shows(scream="on", fear="off", television="on")
        home.call("press", "button.ward_a_acknowledge")
        home.shows(scream="off")
        home.call("turn_on", "switch.ward_a_pause")
        eventually(lambda: node.rooms["a"].paused)
        node.monitor.report("a", "paused")
        home.shows(pause="on", fear="unknown", problem="off")
        home.call("turn_off", "switch.ward_a_pause")
        eventually(lambda: not node.rooms["a"].paused)
        node.monitor.report("a", "input_lost")
        home.shows(pause="off", scream="unknown", problem="on")
        home.shows("b", fear="off")
    home.shows("b", fear="unavailable")
    with Station(folder, mqtt=mqtt):
        home.shows(fear="off")
        home.shows("b", state=None, fear=None, pause=None)
