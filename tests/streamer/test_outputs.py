import json
import socket
import ssl
import threading
import time
from http.client import HTTPConnection, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from streamer.events import utc
from streamer.outputs import follower
from streamer.outputs.webhook import Webhook
from streamer.settings.output import MetricsSettings, WebhookSettings
from tests.streamer.rig import Station, eventually, expect, free_port


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.awake.wait()
        status = self.server.statuses.pop(0) if self.server.statuses else 204
        if status == 204:
            self.server.calls.append((event, self.path, self.headers))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(follower, "FIRST_RETRY_S", 0.01)
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.calls, server.statuses, server.awake = [], [], threading.Event()
        server.awake.set()
        url = f"http://me:hunter2@127.0.0.1:{server.server_port}/hook?key=hunter2"
        server.hook = WebhookSettings(url=url)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.awake.set()
        server.shutdown()


def delivered(server, count):
    eventually(lambda: len(server.calls) >= count)
    return [(event["source"], event["state"]) for event, *_ in server.calls]


def test_the_webhook_gets_alerts_in_order_through_failures(server, folder, caplog):
    server.statuses += [500, 302, 401, 429]
    with Station(folder, webhook=server.hook) as node:
        node.say(3)
        node.say(alarming=True)
        node.monitor.acknowledge("a", "nurse")
        assert delivered(server, 2) == [("a", "raised"), ("a", "acknowledged")]
    (_, path, headers), (*_, later) = server.calls
    assert (path, headers["Authorization"]) == ("/hook?key=hunter2", "Basic bWU6aHVudGVyMg==")
    assert headers["Idempotency-Key"] != later["Idempotency-Key"]
    assert "status 500" in caplog.text and "hunter2" not in caplog.text


def test_an_alert_that_the_receiver_rejects_does_not_block_the_next(server, folder):
    server.statuses += [400] * 3
    with Station(folder, ("a", "b"), webhook=server.hook) as node:
        node.say(alarming=True)
        node.say(source="b", alarming=True)
        assert delivered(server, 1) == [("b", "raised")]


def test_an_undelivered_alert_goes_out_after_a_restart(server, folder):
    with Station(folder, webhook=WebhookSettings(url=f"http://127.0.0.1:{free_port()}")) as node:
        node.say(alarming=True)
        node.monitor.acknowledge("a", "nurse")
    with Station(folder, webhook=server.hook):
        assert delivered(server, 2) == [("a", "raised"), ("a", "acknowledged")]


def test_old_reminders_are_not_sent_but_an_old_alert_is(server, station):
    station.say(alarming=True)
    old = replace(station.monitor.state.alerts[0], time=utc(time.time() - 3600))
    hook = Webhook(server.hook, station.journal)
    assert hook.wants(old) and not hook.wants(replace(old, repeat=1))


def test_the_webhook_checks_the_certificate(server, folder, certificates, caplog):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates / "ours.pem", certificates / "ours.key")
    accept = server.get_request

    def accept_tls():
        connection, address = accept()
        return context.wrap_socket(connection, server_side=True), address

    server.get_request = accept_tls
    url = f"https://127.0.0.1:{server.server_port}"
    with Station(folder, webhook=WebhookSettings(url=url)) as node:
        node.say(alarming=True)
        eventually(lambda: "verify failed" in caplog.text)
    assert server.calls == []
    with Station(folder, webhook=WebhookSettings(url=url, ca_file=certificates / "ours.pem")):
        assert delivered(server, 1)[0] == ("a", "raised")


def scrape(connection):
    from prometheus_client.parser import text_string_to_metric_families

    connection.request("GET", "/metrics")
    families = text_string_to_metric_families(connection.getresponse().read().decode())
    return {
        (
            sample.name,
            *(value for key, value in sample.labels.items() if key != "node"),
        ): sample.value
        for family in families
        for sample in family.samples
    }


def test_a_hung_webhook_delays_nothing_and_shows_in_the_metrics(server, folder):
    pytest.importorskip("prometheus_client")
    server.awake.clear()
    room, metrics = 'a "b"', MetricsSettings(port=free_port())
    with (
        Station(folder, [room], webhook=server.hook, metrics=metrics) as node,
        node.follow() as events,
    ):
        node.say(source=room, alarming=True)
        expect(events, seq=node.say(9, room))
        connection = HTTPConnection("127.0.0.1", metrics.port)
        eventually(lambda: scrape(connection)["quaver_utterances_total", room] == 10)
        values = scrape(connection)
    assert values["quaver_output_behind_events", "webhook"] >= 10 and server.calls == []
    assert values["quaver_alerts_waiting", "fear", room] == 1
    assert values["quaver_alerts_total", "fear", room] == 1
    assert values["quaver_source_state", room, "listening"] == 1


def test_metrics_with_certificates_admit_only_their_holder(folder, certificates):
    pytest.importorskip("prometheus_client")
    pem, key, port = certificates / "ours.pem", certificates / "ours.key", free_port()
    metrics = MetricsSettings(port=port, certificate=pem, private_key=key, client_ca_file=pem)
    context = ssl.create_default_context(cafile=pem)
    with Station(folder, metrics=metrics):
        with pytest.raises(OSError):
            scrape(HTTPSConnection("127.0.0.1", port, context=context))
        context.load_cert_chain(pem, key)
        with socket.create_connection(("127.0.0.1", port)):  # a client that stalls blocks nobody
            scraper = HTTPSConnection("127.0.0.1", port, context=context, timeout=10)
            assert scrape(scraper)["quaver_last_seq",] == 1
