import socket
import ssl
from http.client import HTTPConnection, HTTPSConnection

import pytest

from streamer.settings.output_tables import MetricsSettings, WebhookSettings
from tests.streamer.outputs.servers import DRIP
from tests.streamer.rig import Station, eventually, expect

pytest.importorskip("prometheus_client")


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


def test_a_hung_webhook_delays_nothing_and_shows_in_the_metrics(server, folder, closed_port):
    server.answer_all(DRIP)
    room, metrics = 'a "b"', MetricsSettings(port=closed_port)
    webhook = WebhookSettings(url=f"http://{server.host}")
    with (
        Station(folder, [room], webhook=webhook, metrics=metrics) as node,
        node.follow() as events,
    ):
        node.say(source=room, alarming=True)
        expect(events, seq=node.say(9, room))
        connection = HTTPConnection("127.0.0.1", metrics.port)
        eventually(lambda: scrape(connection)["quaver_utterances_total", room] == 10)
        values = scrape(connection)
    assert values["quaver_output_behind_events", "webhook"] == 1 and server.taken == []
    assert values["quaver_alerts_waiting", "fear", room] == 1
    assert values["quaver_alerts_total", "fear", room] == 1
    assert values["quaver_source_state", room, "listening"] == 1


def test_metrics_with_certificates_admit_only_their_holder(folder, certificates, closed_port):
    pem, key, port = certificates / "ours.pem", certificates / "ours.key", closed_port
    metrics = MetricsSettings(port=port, certificate=pem, private_key=key, client_ca_file=pem)
    context = ssl.create_default_context(cafile=pem)
    with Station(folder, metrics=metrics):
        with pytest.raises(OSError):
            scrape(HTTPSConnection("127.0.0.1", port, context=context))
        context.load_cert_chain(pem, key)
        with socket.create_connection(("127.0.0.1", port)):  # a client that stalls blocks nobody
            scraper = HTTPSConnection("127.0.0.1", port, context=context, timeout=10)
            assert scrape(scraper)["quaver_last_seq",] == 1


def test_every_reason_is_counted_from_zero(folder, closed_port):
    with Station(folder, metrics=MetricsSettings(port=closed_port)):
        values = scrape(HTTPConnection("127.0.0.1", closed_port))
    of_a_room = "fear scream calling input_lost silent sound_lost analysis_failed long_pause"
    of_the_node = "output_failing disk_full log_damaged node_clash"
    for source, reasons in (("a", of_a_room), ("", of_the_node)):
        for reason in reasons.split():
            assert values["quaver_alerts_total", reason, source] == 0
