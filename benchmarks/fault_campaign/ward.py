"""One node with its rooms, and everyone who should hear from it."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random
from typing import Any

import msgspec

from benchmarks.fault_campaign.link import Link
from benchmarks.fault_campaign.rooms import CRY_EVERY_S, Card, Playlist, Room, Stream, Unhurried
from streamer import subscribe
from streamer.client import Client
from streamer.errors import StreamerError
from streamer.subscriber import Subscription
from tests.fixed import FIXED_MODEL
from tests.recordings import ROOT
from tests.streamer.outputs.servers import Broker, WebServer, reserve_port
from tests.streamer.rig import eventually

# Of the rooms in turn. room1 and room11 are both microphones.
INPUTS = ("card", "rtsp", "http", "rtsp", "hls", "http", "card", "rtsp", "http", "rtsp", "card")
Record = dict[str, Any]


class _Webhook(Unhurried, WebServer):
    pass


class Ward(ExitStack):
    def __init__(self, name: str, home: Path, certificates: Path, random: Random) -> None:
        super().__init__()
        self.name, self.home, self.data_dir = name, home, home / "data"
        self._certificates = certificates
        (cards := home / "cards").mkdir(parents=True)
        self.rooms, self.inputs = {}, {}
        for number, kind in enumerate(INPUTS, 1):
            room = Room(f"room{number}", time.time() - random.uniform(0, CRY_EVERY_S))
            if kind == "card":
                server = Card(room, cards)
            else:
                server = Playlist(room, certificates) if kind == "hls" else Stream(room, kind)
            self.rooms[room.name], self.inputs[room.name] = room, self.enter_context(server)
        port = self.enter_context(reserve_port()).getsockname()[1]
        self.endpoint = f"tcp://127.0.0.1:{port}"
        self.link, self.webhook = self.enter_context(Link(port)), self.enter_context(_Webhook())
        self.broker = Broker(home, certificates)
        self.callback(self.broker.close)

        # What each has received, with the Unix time of its arrival.
        self.received: dict[str, list[tuple[float, Record]]] = {
            name: [] for name in ("witness", "subscriber", "webhook", "mqtt")
        }
        self.webhook_status: int | str = 200
        self.webhook.answer = self._answer_webhook
        self.broker.client.on_message = self._take_mqtt
        self._follow("witness", self.endpoint)
        self._follow("subscriber", self.link.endpoint)

        self.days_ahead, self.broken = 0, set[str]()
        self._lock = threading.Lock()
        self._write_settings()
        self.start()
        self.callback(lambda: (self.process.kill(), self.process.wait()))

    def start(self) -> None:
        """Start the node, and return once it answers."""
        command = [sys.executable, "-m", "benchmarks.fault_campaign.hurried_node", "listen"]
        environment = os.environ | {
            "PYTHONPATH": f"{Path(__file__).with_name('sound_card')}:{ROOT}",
            "SOUND_CARDS": str(self.home / "cards"),
            "SSL_CERT_FILE": str(self._certificates / "ours.pem"),
        }
        with (self.home / "node.log").open("ab") as log:
            self.process = subprocess.Popen(
                [*command, "--quiet", "--config", self.home / "node.toml"],
                bufsize=0,
                stdin=subprocess.PIPE,
                stderr=log,
                env=environment,
            )
        self.send_orders()
        eventually(lambda: self.ask("state") or time.sleep(0.2), 300)

    def send_orders(self) -> None:
        with self._lock, suppress(OSError):  # a node that is down gets them when it starts
            orders = {"days": self.days_ahead, "broken": list(self.broken)}
            self.process.stdin.write(json.dumps(orders).encode() + b"\n")

    def ask(self, command: str, *arguments: object) -> Any:
        """The node's answer, or None if it gives none."""
        with suppress(StreamerError):
            client = Client(self.endpoint, data_dir=self.data_dir, timeout_s=5)
            return getattr(client, command)(*arguments)

    def has_told_all(self, seq: int) -> bool:
        """Whether everyone, since each gets events in order, has had all up to this one."""
        return all(
            any(event.get("seq", 0) >= seq for _, event in received[-20:])
            for received in self.received.values()
        )

    def _write_settings(self) -> None:
        rooms = "".join(
            f'[[sources]]\nname = "{name}"\n{server.setting}\ncalls = ["fear"]\n'
            for name, server in self.inputs.items()
        )
        (self.home / "node.toml").write_text(
            f'node = "{self.name}"\ndata_dir = "data"\npublish = "{self.endpoint}"\n'
            f'retention_days = 30\n[model]\nname = "{FIXED_MODEL}"\n'
            f'[webhook]\nurl = "http://{self.webhook.host}/"\n'
            f'[mqtt]\nurl = "{self.broker.guarded_url}"\ndiscovery = false\n{rooms}'
        )

    def _follow(self, name: str, endpoint: str) -> None:
        def read(events: Subscription) -> None:
            with events:
                for event in events:
                    self.received[name].append((time.time(), msgspec.to_builtins(event)))

        events = subscribe(endpoint, since=0, data_dir=self.data_dir, periodic=False)
        threading.Thread(target=read, args=(events,), daemon=True).start()
        self.callback(events.stop)

    def _answer_webhook(self, request: Any) -> int | str:
        if (status := self.webhook_status) == 200:
            self.received["webhook"].append((time.time(), request.body))
        return status

    def _take_mqtt(self, _client: object, _data: object, message: Any) -> None:
        if message.topic.split("/")[1] in ("utterance", "status", "alert"):
            self.received["mqtt"].append((time.time(), json.loads(message.payload)))
