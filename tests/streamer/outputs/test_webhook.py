import shutil
import ssl
import subprocess
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.datadir import log_path
from streamer.errors import StreamerError
from streamer.events import Alert, utc
from streamer.log.journal import Journal
from streamer.outputs import deadline, outbox, output
from streamer.outputs.outbox import Outbox
from streamer.outputs.receiver import Receiver
from streamer.settings.output_tables import WebhookSettings
from tests.streamer.outputs.servers import DRIP
from tests.streamer.rig import Station, eventually, expect


@pytest.fixture
def hook(server):
    return WebhookSettings(url=f"http://me:hunter2@{server.host}/hook?key=hunter2")


def story(server, count, source="a"):
    return [event.get("cause", event["state"]) for event in server.wait_for(count, source=source)]


def serve_tls(server, certificate, key):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    accept = server.get_request

    def accept_tls():
        connection, address = accept()
        return context.wrap_socket(connection, server_side=True), address

    server.get_request = accept_tls


def test_the_webhook_gets_alerts_in_order_through_failures(server, hook, folder, caplog):
    statuses = [500, 302, 401, 429]
    server.answer = lambda _: statuses.pop(0) if statuses else 200
    with Station(folder, webhook=hook) as node:
        node.say(3)
        node.say(alarming=True)
        node.monitor.acknowledge("a", "nurse")
        assert story(server, 2) == ["new", "acknowledged"]
    (_, path, headers), (*_, later) = server.taken
    assert (path, headers["Authorization"]) == ("/hook?key=hunter2", "Basic bWU6aHVudGVyMg==")
    assert (
        {r.headers["Idempotency-Key"] for r in server.attempts[:5]}
        == {headers["Idempotency-Key"]}
        != {later["Idempotency-Key"]}
    )
    assert "status 500" in caplog.text and "hunter2" not in caplog.text


def test_a_rejected_alert_blocks_no_other_and_arrives_in_the_end(server, hook, folder):
    server.answer = lambda request: 400 if request.body.get("reason") == "fear" else 200
    with Station(folder, ("a", "b"), webhook=hook) as node:
        node.say(2, alarming=True)
        node.monitor.acknowledge("a", "nurse")
        node.monitor.call("b", "scream", 1.0)
        assert story(server, 1, "b") == ["new"]
        eventually(lambda: len(server.attempts) > 10)
    with Station(folder, ("a", "b"), webhook=hook):
        server.answer_all(200)
        assert story(server, 3) == ["new", "more", "acknowledged"]


@pytest.mark.parametrize("mishap", ["none", "deleted log", "full disk"])
def test_undelivered_alerts_go_out_after_a_restart(server, hook, folder, request, mishap):
    if mishap == "full disk":
        folder = request.getfixturevalue("small_disk") / "data"
    server.answer_all(503)
    with Station(folder, webhook=hook) as node:
        if mishap == "full disk":
            subprocess.run(["cp", "/dev/zero", folder / "filler"], capture_output=True)
            eventually(lambda: node.say(20) and node.journal.fault)
        node.say(2, alarming=True)
        if mishap == "deleted log":
            log_path(folder).unlink()
            eventually(lambda: any(a.reason == "log_damaged" for a in node.monitor.state.alerts))
        node.monitor.acknowledge("a", "nurse")
    server.answer_all(200)
    with Station(folder, webhook=hook):
        assert story(server, 3) == ["new", "more", "acknowledged"]


def test_what_the_released_version_had_not_delivered_goes_out(server, hook, folder):
    with Station(folder) as node:
        place = node.say(alarming=True)
        node.say(alarming=True)
        node.monitor.acknowledge("a", "nurse")
        node.journal.note("place webhook", place)
    with Station(folder, webhook=hook) as node:
        assert story(server, 2) == ["more", "acknowledged"]
        assert node.journal.recall("place webhook", int) is None


def test_more_than_the_outbox_holds_arrives_once_and_in_order(server, hook, folder, monkeypatch):
    monkeypatch.setattr(outbox, "FULL_EVENTS", 3)
    server.answer_all(503)
    with Station(folder, webhook=hook) as node:
        node.say(6, alarming=True)
        assert len(Outbox("webhook", node.journal).waiting()) == 3
    with Station(folder, webhook=hook) as node:
        server.answer_all(200)
        node.say(6, alarming=True)
        node.monitor.acknowledge("a", "nurse")
        server.wait_for(state="acknowledged")
    assert [step for step in story(server, 1) if step != "reminder"] == (
        ["new"] + 11 * ["more"] + ["acknowledged"]
    )


def test_an_erased_room_leaves_nothing_to_deliver(server, hook, folder):
    server.answer_all(503)
    with Station(folder, ("a", "b"), webhook=hook) as node:
        node.say(alarming=True)
        node.say(source="b", alarming=True)
        for erase in node.monitor.on_erase:
            erase("a")
        assert [alert.source for alert in Outbox("webhook", node.journal).waiting()] == ["b"]


