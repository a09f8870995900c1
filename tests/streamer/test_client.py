import pytest
from msgspec.structs import replace

from streamer import client as client_module
from streamer.errors import StreamerError


@pytest.mark.parametrize(("run_id", "cause"), [(None, "Upgrade it"), ("new", "malformed")])
def test_a_request_that_an_older_node_cannot_read_says_to_upgrade(
    station, monkeypatch, run_id, cause
):
    client = station.client()
    client.state()
    client._status = replace(client._status, run_id=run_id)
    monkeypatch.setattr(client_module, "_CONNECT_S", 60)
    monkeypatch.setattr(client_module, "_encode", lambda _: b'{"command": "of a later version"}')
    with pytest.raises(StreamerError, match=cause):
        client.state()
