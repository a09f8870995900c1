"""HLS, certificates and faulty streams, from real servers on loopback."""

import functools
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from dsp.units import RATE
from streamer.errors import StreamerError
from streamer.settings.source import SourceSettings
from streamer.sources.media import open_url
from streamer.sources.sound import Bookmark
from tests.recordings import demo_line, write_audio
from tests.streamer.certificates import server_context
from tests.streamer.hls import HlsServer
from tests.streamer.listening import alerts, follow, node_of, spoken, states
from tests.streamer.rig import eventually, until
from tests.streamer.streams import StreamServer


def connect(url, bookmark=None):
    return open_url(SourceSettings(name="a", url=url), bookmark or Bookmark())


@pytest.fixture
def tls(certificates, monkeypatch):
    """Gives a server's context. Only `ours` is trusted."""
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates / "ours.pem"))
    return functools.partial(server_context, certificates)


@pytest.mark.parametrize(("scheme", "path"), [("https", "file.wav"), ("rtsps", "live")])
def test_an_unknown_certificate_is_refused_and_the_refusal_says_why(tls, scheme, path):
    with StreamServer(demo_line(4), tls("other")) as server:
        with pytest.raises(StreamerError, match=r"not trusted \(self.signed") as refusal:
            connect(server.url(scheme, path=path))
        assert "hunter" not in str(refusal.value)
    with StreamServer(demo_line(4), tls("ours")) as server:
        with connect(server.url(scheme, path=path)) as sound:
            assert sound.rate == RATE
        with pytest.raises(StreamerError, match="Hostname mismatch"):
            connect(server.url(scheme, path=path).replace("127.0.0.1", "localhost"))


def test_the_certificate_of_each_segments_host_is_checked(tls):
    with (
        HlsServer(demo_line(4), 2, tls("ours")) as server,
        HlsServer(demo_line(4), 2, tls("other")) as stranger,
    ):
        with connect(server.url) as sound:
            assert sound.rate == RATE
        server.segments_at = stranger.root
        port = stranger.server_address[1]
        with pytest.raises(StreamerError, match=f"{port}: its certificate is not trusted"):
            connect(server.url)


@pytest.mark.parametrize(
    ("playlist", "cause"),
    [
        ("<html>", "no HLS playlist"),
        ("#EXTM3U\n#EXT-X-TARGETDURATION:soon", "no HLS playlist"),
        ("#EXTM3U\n#EXT-X-TARGETDURATION:3600", "at most 30 s"),
        ('#EXTM3U\n#EXT-X-KEY:METHOD=SAMPLE-AES,URI="k"\n#EXTINF:1,\n0.ts', "only AES-128"),
        ('#EXTM3U\n#EXT-X-KEY:METHOD=AES-128,URI="1.ts"\n#EXTINF:1,\n0.ts', "key"),
    ],
)
def test_a_playlist_that_cannot_be_followed_is_refused_with_its_cause(playlist, cause):
    with HlsServer(demo_line(4), 1) as server, pytest.raises(StreamerError, match=cause):
        server.playlist = playlist.encode
        connect(server.url)


def test_each_segment_is_heard_once_across_reconnections():
    """Segment n is a tone of 300 + 100 n Hz."""
    length, heard, bookmark = 14 * 1152, [], Bookmark()
    time_s = np.arange(length) / RATE
    tones = [0.3 * np.sin(2 * np.pi * (300 + 100 * n) * time_s) for n in range(60)]
    with HlsServer(np.concatenate(tones, dtype=np.float32), length / RATE) as server:
        for _ in range(2):
            server.up, blocks = True, []
            with connect(server.url, bookmark) as sound, pytest.raises(StreamerError, match="503"):
                for block in sound:
                    blocks.append(block[:, 0])
                    server.up = sum(map(len, blocks)) < 1.5 * length
            for segment in np.array_split(
                samples := np.concatenate(blocks), round(len(samples) / length)
            ):
                heard.append(round(abs(np.fft.rfft(segment, RATE)).argmax() / 100) - 3)
    assert len(heard) >= 4 and heard == list(range(heard[0], heard[0] + len(heard)))


def test_the_wait_for_a_long_segment_is_no_fault(folder):
    with HlsServer(np.pad(demo_line(4), (0, 8000)), 3.5) as server:
        source = SourceSettings(name="a", url=server.url)
        with node_of(folder, source) as node, follow(node) as events:
            seen = until(events, type="utterance")
            while spoken(seen)[-1].end_s < 4:
                seen += until(events, type="utterance")
            assert node.rooms["a"].lost_samples == 0
    assert states(seen) == ["listening"] and "sound_lost" not in alerts(seen)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize(
    "options",
    ["-hls_segment_type fmp4", "-hls_enc 1 -hls_enc_key 0123456789abcdef", "-start_number 7"],
)
def test_the_kinds_of_hls_that_ffmpeg_writes_are_read_whole(tmp_path, options):
    write_audio(tmp_path / "clip.wav", speech := demo_line(4))
    command = f"ffmpeg -v error -i clip.wav -hls_time 1 {options} -master_pl_name all.m3u8 a.m3u8"
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with connect(f"http://127.0.0.1:{server.server_address[1]}/all.m3u8") as sound:
            samples = np.concatenate(list(sound))
        server.shutdown()
    assert len(samples) == pytest.approx(len(speech), abs=3000)
    assert (samples**2).sum() == pytest.approx((speech**2).sum(), rel=0.1)


def test_slow_and_gappy_streams_give_true_figures_and_a_fault(folder, monkeypatch):
    monkeypatch.setattr("streamer.analysis.input_health.LATE_S", 1.5)
    with StreamServer(demo_line(4)) as slow, StreamServer(demo_line(4)) as gappy:
        slow.speed, gappy.one_block_in = 0.25, 4
        sources = [
            SourceSettings(name=name, url=server.url("rtsp"), sound_lost_s=0.5)
            for name, server in {"slow": slow, "gappy": gappy}.items()
        ]
        with node_of(folder, *sources) as node:
            eventually(
                lambda: [a.reason for a in node.monitor.state.alerts].count("sound_lost") == 2
            )
            late, holed = node.rooms["slow"], node.rooms["gappy"]
            # Both figures are those of the last chunk, and the latest gap counts as lag at first.
            eventually(lambda: late.lag_s > max(2, 0.75 * slow.elapsed_s - 1))
            eventually(lambda: holed.lost_samples / RATE > max(2, 0.75 * gappy.elapsed_s - 1.5))
            assert late.lag_s < 0.75 * slow.elapsed_s + 0.5 and late.lost_samples == 0
            assert holed.lost_samples / RATE < 0.75 * gappy.elapsed_s
