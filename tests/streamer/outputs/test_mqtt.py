"""Against a real Mosquitto."""

import json
import re
import shutil
import subprocess
import sys

import jinja2
import pytest

from streamer.doctor.outputs import check_outputs
from streamer.errors import StreamerError
from streamer.outputs import deadline
from streamer.outputs.mqtt.commands import command_handlers
from streamer.outputs.mqtt.topics import Topics
from streamer.settings import Settings
from streamer.settings.output_tables import MqttSettings, WebhookSettings
from tests.recordings import ROOT
from tests.streamer.outputs.servers import hanging_up
from tests.streamer.rig import Station, eventually, expect


def pausing_reaches(node, events, action, state):
    """Play the listener's part, and give the event that says who did it."""
    eventually(lambda: node.rooms["a"].paused == (action == "pause"))
    node.monitor.report("a", state)
    return expect(events, action=action)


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
        assert set(configs) == {
            "state",
            "fear",
            "scream",
            "calling",
            "problem",
            "television",
            "acknowledge",
            "pause",
        }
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


def test_a_killed_node_goes_offline_and_its_removed_room_vanishes(broker, folder):
    script = (
        "import sys, pathlib; from tests.streamer.rig import Station\n"
        "from streamer.settings import MqttSettings\n"
        "mqtt = MqttSettings(url=sys.argv[2])\n"
        "Station(pathlib.Path(sys.argv[1]), ['a', 'b'], mqtt=mqtt).start(); input()"
    )
    command = [sys.executable, "-c", script, folder, broker.url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=ROOT) as node:
        broker.room("b", state="listening")
        node.kill()
        broker.until("quaver/availability/ward", "offline")
    of_b = [t for t, payload in broker.latest.items() if b"room/ward/b" in payload]
    assert len(of_b) == 7
    with Station(folder, mqtt=MqttSettings(url=broker.url)):
        broker.until("quaver/availability/ward", "online")
        assert not any(broker.latest[topic] for topic in [*of_b, "quaver/room/ward/b"])
        assert len([t for t, payload in broker.latest.items() if "config" in t and payload]) == 8


def test_a_room_that_is_not_heard_is_never_safe(broker, folder):
    with Station(folder, mqtt=MqttSettings(url=broker.url)) as node:
        room = broker.room(state="listening")
        (scream,) = [json.loads(p) for t, p in broker.latest.items() if "/scream/" in t]
        show = jinja2.Template(scream["value_template"]).render
        assert show(value_json=room) == "OFF"
        for state in ("paused", "silent", "input_lost", "stopped"):
            node.monitor.report("a", state)
            assert show(value_json=broker.room(state=state)) == "None"
        assert broker.room()["problem"]
        node.monitor.call("a", "scream", 1.0)
        assert show(value_json=broker.room(scream=True, fear=False)) == "ON"
        node.monitor.acknowledge("a", "nurse")
        node.monitor.report("a", "listening")
        node.monitor.track_fault("a", "long_pause", True)
        assert show(value_json=broker.room(state="listening", problem=True)) == "None"


def test_an_acknowledgement_can_name_a_person_and_what_they_found(broker, folder, caplog):
    with Station(folder, mqtt=MqttSettings(url=broker.url)) as node, node.follow() as events:
        node.say(alarming=True)
        broker.room(fear=True)
        for answer in (
            {"target": "a", "outcome": "ghost"},
            {"target": "a", "by": "Zo\u00eb", "outcome": "false-alarm"},
            {"target": "a", "by": "Ann", "note": "a dream"},
        ):
            broker.client.publish("quaver/acknowledge/ward", json.dumps(answer), qos=1)
        last = expect(events, note="a dream")
    assert (last.by, last.outcome, last.noted_by) == ("Zo\u00eb", "false-alarm", "Ann")
    assert "ghost" in caplog.text


def test_the_switch_pauses_and_resumes(broker, folder):
    with Station(folder, mqtt=MqttSettings(url=broker.url)) as node, node.follow() as events:
        broker.room(state="listening")
        (switch,) = [json.loads(p) for t, p in broker.latest.items() if "/switch/" in t]
        broker.client.publish(switch["command_topic"], switch["payload_on"])
        assert pausing_reaches(node, events, "pause", "paused").by == "Home Assistant"
        broker.room(paused=True)
        broker.client.publish(switch["command_topic"], switch["payload_off"])
        assert pausing_reaches(node, events, "resume", "listening").by == "Home Assistant"
        broker.room(paused=False)


def test_a_node_that_takes_no_acknowledgements_takes_no_pauses(station):
    mqtt = MqttSettings(url="mqtt://127.0.0.1", acknowledge=False)
    assert command_handlers(mqtt, Topics("quaver", "ward"), station.monitor) == {}


