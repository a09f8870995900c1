"""Against a real Mosquitto."""

import getpass
import json
import os
import queue
import shutil
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

from streamer.doctor.outputs import check_outputs
from streamer.errors import StreamerError
from streamer.settings import Settings
from streamer.settings.output import MqttSettings
from tests.recordings import ROOT
from tests.streamer.rig import PATIENCE_S, Station, eventually, expect, free_port

paho = pytest.importorskip("paho.mqtt.client")
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = pytest.mark.skipif(not MOSQUITTO, reason="needs mosquitto")


class Broker:
    """Keeps its sessions across a restart, and has a plain port and a TLS one with a login."""

    def __init__(self, home, certificates):
        self.port, self.tls_port = free_port(), free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        subprocess.run(
            ["mosquitto_passwd", "-c", "-b", home / "users", "ward", "hunter/2"], check=True
        )
        self._config = home / "mosquitto.conf"
        self._config.write_text(
            f"user {getpass.getuser()}\nper_listener_settings true\n"
            f"persistence true\npersistence_location {home}/\n"
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\n"
            f"listener {self.tls_port} 127.0.0.1\npassword_file {home}/users\n"
            f"certfile {certificates}/ours.pem\nkeyfile {certificates}/ours.key\n"
        )
        self.start()
        self._messages = queue.SimpleQueue()
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2, "test", clean_session=False)
        self.client.on_message = lambda _client, _data, message: self._messages.put(message)
        self.client.on_subscribe = lambda *_: self._messages.put(None)
        self.client.connect("127.0.0.1", self.port)
        self.client.subscribe("#", qos=1)
        self.client.loop_start()
        self._messages.get(timeout=PATIENCE_S)

    def start(self):
        self._process = subprocess.Popen([MOSQUITTO, "-c", self._config], stderr=subprocess.DEVNULL)
        eventually(self._accepts)

    def _accepts(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def until(self, topic, part=""):
        seen = [self._messages.get(timeout=PATIENCE_S)]
        while seen[-1].topic != topic or part.encode() not in seen[-1].payload:
            seen.append(self._messages.get(timeout=PATIENCE_S))
        return seen


@pytest.fixture
def broker(tmp_path, certificates):
    broker = Broker(tmp_path, certificates)
    yield broker
    broker.client.disconnect()
    broker.stop()


def test_events_catch_up_after_an_outage_that_spans_a_restart(broker, folder):
    mqtt = MqttSettings(url=broker.url)
    with Station(folder, mqtt=mqtt) as node:
        seen = broker.until("quaver/utterance/ward/a", f'"seq":{node.say(5)},')
        broker.stop()
        last = node.say(150)
        broker.start()
        seen += broker.until("quaver/utterance/ward/a", f'"seq":{last},')
        broker.stop()
        node.say(150)
    broker.start()
    with Station(folder, mqtt=mqtt) as node:
        seen += broker.until("quaver/utterance/ward/a", f'"seq":{(last := node.say())},')
    events = [m for m in seen if m.payload.startswith(b'{"type"')]
    assert {message.qos for message in events} == {1}
    first_sightings = dict.fromkeys(json.loads(message.payload)["seq"] for message in events)
    assert list(first_sightings) == list(range(1, last + 1))


def test_home_assistant_finds_a_room_and_its_button_acknowledges(broker, folder):
    with (
        Station(folder, ["#1+2"], mqtt=MqttSettings(url=broker.url)) as node,
        node.follow() as events,
    ):
        seen = broker.until("quaver/room/ward/%231%2B2", "listening")
        configs = {
            m.topic.split("/")[3]: json.loads(m.payload) for m in seen if "/config" in m.topic
        }
        assert set(configs) == {"state", "fear", "problem", "acknowledge"}
        node.say(source="#1+2", alarming=True)
        broker.until(configs["fear"]["state_topic"], '"fear":true')
        button = configs["acknowledge"]
        for payload in (b"\xff" * 100_000, b"", "no such room", button["payload_press"]):
            broker.client.publish(button["command_topic"], payload, qos=1)
        assert expect(events, state="acknowledged").by == "mqtt"
        broker.until(configs["fear"]["state_topic"], '"fear":false')
    broker.until(button["availability_topic"], "offline")


def test_a_retained_acknowledgement_answers_nothing(broker, folder):
    with Station(folder) as node:
        node.say(alarming=True)
    broker.client.publish("quaver/acknowledge/ward", "a", qos=1, retain=True).wait_for_publish()
    with Station(folder, mqtt=MqttSettings(url=broker.url)) as node:
        broker.until("quaver/alert/ward/a", '"repeat":1')
        assert len(node.client().state().alerts) == 1


def test_the_last_will_tells_of_a_killed_node(broker, folder):
    script = (
        "import sys, pathlib; from tests.streamer.rig import Station\n"
        "from streamer.settings import MqttSettings\n"
        "Station(pathlib.Path(sys.argv[1]), mqtt=MqttSettings(url=sys.argv[2])).start(); input()"
    )
    command = [sys.executable, "-c", script, folder, broker.url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=ROOT) as node:
        broker.until("quaver/availability/ward", "online")
        node.kill()
        assert broker.until("quaver/availability/ward")[-1].payload == b"offline"


@pytest.mark.parametrize(
    ("authority", "password", "complaint"),
    [
        ("ours", "hunter%2F2", None),
        ("other", "hunter%2F2", "verify"),
        ("ours", "hunter3", "refuses"),
    ],
)
def test_tls_and_login(broker, folder, certificates, caplog, authority, password, complaint):
    url = f"mqtts://ward:{password}@127.0.0.1:{broker.tls_port}"
    mqtt = MqttSettings(url=url, ca_file=certificates / f"{authority}.pem")
    (finding,) = check_outputs(Settings(mqtt=mqtt))
    assert (finding.result == "ok") == (not complaint) and (complaint or "") in finding.detail
    with Station(folder, mqtt=mqtt):
        if complaint:
            eventually(lambda: complaint in caplog.text)
        else:
            broker.until("quaver/status/ward/a", "listening")
    assert "hunter" not in caplog.text + finding.detail


def test_doctor_notices_plain_mqtt_sent_to_a_tls_port(broker):
    (finding,) = check_outputs(
        Settings(mqtt=MqttSettings(url=f"mqtt://127.0.0.1:{broker.tls_port}"))
    )
    assert finding.result == "FAILED" and "does not answer as a broker" in finding.detail


def test_a_missing_extra_or_file_is_named(folder, monkeypatch):
    with pytest.raises(StreamerError, match=r"cannot load .*absent"):
        Station(folder, mqtt=MqttSettings(url="mqtts://127.0.0.1", ca_file=folder / "absent"))
    monkeypatch.setitem(sys.modules, "paho.mqtt.client", None)
    with pytest.raises(StreamerError, match="needs the `mqtt` extra"):
        Station(folder, mqtt=MqttSettings(url="mqtt://127.0.0.1"))
