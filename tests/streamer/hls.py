"""A live HLS stream on loopback: a window of three segments that moves on in real time."""

import io
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av

from dsp.units import RATE

WINDOW = 3


def _segment(samples, start):
    """MPEG-TS, stamped from the sample `start`. MP2 has frames of 1,152 samples."""
    with av.open(content := io.BytesIO(), "w", "mpegts") as container:
        stream = container.add_stream("mp2", rate=RATE, layout="mono", bit_rate=96000)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.rate, frame.pts = RATE, RATE + start
        container.mux(stream.encode(frame) + stream.encode(None))
    return content.getvalue()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.server.up:
            return self.send_error(503)
        name, _, kind = self.path[1:].partition(".")
        body = self.server.playlist() if kind == "m3u8" else self.server.segment(int(name))
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class HlsServer(ThreadingHTTPServer):
    """Repeats the samples. The playlist sends for its segments to `segments_at`, if that is set."""

    def __init__(self, samples, segment_s, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}/"
        self.url, self.segments_at, self.up = f"{self.root}live.m3u8", "", True
        self._samples, self._length = samples, round(segment_s * RATE / 1152) * 1152
        self.segment_s = self._length / RATE
        self.began = time.monotonic() - WINDOW * self.segment_s
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def playlist(self):
        first = int((time.monotonic() - self.began) / self.segment_s) - WINDOW
        lines = ["#EXTM3U", f"#EXT-X-TARGETDURATION:{round(self.segment_s)}"]
        lines.append(f"#EXT-X-MEDIA-SEQUENCE:{first}")
        for number in range(first, first + WINDOW):
            lines += [f"#EXTINF:{self.segment_s:.3f},", f"{self.segments_at}{number}.ts"]
        return "\n".join([*lines, ""]).encode()

    def segment(self, number):
        start = number * self._length
        return _segment(self._samples.take(range(start, start + self._length), mode="wrap"), start)

    def handle_error(self, *_):
        pass  # a client that refuses the certificate

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
