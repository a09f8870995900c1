"""A network microphone that speaks HTTP and RTSP on one port, and wants a password."""

import base64
import socketserver
import struct
import threading
import time
from contextlib import suppress

import numpy as np

from dsp.units import RATE

LOGIN = "me:hunter2"
BLOCK = 640
SDP = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=room\r\nt=0 0\r\nm=audio 0 RTP/AVP 96\r\n"
    f"a=rtpmap:96 L16/{RATE}/1\r\na=control:sound\r\n"
)


def wav_header(size=0xFFFFFFFF, rate=RATE):
    """By default that of a stream, which does not know its length."""
    layout = struct.pack("<IHHIIHH", 16, 1, 1, rate, 2 * rate, 2, 16)
    return b"RIFF\xff\xff\xff\xffWAVEfmt " + layout + b"data" + struct.pack("<I", size)


def pcm(samples, order="<"):
    return (np.asarray(samples) * 32767).astype(f"{order}i2").tobytes()


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            while self.server.mode == "up" and (request := self.rfile.readline().decode().split()):
                lines = iter(lambda: self.rfile.readline().decode().strip(), "")
                headers = dict(line.split(": ", 1) for line in lines)
                if self._answer(*request, headers):
                    break

    def _answer(self, method, path, version, headers):
        def reply(status="200 OK", *more, body=b""):
            lines = [f"{version} {status}", f"CSeq: {headers.get('CSeq')}", *more, "", ""]
            self.wfile.write("\r\n".join(lines).encode() + body)

        if headers.get("Authorization") != f"Basic {base64.b64encode(LOGIN.encode()).decode()}":
            reply("401 Unauthorized", 'WWW-Authenticate: Basic realm="room"', "Content-Length: 0")
            return method == "GET"
        if path.endswith("/file.wav"):
            body = wav_header(2 * len(self.server.samples)) + pcm(self.server.samples)
            reply("200 OK", f"Content-Length: {len(body)}", body=body)
        elif method == "GET":
            reply(body=wav_header())
            self._stream(lambda _number, _start, block: pcm(block))
        elif method == "DESCRIBE":
            reply("200 OK", f"Content-Length: {len(SDP)}", body=SDP.encode())
        else:
            reply("200 OK", "Session: 1", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1")
            if method == "PLAY":
                self._stream(_rtp)
        return method in ("GET", "PLAY")

    def _stream(self, pack):
        for number, (start, block) in enumerate(self.server.blocks()):
            self.wfile.write(pack(number, start, block))


def _rtp(number, start, block):
    packet = struct.pack(">BBHII", 0x80, 96, number % 65536, start, 1) + pcm(block, ">")
    return struct.pack(">cBH", b"$", 0, len(packet)) + packet


class StreamServer(socketserver.ThreadingTCPServer):
    """Repeats the samples in real time while `mode` is "up", and not while "down" or "hung"."""

    daemon_threads = True
    speed = one_block_in = 1  # for a stream that is slow, or lacks some of its sound
    elapsed_s = 0

    def __init__(self, samples, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.samples, self.mode = samples, "up"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def blocks(self):
        """One connection's sound, each block when it is due and with its place in samples."""
        began, start = time.monotonic(), 0
        while self.mode == "up":
            if start // BLOCK % self.one_block_in == 0:
                yield start, self.samples.take(range(start, start + BLOCK), mode="wrap")
            start += BLOCK
            self.elapsed_s = start / RATE / self.speed
            time.sleep(max(0, began + self.elapsed_s - time.monotonic()))
        while self.mode == "hung":
            time.sleep(0.02)

    def url(self, scheme, login=LOGIN, path="live"):
        return f"{scheme}://{login}@127.0.0.1:{self.server_address[1]}/{path}"

    def __exit__(self, *_):
        self.mode = "down"
        self.shutdown()
        self.server_close()
