"""ZeroMQ addresses."""

import ipaddress
import re
from collections.abc import Iterable
from typing import NamedTuple

from streamer.errors import StreamerError

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5556"
_EVERYWHERE = {"*": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}
_TCP = re.compile(r"(?:tcp://)?(\*|[\w.-]+|\[[0-9a-f:.]+\]):(\*|[0-9]{1,5})", re.I | re.A)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


class Endpoint(NamedTuple):
    """`tcp://HOST:PORT`, where port 0 is any free one, or `ipc://PATH`, which has no port."""

    host: str
    port: int | None

    @classmethod
    def parse(cls, text: str) -> "Endpoint":
        text = text.strip()
        if text.startswith("ipc://") and len(text) > len("ipc://") and text.isprintable():
            return cls(text.removeprefix("ipc://"), None)
        if match := _TCP.fullmatch(text):
            host, port = match[1].lower(), int(match[2].replace("*", "0"))
            if port <= 65535:
                return cls("127.0.0.1" if host == "localhost" else host, port)
        shown = text.rpartition("@")[2][:80]
        raise StreamerError(f'"{shown}" is not an endpoint. Write it like {DEFAULT_ENDPOINT}.')

    def __str__(self) -> str:
        if self.port is None:
            return f"ipc://{self.host}"
        return f"tcp://{self.host}:{self.port or '*'}"

    @property
    def is_local(self) -> bool:
        return self.port is None or is_loopback(self.host)

    @property
    def is_ipv6(self) -> bool:
        return self.host.startswith("[")

    def reachable(self) -> "Endpoint":
        """Where this machine connects to a socket that was bound here."""
        return self._replace(host=_EVERYWHERE.get(self.host, self.host))

    def control(self, port: int | None) -> "Endpoint":
        """The control socket of the node that publishes here."""
        if self.port is None:
            return Endpoint(f"{self.host}.control", None)
        return Endpoint(self.host, port or 0)


def distinct_endpoints(texts: Iterable[str]) -> list[str]:
    """Each node once, by the address at which this machine reaches it."""
    return list(dict.fromkeys(str(Endpoint.parse(text).reachable()) for text in texts))
