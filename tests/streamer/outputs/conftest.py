import pytest

from streamer.outputs import output
from streamer.outputs.mqtt import event_publisher
from tests.streamer.outputs.servers import MOSQUITTO, Broker, WebServer, reserve_port


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr(output, "ROUND_S", 0.02)
    monkeypatch.setattr(output, "FIRST_RETRY_S", 0.01)
    monkeypatch.setattr(output, "LONGEST_RETRY_S", 0.05)
    monkeypatch.setattr(event_publisher, "BEAT_S", 0.2)


@pytest.fixture
def impatient(monkeypatch):
    """A failure is a fault almost at once."""
    monkeypatch.setattr(output, "FAILING_S", 0.1)


@pytest.fixture
def server():
    with WebServer() as server:
        yield server


@pytest.fixture
def phone():
    with WebServer() as server:
        yield server


@pytest.fixture
def closed_port():
    with reserve_port() as holder:
        yield holder.getsockname()[1]


@pytest.fixture
def broker(tmp_path, certificates):
    pytest.importorskip("paho.mqtt.client")
    if not MOSQUITTO:
        pytest.skip("needs mosquitto")
    broker = Broker(tmp_path, certificates)
    yield broker
    broker.close()