@pytest.mark.parametrize("mishap", ["stopped", "frozen"])
def test_a_dead_broker_is_told_through_the_webhook(
    broker, server, folder, impatient, monkeypatch, mishap
):
    monkeypatch.setattr(deadline, "DEADLINE_S", 1.0)
    outputs = {
        "mqtt": MqttSettings(url=broker.url),
        "webhook": WebhookSettings(url=f"http://{server.host}"),
    }
    with Station(folder, **outputs) as node:
        broker.room(state="listening")
        broker.stop() if mishap == "stopped" else broker.freeze(True)
        assert "mqtt" in server.wait_for(reason="output_failing")[0]["detail"]
        node.say(alarming=True)
        broker.start() if mishap == "stopped" else broker.freeze(False)
        broker.until("quaver/alert/ward/a", '"cause":"new"')
        server.wait_for(reason="output_failing", state="cleared")


@pytest.mark.parametrize(
    "denied",
    ["quaver/utterance/", "quaver/alert/ward/a", "quaver/availability/", "homeassistant/"],
)
def test_a_refused_topic_is_told_and_the_rest_delivered(broker, folder, impatient, denied):
    broker.restrict(f"user ward\ntopic deny {denied.rstrip('/')}/#\ntopic readwrite #\n")
    mqtt = MqttSettings(url=broker.guarded_url)
    with Station(folder, ("a", "b"), mqtt=mqtt) as node:
        (finding,) = check_outputs(node.settings)
        assert finding.result == "FAILED" and denied in finding.detail
        node.say(alarming=True)
        node.monitor.call("b", "scream", 1.0)
        broker.until("quaver/alert/ward/b", "scream")
        eventually(lambda: denied.encode() in broker.latest.get("quaver/alert/ward/", b""))
        broker.restrict("pattern readwrite #\n")
        broker.until("quaver/alert/ward/", '"cleared"')
        assert b'"cause":"new"' in broker.latest["quaver/alert/ward/a"]


def test_a_broker_that_refuses_by_hanging_up_gets_the_rest(broker, folder, impatient):
    broker.restrict("user ward\ntopic deny quaver/utterance/#\ntopic readwrite #\n")
    with hanging_up(broker.guarded_port) as port:
        url = broker.guarded_url.replace(str(broker.guarded_port), str(port))
        with Station(folder, mqtt=MqttSettings(url=url)) as node:
            node.say(alarming=True)
            broker.until("quaver/alert/ward/a", "fear")
            eventually(lambda: b"utterance/ward/a" in broker.latest.get("quaver/alert/ward/", b""))


def test_the_manuals_access_list_lets_everything_through(broker, folder):
    manual = (ROOT / "docs/alerts.md").read_text()
    broker.restrict(re.search(r"```text\n(pattern .*?)```", manual, re.S)[1])
    with (
        Station(folder, mqtt=MqttSettings(url=broker.guarded_url)) as node,
        node.follow() as events,
    ):
        assert [finding.result for finding in check_outputs(node.settings)] == ["ok"]
        broker.room(state="listening")
        broker.client.publish("quaver/pause/ward", '{"source": "a", "by": "Ann", "seconds": 60}')
        assert pausing_reaches(node, events, "pause", "paused").by == "Ann"
        assert node.monitor.state.alerts == []


def test_unwanted_events_and_an_old_broker_can_be_set(broker, folder):
    with Station(folder, mqtt=MqttSettings(url=broker.url, events=("alert",), version=3)) as node:
        node.say(alarming=True)
        topics = {message.topic for message in broker.until("quaver/alert/ward/a")}
    assert not topics & {"quaver/utterance/ward/a", "quaver/status/ward/a"}


def test_two_nodes_from_one_data_folder_both_deliver_and_tell_of_the_clash(
    broker, folder, tmp_path
):
    mqtt = MqttSettings(url=broker.url)
    with Station(folder, mqtt=mqtt):
        broker.room(state="listening")
    copy = shutil.copytree(folder, tmp_path / "copy")
    with Station(folder, mqtt=mqtt) as first, first.follow() as events:
        with Station(copy, ["b"], node="annex", mqtt=mqtt):
            broker.room("b", "annex", state="listening")
            assert broker.room(state="listening") and first.monitor.state.alerts == []
        with Station(copy, mqtt=mqtt) as second, second.follow() as others:
            clash = expect(events, reason="node_clash")
            expect(others, reason="node_clash")
            for node, reason in ((first, "scream"), (second, "calling")):
                node.monitor.call("a", reason, 1.0)
                broker.until("quaver/alert/ward/a", reason)
        expect(events, id=clash.id, state="cleared")
        eventually(lambda: broker.latest["quaver/availability/ward"] == b"online")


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
