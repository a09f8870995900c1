"""Fetching the encoder from a stand-in for the hub, over a link that breaks."""

import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy

from dsp.errors import QuaverError
from models.networks import download
from models.networks.whisper_weights import Release, load_weights

USED = np.arange(5000, dtype=np.float32)
FILE = safetensors.numpy.save(
    {"model.encoder.conv1.bias": USED, "model.decoder.all": np.ones(50_000, np.float32)}
)
SHA256 = hashlib.sha256(b"conv1.bias (5000,)" + USED.tobytes()).hexdigest()
RELEASE = Release("made/up", "0" * 40, SHA256, width=1, blocks=0, pooled_from=0)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    state = SimpleNamespace(sent=0, requests=0, breaks=lambda: False)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
            state.requests += 1
            self.send_response(206)
            self.send_header("Content-Length", str(last + 1 - first))
            self.end_headers()
            state.sent += self.wfile.write(FILE[first : first + 1 if state.breaks() else last + 1])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/model.safetensors"
        monkeypatch.setattr(huggingface_hub, "hf_hub_url", lambda *_, **__: url)
        monkeypatch.setattr(huggingface_hub.constants, "HF_ASSETS_CACHE", tmp_path)
        monkeypatch.setattr(download, "PIECE", 2000)
        monkeypatch.setattr(download, "RETRY_AFTER_S", (0,))
        yield state
        server.shutdown()


def fetched():
    return load_weights(RELEASE, None)["conv1.bias"]


def test_only_the_tensors_in_use_are_fetched_once_though_the_link_keeps_breaking(hub):
    hub.breaks = lambda: hub.requests % 2
    assert (fetched() == USED).all() and (fetched() == USED).all()
    assert USED.nbytes < hub.sent < 1.1 * USED.nbytes


def test_a_download_that_failed_goes_on_where_it_stopped(hub):
    hub.breaks = lambda: hub.requests > 8
    with pytest.raises(QuaverError, match="kept for the next try"):
        fetched()
    hub.breaks = lambda: False
    assert (fetched() == USED).all()
    assert hub.sent < 1.1 * USED.nbytes


def test_a_damaged_cache_is_fetched_again(hub, tmp_path):
    fetched()
    (cached,) = tmp_path.rglob("*.safetensors")
    cached.write_bytes(cached.read_bytes()[:-4] + b"oops")
    assert (fetched() == USED).all()
