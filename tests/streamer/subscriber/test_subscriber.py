import shutil
import socket
import subprocess
import threading
from contextlib import suppress
from datetime import UTC, datetime

import pytest
import zmq
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from streamer import subscribe
from streamer.client import Client
from streamer.datadir.address import Address, write_address
from streamer.errors import NoAnswer
from streamer.events import Status, encode, utc
from streamer.formatting import Format
from streamer.log.removal import erase
from streamer.messages.notices import Gap
from streamer.messages.protocol import Page, Replay
from streamer.net import publisher
from streamer.settings import load_settings
from streamer.subscriber import feed
from streamer.subscriber.sequence import Sequence
from streamer.terminal.lines import LinePrinter
from tests.streamer.rig import (
    Command,
    Station,
    expect,
    free_port,
    numbers,
    quaver,
    refusal,
    until,
    utterance,
)


def periodic(last_seq):
    facts = {"state": "listening", "level_db": None, "lag_s": 0, "lost_samples": 0}
    return Status(node="n", source="a", time=utc(0), last_seq=last_seq, log_id="x", **facts)


@settings(max_examples=100)
@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.integers(0, 3)), max_size=30))
def test_whatever_is_dropped_each_event_comes_once_and_in_order(steps):
    sequence, seen = Sequence(0), []

    def answer(size):
        if size and (wanted := sequence.missing()):
            through = min(wanted.until, wanted.since + size)
            items = [utterance(seq) for seq in range(wanted.since + 1, through + 1)]
            seen.extend(sequence.replayed(wanted, Page(items, through, len(steps), "x")))

    for seq, (arrives, with_status, page_size) in enumerate(steps, 1):
        seen += sequence.live(utterance(seq)) if arrives else []
        seen += sequence.live(periodic(seq)) if with_status else []
        answer(page_size)
    seen += sequence.live(periodic(len(steps)))
    while sequence.missing():
        answer(2)
    assert numbers(seen) == list(range(1, len(steps) + 1))


def test_a_reply_to_a_question_about_the_old_log_skips_nothing_of_the_new():
    sequence = Sequence(5)
    sequence.live(periodic(7))
    asked = sequence.missing()
    sequence.live(replace(periodic(9), log_id="new"))
    assert sequence.replayed(asked, Page([utterance(6), utterance(7)], 7, 9, "new")) == []
    assert sequence.missing() == Replay(0, 9)


def test_a_new_log_is_not_taken_for_the_rest_of_the_old():
    sequence = Sequence(2)
    sequence.live(periodic(2))
    assert [item for seq in (1, 2, 3) for item in sequence.live(utterance(seq))] == []
    sequence.live(replace(periodic(3), log_id="new"))
    assert sequence.missing() == Replay(0, 3)


def test_any_time_and_any_name_can_be_printed(capsys):
    event = utterance(1, "\x1b[2J")
    LinePrinter(Format.table).show(replace(event, time=datetime.min.replace(tzinfo=UTC)))
    assert "\\x1b[2J" in capsys.readouterr().out


def test_a_late_subscriber_gets_what_came_after_since_and_then_the_rest(station):
    station.say(2500)
    with station.follow(since=10) as events:
        last = station.say(5)
        assert numbers(until(events, seq=last)) == list(range(11, last + 1))


def test_without_since_it_starts_from_now_and_is_greeted(station):
    before = station.say(5)
    with station.follow(since=None, periodic=True) as events:
        assert next(events).last_seq == before
        last = station.say()
        assert numbers(until(events, seq=last)) == [last]


def test_a_stalled_subscriber_gets_what_zeromq_dropped(folder, monkeypatch):
    monkeypatch.setattr(publisher, "BACKLOG", 10)
    with Station(folder) as node, node.follow() as events:
        expect(events, seq=1)
        with zmq.Context.instance().socket(zmq.SUB) as bare:
            bare.subscribe("")
            bare.connect(node.endpoint)
            bare.recv_multipart()
            last = node.say(15_000)
            assert (
                sum(1 for _ in iter(lambda: bare.poll(200) and bare.recv_multipart(), 0)) < 15_000
            )
        assert numbers(until(events, seq=last)) == list(range(2, last + 1))


class Cable:
    """A TCP relay whose open connections can go dead without a goodbye."""

    def __init__(self, port):
        self._server = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"tcp://127.0.0.1:{self._server.getsockname()[1]}"
        self.cuts = 0
        threading.Thread(target=self._accept, args=(port,), daemon=True).start()

    def _accept(self, port):
        while True:
            near, far = self._server.accept()[0], socket.create_connection(("127.0.0.1", port))
            for ends in ((near, far), (far, near)):
                threading.Thread(target=self._relay, args=(*ends, self.cuts), daemon=True).start()

    def _relay(self, source, sink, cuts):
        with suppress(OSError):
            while data := source.recv(65536):
                if cuts == self.cuts:
                    sink.sendall(data)