@given(st.lists(st.tuples(st.sampled_from("xy"), st.sampled_from(["new", "more", "reminder"]))))
def test_only_reminders_are_dropped_and_the_last_word_stays(tmp_path_factory, steps):
    now = utc(0)
    fixed = {"node": "n", "source": "a", "reason": "fear", "state": "raised", "repeat": 0}
    events = [
        Alert(seq=seq, id=id, cause=cause, time=now, raised_at=now, **fixed)
        for seq, (id, cause) in enumerate(steps)
    ]
    last = {event.id: event for event in events}.values()
    with Journal(tmp_path_factory.mktemp("outbox")) as journal:
        for event in events:
            Outbox("webhook", journal).add(event)
        kept = Outbox("webhook", journal).waiting()
    assert kept == [event for event in events if event.cause != "reminder" or event in last]


@pytest.mark.parametrize(("answer", "cause"), [(401, "status 401"), (DRIP, "did not answer")])
def test_a_failing_webhook_is_a_fault_until_it_works(
    server, hook, folder, impatient, monkeypatch, answer, cause
):
    monkeypatch.setattr(deadline, "DEADLINE_S", 0.5)
    server.answer_all(answer)
    with Station(folder, webhook=hook) as node, node.follow() as events:
        node.say(alarming=True)
        fault = expect(events, reason="output_failing")
        assert cause in fault.detail and "hunter2" not in fault.detail
    with Station(folder, webhook=hook) as node, node.follow(since=fault.seq) as events:
        tried = len(server.attempts)
        eventually(lambda: len(server.attempts) > tried + 1)
        assert fault.id in [alert.id for alert in node.monitor.state.alerts]
        server.answer_all(200)
        expect(events, id=fault.id, state="cleared")
        assert story(server, 1)[0] == "new"
    eventually(lambda: all(thread.name != "request" for thread in threading.enumerate()))


def test_a_receiver_that_keeps_alerts_waiting_is_a_fault(server, hook, folder, monkeypatch):
    monkeypatch.setattr(output, "SLOW_S", 0.2)
    go_on = threading.Event()
    server.answer = lambda _: go_on.wait() and 200
    with Station(folder, webhook=hook) as node, node.follow() as events:
        node.say(alarming=True)
        fault = expect(events, reason="output_failing")
        go_on.set()
        assert "slow" in fault.detail and expect(events, id=fault.id, state="cleared")


def test_a_dead_receiver_is_known_before_any_call(folder, closed_port, impatient):
    hook = WebhookSettings(url=f"http://127.0.0.1:{closed_port}")
    with Station(folder, webhook=hook) as node, node.follow() as events:
        fault = expect(events, reason="output_failing")
    with Station(folder) as node, node.follow() as events:
        expect(events, id=fault.id, state="cleared")  # the webhook is gone from the settings


def test_a_copied_data_folder_gives_other_alerts_other_keys(server, hook, folder, tmp_path):
    with Station(folder):
        pass
    for home in (shutil.copytree(folder, tmp_path / "copy"), folder):
        taken = len(server.taken)
        with Station(home, webhook=hook) as node:
            node.say(alarming=True)
            server.wait_for(taken + 1)
    first, second = server.taken
    assert first.body["seq"] == second.body["seq"]
    assert first.headers["Idempotency-Key"] != second.headers["Idempotency-Key"]


def test_the_webhook_checks_the_certificate(server, folder, certificates, caplog):
    serve_tls(server, certificates / "ours.pem", certificates / "ours.key")
    url = f"https://{server.host}"
    with Station(folder, webhook=WebhookSettings(url=url)) as node:
        node.say(alarming=True)
        eventually(lambda: "verify failed" in caplog.text)
    assert server.taken == []
    with Station(folder, webhook=WebhookSettings(url=url, ca_file=certificates / "ours.pem")):
        assert story(server, 1)[0] == "new"


def test_an_authority_without_key_usage_is_accepted(server, certificates, tmp_path, monkeypatch):
    """As mosquitto-tls(7) makes it, under the default that Python has had since 3.13."""
    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    (tmp_path / "names").write_text("subjectAltName=IP:127.0.0.1")
    for command in (
        f"req -new -x509 -extensions v3_ca {key} -subj /CN=ca -keyout ca.key -out ca.crt",
        f"req -new {key} -subj /CN=server -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -extfile names -out server.crt",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    serve_tls(server, tmp_path / "server.crt", tmp_path / "server.key")
    lenient = ssl.create_default_context

    def strict(**options):
        context = lenient(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    Receiver(WebhookSettings(url=f"https://{server.host}", ca_file=tmp_path / "ca.crt")).reach()
    misnamed = f"https://localhost:{server.server_port}"
    with pytest.raises(StreamerError, match="mismatch"):
        Receiver(WebhookSettings(url=misnamed, ca_file=tmp_path / "ca.crt")).reach()


def test_a_new_call_overtakes_the_events_that_are_being_offered_again(server, hook, folder):
    rooms = [f"room-{number}" for number in range(10)]
    with Station(folder, rooms, webhook=hook) as node:

        def answer(request):
            if len(server.attempts) == len(rooms):  # the second round has begun
                node.monitor.call("room-0", "scream", 1.0)
                node.settle()
            return 200 if request.body["reason"] == "scream" else 400

        server.answer = answer
        for room in rooms:
            node.monitor.call(room, "fear", 1.0)
        server.wait_for(reason="scream")
    assert server.attempts[len(rooms) + 1].body["reason"] == "scream"
