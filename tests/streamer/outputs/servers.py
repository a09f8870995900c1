"""Real servers on loopback for the outputs to talk to."""

import getpass
import json
import os
import queue
import re
import select
import shutil
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import NamedTuple

from streamer.settings.output_tables import NotifySettings
from tests.streamer.rig import PATIENCE_S, eventually

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
DRIP = "drip"


def reserve_port():
    """A socket that keeps its port from others. Connections are refused until a server joins it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


class Request(NamedTuple):
    body: dict
    path: str
    headers: dict


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(body, self.path, self.headers)
        status = self.server.answer(request)
        self.server.attempts.append(request)
        if status == DRIP:
            with suppress(OSError):
                self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                while not self.server.closing.wait(0.02):
                    self.wfile.write(b"z")
            return
        if status == 200:
            self.server.taken.append(request)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


class WebServer(ThreadingHTTPServer):
    """Takes JSON, as a webhook's receiver and an ntfy server do. Set `answer` to make it fail."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.attempts, self.taken, self.closing = [], [], threading.Event()
        self.answer_all(200)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer_all(self, status):
        self.answer = lambda _: status

    def bodies(self, **facts):
        return [r.body for r in self.taken if facts.items() <= r.body.items()]

    def wait_for(self, count=1, **facts):
        """The bodies with these facts, once there are that many."""
        eventually(lambda: len(self.bodies(**facts)) >= count)
        return self.bodies(**facts)

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Broker:
    """Mosquitto, and a client that sees all. Two more ports need a login: one has TLS."""

    def __init__(self, home, certificates):
        import paho.mqtt.client as paho

        self._holders = [reserve_port() for _ in range(3)]
        self.port, self.guarded_port, self.tls_port = (h.getsockname()[1] for h in self._holders)
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.guarded_url = f"mqtt://ward:hunter%2F2@127.0.0.1:{self.guarded_port}"
        subprocess.run(
            ["mosquitto_passwd", "-c", "-b", home / "users", "ward", "hunter/2"], check=True
        )
        self._access_list = home / "acl"
        self._access_list.write_text("pattern readwrite #\n")
        self._config = home / "mosquitto.conf"
        self._config.write_text(
            f"user {getpass.getuser()}\nper_listener_settings true\n"
            f"persistence true\npersistence_location {home}/\n"
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\n"
            f"listener {self.guarded_port} 127.0.0.1\npassword_file {home}/users\n"
            f"acl_file {self._access_list}\n"
            f"listener {self.tls_port} 127.0.0.1\npassword_file {home}/users\n"
            f"certfile {certificates}/ours.pem\nkeyfile {certificates}/ours.key\n"
        )
        self.start()
        self._messages = queue.SimpleQueue()
        self.latest = {}  # payloads by topic
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2, "test", clean_session=False)
        self.client.reconnect_delay_set(0.05, 0.05)
        self.client.on_message = self._take
        self.client.on_subscribe = lambda *_: self._messages.put(None)
        self.client.connect("127.0.0.1", self.port)
        self.client.subscribe("#", qos=1)
        self.client.loop_start()
        self._messages.get(timeout=PATIENCE_S)

    def _take(self, _client, _data, message):
        self.latest[message.topic] = message.payload
        self._messages.put(message)

    def start(self):
        self._process = subprocess.Popen([MOSQUITTO, "-c", self._config], stderr=subprocess.DEVNULL)
        eventually(self._accepts)

    def _accepts(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.tls_port)):
            return True

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def freeze(self, frozen):
        self._process.send_signal(signal.SIGSTOP if frozen else signal.SIGCONT)

    def restrict(self, access_list):
        self._access_list.write_text(access_list)
        self.stop()
        self.start()

    def until(self, topic, part=""):
        seen = [self._messages.get(timeout=PATIENCE_S)]
        while seen[-1].topic != topic or part.encode() not in seen[-1].payload:
            seen.append(self._messages.get(timeout=PATIENCE_S))
        return seen

    def room(self, source="a", node="ward", **facts):
        """The room's retained state, once it has these facts."""

        def state():
            now = json.loads(self.latest.get(f"quaver/room/{node}/{source}") or "{}")
            return facts.items() <= now.items() and now

        return eventually(state)

    def close(self):
        self.client.disconnect()
        self._process.kill()
        self._process.wait()
        for holder in self._holders:
            holder.close()


class _Curt(BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.behind) as broker, suppress(OSError):
            while True:
                ready = select.select([self.request, broker], [], [])[0][0]
                if not (data := ready.recv(65536)):
                    return
                if ready is self.request:
                    broker.sendall(data)
                elif refusal := re.search(rb"(?s)\x40[\x03\x04]..\x87", data):
                    self.request.sendall(data[: refusal.start()] + b"\xe0\x02\x87\x00")
                    while self.request.recv(65536):  # closing now would reset the connection
                        pass
                    return
                else:
                    self.request.sendall(data)


@contextmanager
def hanging_up(port):
    """Gives a port before a broker's, where a refusal comes as a DISCONNECT, as MQTT 5 allows."""
    with ThreadingTCPServer(("127.0.0.1", 0), _Curt) as relay:
        relay.behind, relay.daemon_threads = ("127.0.0.1", port), True
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        yield relay.server_address[1]
        relay.shutdown()


def ntfy(server, topic="nurse", **table):
    """A tier that is reached through the web server, by ntfy's protocol."""
    return NotifySettings(url=f"ntfy://{server.host}/{topic}?mode=private", **table)