def test_a_link_lost_without_a_goodbye_is_noticed_and_replaced(station):
    cable = Cable(int(station.endpoint.rpartition(":")[2]))
    with subscribe(cable.endpoint, since=0, periodic=False, quiet_s=1.5) as events:
        seen = until(events, seq=2)
        cable.cuts += 1
        last = station.say(20)
        seen += until(events, seq=last)
    assert [item.state for item in seen if item.type == "link"][:2] == ["quiet", "back"]
    assert numbers(seen) == list(range(1, last + 1))


def test_subscriber_and_client_follow_a_node_through_restarts(folder):
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    client = Client(endpoint, timeout_s=30)
    with subscribe(endpoint, since=0, periodic=False, notices=False) as events:
        seen = []
        for publish in (endpoint, "tcp://127.0.0.1:*", endpoint):
            with Station(folder, publish=publish) as node:
                last = node.say(3)
                if publish == endpoint:
                    seen += until(events, seq=last)
                    assert client.state().last_seq == last
    assert numbers(seen) == list(range(1, last + 1))


def test_a_node_whose_data_was_wiped_is_followed_from_its_new_start(folder):
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    with subscribe(endpoint, since=0, periodic=False, notices=False) as events:
        with Station(folder, publish=endpoint) as node:
            expect(events, seq=node.say(3))
        expect(events, state="stopped")
        shutil.rmtree(folder)
        with Station(folder, publish=endpoint) as node:
            assert numbers(until(events, seq=node.say(9))) == list(range(1, 11))


def test_a_node_restored_from_a_backup_is_followed_though_it_repeats_numbers(folder, tmp_path):
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    Station(folder).close()
    backup = shutil.copytree(folder, tmp_path / "backup")
    with subscribe(endpoint, since=0, notices=False) as events:
        with Station(folder, publish=endpoint) as node:
            expect(events, last_seq=node.say(5))
        expect(events, state="stopped", seq=None)
        with Station(backup, publish=endpoint) as node:
            last = node.say(2, alarming=True)
            assert numbers(until(events, seq=last)) == list(range(1, last + 1))


def test_one_subscriber_follows_many_nodes_and_notices_a_quiet_one(station, tmp_path):
    other = Station(tmp_path / "other", node="east", publish=f"ipc://{tmp_path}/east")
    with subscribe(station.endpoint, other.endpoint, since=0, quiet_s=1.5) as events:
        with other:
            expect(events, node="east", seq=other.say(3))
        expect(events, type="link", node="east", state="quiet")
        expect(events, node="ward", seq=station.say())
        assert events.nodes == {"ward": station.endpoint, "east": other.endpoint}


def test_an_unreachable_control_port_does_not_hold_alerts_back(station, monkeypatch):
    monkeypatch.setattr(feed, "REPLY_S", 1.2)
    monkeypatch.setattr(feed, "REPLAY_TRIES", 1)
    station._control.close()
    with station.follow() as events:
        assert expect(events, type="gap") == Gap("ward", 1, 2, "unreachable")
        station.say(alarming=True)
        expect(events, type="alert")


def test_malformed_messages_are_skipped():
    junk = [b"", b"\xff", b"{}", b"[" * 60_000, b'{"type":"status","schema":2}', b'{"a":' * 9999]
    with zmq.Context.instance().socket(zmq.XPUB) as node:
        port = node.bind_to_random_port("tcp://127.0.0.1")
        with subscribe(f"tcp://127.0.0.1:{port}") as events:
            node.recv()
            for frame in junk:
                node.send(frame)
                node.send_multipart([b"status/", frame, frame])
            node.send(encode(replace(periodic(0), last_seq=None)))
            node.send_multipart([b"utterance/", encode(event := utterance(7))])
            assert events.receive(30) == event


def test_stop_ends_iteration_from_another_thread(station):
    with station.follow(since=None) as events:
        threading.Thread(target=events.stop).start()
        assert list(events) == []


def test_the_command_replays_and_finds_the_node_of_its_data_folder(station):
    station.say(3)
    with Command("subscribe", "--since", 3) as command:
        assert [event["seq"] for event in until(command, seq=5)] == [4, 5]


def test_the_command_mentions_an_erased_room_once(station):
    for source in "ab" * 5:
        last = station.say(source=source)
    erase(station.settings.data_dir, "a")
    with Command("subscribe", "--since", 0, stderr=subprocess.PIPE) as command:
        assert [event["source"] for event in until(command, seq=last)] == ["b"] * 6
        command.end()
        assert command.process.stderr.read().count(b"were erased") == 1


def test_the_address_of_a_node_that_has_gone_is_not_used(folder):
    write_address(folder, Address("tcp://127.0.0.1:7", keys=False, pid=2**31 - 1))
    assert load_settings().local_endpoint() == "tcp://127.0.0.1:5556"


def test_no_node_is_a_clear_error():
    with pytest.raises(NoAnswer, match="Is `quaver listen` running"):
        Client(f"tcp://127.0.0.1:{free_port()}", timeout_s=0.1).state()
    assert "is not an endpoint" in refusal(quaver("subscribe", "5556"))
