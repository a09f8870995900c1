import json
import os
import random
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest
import zmq
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from zmq.utils.monitor import recv_monitor_message

from streamer.client import Client
from streamer.datadir.address import Address, write_address
from streamer.datadir.keys import Keyring
from streamer.errors import NotAllowed, StreamerError
from streamer.events import encode
from streamer.messages import protocol
from streamer.net import local_user
from streamer.net.connect import Dialler
from tests.streamer.rig import (
    PATIENCE_S,
    Station,
    eventually,
    expect,
    numbers,
    quaver,
    refusal,
    until,
)


@pytest.fixture
def node(folder):
    Keyring(folder).create()
    with Station(folder, keys=True) as node:
        yield node


def peer(node, name, *, allowed=True, control=False):
    """The data folder of another machine that knows the node's public key."""
    home, nodes = node.settings.data_dir.with_name(name), Keyring(node.settings.data_dir)
    Keyring(home).trust(node.endpoint, nodes.own().public)
    key = Keyring(home).create().public
    if allowed:
        nodes.allow(name, key, control=control)
    return home


def control_socket(node, home):
    return Dialler(node.endpoint, home).control(node.monitor.state.sources[0].control_port)


def admitted(node, home):
    """Whether the handshake succeeds, with the publisher and with the control socket."""
    verdicts, dialler = [], Dialler(node.endpoint, home)
    for kind, endpoint in ((zmq.SUB, node.endpoint), (zmq.REQ, node._control.endpoint)):
        with (
            dialler._socket(kind, 10**6) as caller,
            caller.get_monitor_socket(
                zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED
            ) as news,
        ):
            news.rcvtimeo = 1000 * PATIENCE_S
            caller.connect(str(endpoint))
            verdicts.append(recv_monitor_message(news)["event"] == zmq.EVENT_HANDSHAKE_SUCCEEDED)
            caller.disable_monitor()
    return verdicts


@pytest.mark.parametrize("host", ["0.0.0.0", "*", "[::]"])
def test_binding_beyond_loopback_without_keys_is_refused(host):
    assert "needs keys" in refusal(quaver("listen", "--publish", f"tcp://{host}:*"))


def test_the_commands_let_a_subscriber_in_and_out(node, tmp_path):
    desk = ("--data-dir", tmp_path / "desk")
    key = quaver("keys", "new", *desk).stdout.strip()
    quaver("keys", "trust", node.endpoint, quaver("keys", "new").stdout, *desk, check=True)
    quaver("keys", "allow", "desk", key, "--control", check=True)
    assert "a is paused" in quaver("pause", "--endpoint", node.endpoint, *desk).stdout
    assert 'Did you mean "desk"' in refusal(quaver("keys", "revoke", "dsek"))
    listing = quaver("keys", "list").stdout
    assert key in listing and Keyring(node.settings.data_dir).own().secret not in listing


@pytest.mark.parametrize("knows_key", [True, False])
def test_a_stranger_gets_into_neither_socket(node, tmp_path, knows_key):
    home = peer(node, "stranger", allowed=False) if knows_key else tmp_path / "nobody"
    assert admitted(node, home) == [False, False]
    assert admitted(node, peer(node, "friend")) == [True, True]


def test_nobody_gets_in_if_the_authenticator_dies(node):
    node._guard._authenticator.stop()
    assert admitted(node, peer(node, "stranger", allowed=False)) == [False, False]


@pytest.mark.skipif(os.geteuid(), reason="only root can become another user")
@pytest.mark.parametrize("publish", ["tcp://127.0.0.1:*", "tcp://[::1]:*", "ipc://@quaver-{pid}"])
def test_another_user_of_the_machine_may_read_but_not_command(folder, publish):
    if "[" in publish and not Path("/proc/net/if_inet6").read_text():
        pytest.skip("needs IPv6")
    script = (
        "import json, os, sys, zmq; os.setuid(65534)\n"
        "control = zmq.Context().socket(zmq.REQ); control.ipv6 = '[' in sys.argv[1]\n"
        "control.connect(sys.argv[1])\n"
        "for request in sys.stdin: control.send_string(request); print(control.recv_string())"
    )
    commands = [
        *(protocol.Acknowledge("a", "Ana"), protocol.Pause("a"), protocol.Resume("a")),
        *(protocol.SetSensitivity("a", "low"), protocol.TeachLoudspeaker("a")),
        *(protocol.RecordOutcome("a"), protocol.Forget("a")),
    ]
    requests = b"\n".join(map(encode, [*commands, protocol.GetState(), protocol.History("alert")]))
    with Station(folder, publish=publish.format(pid=os.getpid())) as node:
        node.say(alarming=True)
        command = [sys.executable, "-c", script, str(node._control.endpoint)]
        replies = subprocess.check_output(command, input=requests, timeout=PATIENCE_S)
        *refusals, state, history = map(json.loads, replies.splitlines())
        assert [reply["code"] for reply in refusals] == ["not_allowed"] * len(commands)
        assert not state["may_control"] and state["alerts"] == history
        assert history[0]["state"] == "raised" and not node.rooms["a"].paused
        own = Client(node.endpoint, data_dir=folder.with_name("elsewhere"), timeout_s=PATIENCE_S)
        assert own.state().may_control and own.acknowledge("a")[0].by == "local"


