"""Connecting to a node."""

from pathlib import Path

import zmq

from streamer.datadir import default_data_dir
from streamer.datadir.keys import Keyring
from streamer.errors import StreamerError
from streamer.messages.protocol import LARGEST_REPLY_BYTES
from streamer.net.endpoints import Endpoint

LARGEST_EVENT_BYTES = 65536


class Dialler:
    """Opens sockets to one node, with the keys that the data folder holds for it."""

    def __init__(self, endpoint: str, data_dir: Path | None) -> None:
        self.endpoint = Endpoint.parse(endpoint).reachable()
        if self.endpoint.port == 0:
            raise StreamerError(f"{self.endpoint} has no port. Name the node's, such as 5556.")
        self._keyring = Keyring(Path(data_dir or default_data_dir()))

    def events(self, topic: bytes = b"") -> zmq.Socket:
        socket = self._socket(zmq.SUB, LARGEST_EVENT_BYTES)
        socket.subscribe(topic)
        return self._connect(socket, self.endpoint)

    def control(self, port: int | None, *, when_connected: bool = False) -> zmq.Socket:
        """With `when_connected`, the socket is writable only once the node has accepted it."""
        socket = self._socket(zmq.REQ, LARGEST_REPLY_BYTES)
        socket.immediate = when_connected
        return self._connect(socket, self.endpoint.control(port))

    def advice(self) -> str:
        """What to check when the node says nothing."""
        if self._keyring.client_keys(self.endpoint):
            return "Is it running, and does it allow this machine's key?"
        if self.endpoint.is_local:
            return "Is `quaver listen` running? If it has keys, give its --config or --data-dir."
        return f"A node on another machine needs keys: `quaver keys trust {self.endpoint} KEY`."

    def _socket(self, kind: int, largest: int) -> zmq.Socket:
        keys = self._keyring.client_keys(self.endpoint)
        socket: zmq.Socket = zmq.Context.instance().socket(kind)
        socket.linger = 0
        socket.maxmsgsize = largest
        socket.ipv6 = self.endpoint.is_ipv6
        if keys:
            own, node_key = keys
            socket.curve_publickey = bytes.fromhex(own.public)
            socket.curve_secretkey = bytes.fromhex(own.secret)
            socket.curve_serverkey = bytes.fromhex(node_key)
        return socket

    def _connect(self, socket: zmq.Socket, endpoint: Endpoint) -> zmq.Socket:
        try:
            socket.connect(str(endpoint))
        except zmq.ZMQError as error:
            socket.close()
            raise StreamerError(f"cannot connect to {endpoint}: {error.strerror}") from None
        return socket
