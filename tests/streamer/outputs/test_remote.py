"""The tiers of a dashboard, over nodes that have none."""

import pytest

from streamer.outputs.notify import remote
from streamer.outputs.notify.remote import RemoteEscalation
from streamer.settings import Settings
from streamer.settings.source import SourceSettings
from tests.streamer.outputs.servers import ntfy
from tests.streamer.rig import Station, eventually


@pytest.fixture
def desk(phone, tmp_path):
    def start(endpoint, **settings):
        settings = {"notify": [ntfy(phone)]} | settings
        return RemoteEscalation(Settings(data_dir=tmp_path / "desk", **settings), [endpoint])

    return start


def titles(phone, count):
    return [body["title"] for body in phone.wait_for(count)]


def is_stored(tmp_path, text):
    path = tmp_path / "desk" / "escalation.json"
    return path.exists() and text in path.read_text()


def test_a_desk_learns_what_happened_while_it_was_off(desk, phone, folder, tmp_path):
    rooms = [SourceSettings(name="a", display_name="Rose room"), SourceSettings(name="b")]
    with Station(folder, sources=rooms) as node:
        node.monitor.call("a", "scream", 1.0)
        with desk(node.endpoint):
            assert titles(phone, 1) == ["Scream: Rose room"]
            node.monitor.call("b", "calling", 1.0)
            titles(phone, 2)
        node.monitor.acknowledge("a", "Ann")
        with desk(node.endpoint):
            assert titles(phone, 3)[1:] == ["Calling out: b", "Answered. Scream: Rose room"]
            eventually(lambda: not is_stored(tmp_path, "Rose"))


def test_a_dead_node_is_told_by_name_and_so_is_its_return(
    desk, phone, folder, closed_port, monkeypatch, tmp_path
):
    endpoint = f"tcp://127.0.0.1:{closed_port}"
    tiers = [ntfy(phone), ntfy(phone, "manager", after_s=0.3)]
    with Station(folder, publish=endpoint), desk(endpoint, notify=tiers):
        eventually(lambda: is_stored(tmp_path, "ward"))
    with monkeypatch.context() as patch, desk(endpoint, notify=tiers):
        patch.setattr(remote, "LOST_S", 0.1)
        assert titles(phone, 2) == 2 * ["Node is not answering: ward"]
    with desk(endpoint, notify=tiers), Station(folder, publish=endpoint):
        assert titles(phone, 4)[2:] == 2 * ["Over. Node is not answering: ward"]


def test_a_call_goes_on_escalating_after_its_node_dies(desk, phone, folder, tmp_path):
    with Station(folder) as node, desk(node.endpoint, notify=[ntfy(phone, after_s=1)]):
        node.monitor.call("a", "scream", 1.0)
        eventually(lambda: is_stored(tmp_path, "scream"))
    with desk(node.endpoint, notify=[ntfy(phone, after_s=1)]):
        assert titles(phone, 1) == ["Scream: a"]


def test_a_desk_says_when_it_cannot_reach_a_tier(desk, phone, station, impatient):
    phone.answer_all(403)
    station.say(alarming=True)
    with desk(station.endpoint) as escalation:
        assert "status 403" in eventually(lambda: escalation.trouble)
        phone.answer_all(200)
        eventually(lambda: escalation.trouble is None)


def test_a_desk_that_shares_its_nodes_settings_tells_nothing_twice(desk, phone, folder, tmp_path):
    with Station(folder, notify=[ntfy(phone)]) as node:
        node.monitor.call("a", "scream", 1.0)
        with desk(node.endpoint, node="ward", sources=node.settings.sources):
            eventually(lambda: is_stored(tmp_path, "ward"))
        assert titles(phone, 1) == ["Scream: a"] and not is_stored(tmp_path, "scream")