def test_a_command_whose_sender_has_gone_is_not_taken_for_the_next_callers(folder, monkeypatch):
    """The next caller's connection may have the same descriptor, and so vouch for it."""
    asked, gone = threading.Event(), threading.Event()

    def own_user_is_there_by_now(_descriptor):
        asked.set()
        gone.wait(PATIENCE_S)
        return os.geteuid()

    monkeypatch.setattr(local_user, "peer_user", own_user_is_there_by_now)
    with (
        Station(folder) as node,
        node._control._socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as news,
    ):
        with control_socket(node, folder) as control:
            control.send(encode(protocol.Pause("a")))
            assert asked.wait(PATIENCE_S)
        assert news.poll(1000 * PATIENCE_S) and admitted(node, folder) == [True, True]
        gone.set()
        assert node.client().state().may_control and not node.rooms["a"].paused


def test_a_reader_cannot_pause_resume_or_acknowledge(node):
    node.say(alarming=True)
    reader = Client(node.endpoint, data_dir=peer(node, "reader"), timeout_s=30)
    for command in (reader.pause, reader.resume, reader.acknowledge):
        with pytest.raises(NotAllowed, match="may only read"):
            command("a")
    state = reader.state()
    assert not state.may_control and len(state.alerts) == 1 and not node.rooms["a"].paused
    desk = Client(node.endpoint, data_dir=peer(node, "desk", control=True), timeout_s=30)
    assert desk.acknowledge("a", "night shift")[0].by == "night shift (desk)"
    with pytest.raises(NotAllowed, match="only the node's own user"):
        desk.forget("a")


def test_revoking_cuts_off_a_connected_subscriber_and_spares_the_others(node):
    gone = peer(node, "gone", control=True)
    with (
        node.follow(data_dir=gone, notices=False) as revoked,
        node.follow(data_dir=peer(node, "kept")) as kept,
        control_socket(node, gone) as control,
    ):
        expect(revoked, seq=1)
        control.send(b'{"request":"state"}')
        assert json.loads(control.recv())["node"] == "ward"
        Keyring(node.settings.data_dir).revoke("gone")
        last = node.say(5)
        assert numbers(until(kept, seq=last)) == list(range(1, last + 1))
        assert admitted(node, gone) == [False, False] and revoked.receive(0) is None
        control.send(b'{"request":"replay","since":0}')
        assert json.loads(control.recv())["code"] == "not_allowed"


def test_a_damaged_allow_list_allows_nobody(node):
    friend = peer(node, "friend")
    Keyring(node.settings.data_dir).peers_path.write_text("{")
    assert admitted(node, friend) == [False, False]
    with pytest.raises(StreamerError, match=r"peers\.json is damaged"):
        Keyring(node.settings.data_dir).peers()


def test_a_key_with_a_wrong_digit_stops_the_start_since_nobody_could_connect(folder):
    public, path = Keyring(folder).create().public, folder / "keys" / "own.json"
    path.write_text(path.read_text().replace(public, f"{int(public, 16) ^ 1:064x}"))
    with pytest.raises(StreamerError, match=r"own\.json is damaged"):
        Station(folder, keys=True)


