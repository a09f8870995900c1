"""Every reader passes over the types, reasons, fields and values that only a newer node knows."""

import json

import pytest
import zmq

from streamer import subscribe
from streamer.events import decode, encode
from streamer.formatting import Format
from streamer.log.journal import Journal
from streamer.log.reader import LogReader
from streamer.terminal.lines import LinePrinter
from tests.streamer.rig import (
    EXAMPLE,
    NEWER_EVENT,
    PATIENCE_S,
    Station,
    numbers,
    store_as_newer_node,
    until,
    utterance,
)

ALERT = {"type": "alert", "id": "0f", "state": "raised", "repeat": 0}
ALERT |= {"raised_at": NEWER_EVENT["time"], "reason": "fall", "summary": "Someone fell.", "g": 9}
NEWER = [
    {"type": "fall", "force": 3},
    ALERT | {"category": "call", "cause": "hunch"},
    ALERT | {"category": "omen", "state": "snoozed", "outcome": "ghost"},
    {"type": "status", "state": "dozing", "level_db": None, "lag_s": 0, "lost_samples": 0},
    EXAMPLE | {"type": "utterance", "origin": "hall", "fused": {"level": "", "probabilities": {}}},
    {"type": "utterance", "fear": "a new shape"},
]


def newer(fields, seq=1):
    return encode(NEWER_EVENT | fields | {"seq": seq})


def test_a_live_subscriber_goes_straight_on_without_asking_for_a_replay():
    with zmq.Context.instance().socket(zmq.XPUB) as node:  # it has no control socket to ask
        port = node.bind_to_random_port("tcp://127.0.0.1")
        with subscribe(f"tcp://127.0.0.1:{port}", since=0, notices=False) as events:
            assert node.poll(1000 * PATIENCE_S)
            for seq, fields in enumerate(NEWER, 1):
                node.send_multipart([b"new/", encode(NEWER_EVENT | {"type": "pulse"})])
                node.send_multipart([b"new/", newer(fields, seq)])
            node.send_multipart([b"utterance/", encode(utterance(7))])
            assert numbers(until(events, seq=7)) == [2, 3, 4, 5, 7]


def test_replay_history_state_and_the_log_reader_give_all_that_they_can_read(folder):
    store_as_newer_node(folder, *NEWER)
    with Journal(folder) as journal:
        journal.note("alert 0f", json.loads(newer(NEWER[1])))
        assert numbers(LogReader(folder, journal).events(0)[0]) == [2, 3, 4, 5]
    with Station(folder) as node, node.follow() as events:
        assert [item.seq for item in until(events, seq=7)] == [2, 3, 4, 5, 7]
        client = node.client()
        assert numbers(client.history("utterance")) == [5] and client.history("fall") == []
        assert [alert.summary for alert in client.state().alerts] == ["Someone fell."]
        client.acknowledge("0f")
        assert client.state().alerts == []


@pytest.mark.parametrize(("category", "is_call"), [("call", True), ("fault", False), ("", False)])
def test_an_unknown_reason_is_treated_by_its_category(category, is_call):
    alert = decode(newer(ALERT | {"category": category, "state": "acknowledged"}))
    assert (alert.is_call, alert.is_open) == (is_call, not is_call)


@pytest.mark.parametrize("format", Format)
def test_a_terminal_shows_them_by_their_own_words(format, capsys):
    printer = LinePrinter(format)
    for fields in NEWER[1:5]:
        printer.show(decode(newer(fields)))
    printer.flush()
    shown = capsys.readouterr().out
    assert all(words in shown for words in ("Someone fell.", "snoozed", "ghost", "dozing", "hall"))