KINDS = ["replay", "state", "history", "days", "acknowledge", "pause", "resume", "other"]
KINDS += ["outcome", "sensitivity", "loudspeaker", "forget"]
FIELDS = st.sampled_from(["since", "until", "type", "source", "limit", "target", "by", "seconds"])
FIELDS |= st.sampled_from(["alert_id", "outcome", "note", "level", "before"])
VALUES = st.none() | st.integers() | st.floats() | st.text() | st.sampled_from(["a", "alert"])
REQUESTS = st.binary(max_size=200) | st.builds(
    lambda kind, fields: json.dumps({"request": kind, **fields}).encode(),
    st.sampled_from(KINDS),
    st.dictionaries(FIELDS, VALUES, max_size=2),
)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(frame=REQUESTS)
def test_any_request_gets_an_answer(station, frame):
    with control_socket(station, station.settings.data_dir) as control:
        control.send(frame)
        assert control.poll(30_000)
        reply = json.loads(control.recv())
    assert "the node failed" not in str(reply) and station.monitor.is_alive()


@pytest.mark.parametrize("fixture", ["station", "node"])
def test_oversized_and_malformed_traffic_harms_nobody(request, fixture):
    node, chance = request.getfixturevalue(fixture), random.Random(3)
    ports = [int(node.endpoint.rpartition(":")[2]), node.monitor.state.sources[0].control_port]
    dialler = Dialler(node.endpoint, node.settings.data_dir)
    with node.follow() as events:
        for port in ports:
            for opening in (b"", b"GET / HTTP/1.1\r\n", b"\xff" + bytes(8) + b"\x7f\x03\x01NULL"):
                with socket.create_connection(("127.0.0.1", port)) as raw:
                    raw.sendall(opening + chance.randbytes(2000))
        for kind, port in zip((zmq.XSUB, zmq.DEALER), ports, strict=True):
            with dialler._socket(kind, 10**6) as rude:
                rude.connect(f"tcp://127.0.0.1:{port}")
                for frames in ([b""], [b"\x01"] * 50, [b"", b"[" * 4000], [b"\x01" * 20_000]):
                    rude.send_multipart(frames)
                expect(events, seq=node.say())
                rude.poll(200)
        assert node.client().state().last_seq == node.say(0)
        expect(events, seq=node.say())


def test_a_request_of_many_frames_is_refused_and_the_next_is_answered(station):
    with control_socket(station, station.settings.data_dir) as control:
        control.send_multipart([b'{"request":"pause","source":"a"}'] * 5000)
        assert json.loads(control.recv())["code"] == "malformed"
        control.send(b'{"request":"state"}')
        assert json.loads(control.recv())["node"] == "ward" and not station.rooms["a"].paused


def test_what_a_web_page_posts_is_not_taken_for_a_command(station):
    """In ZeroMQ's first protocol a frame starts with its length, and P is 80."""
    command = b'{"request":"pause","source":"a"}'
    post = (
        b"POST / HTTP/1.1\r\nX: ".ljust(77) + b"\r\n\r\n" + bytes([len(command) + 1, 0]) + command
    )
    port = station.monitor.state.sources[0].control_port
    with (
        socket.create_connection(("127.0.0.1", port), timeout=30) as raw,
        suppress(ConnectionError),
    ):
        raw.sendall(post)
        while (answer := raw.recv(999)) and b"{}" not in answer:
            pass
    assert not station.rooms["a"].paused


def test_a_trusted_node_is_reached_where_this_folders_own_once_published(node):
    desk = peer(node, "desk")
    write_address(desk, Address(node.endpoint, keys=False, pid=2**31 - 1))
    assert Client(node.endpoint, data_dir=desk, timeout_s=30).state().node == "ward"


def test_endless_subscriptions_are_cut_off_and_others_miss_nothing(station, caplog):
    with station.follow() as events:
        with Dialler(station.endpoint, station.settings.data_dir).events() as greedy:
            for number in range(2500):
                greedy.subscribe(f"t{number}/")
                greedy.poll(number % 50 == 0)
            eventually(lambda: caplog.text)
        last = station.say(3)
        assert numbers(until(events, seq=last)) == list(range(1, last + 1))
    assert "over 2000 topics" in caplog.text


def test_an_ipc_path_that_is_taken_is_left_alone(folder, tmp_path):
    (precious := tmp_path / "notes").write_text("mine")
    with pytest.raises(StreamerError, match="already in use"):
        Station(folder, publish=f"ipc://{precious}")
    assert precious.read_text() == "mine"


def test_a_taken_port_is_a_clear_error(station, tmp_path):
    result = quaver("listen", "--publish", station.endpoint, "--data-dir", tmp_path / "second")
    assert "address already in use. Is another node running?" in refusal(result)
