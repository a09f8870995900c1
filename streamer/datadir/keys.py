"""A machine's CURVE key, the subscribers it allows and the nodes it trusts.

Keys are written in hex, which is safe to paste into a shell; ZeroMQ's own Z85 is not.
"""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import zmq
from msgspec import Meta, Struct
from zmq.utils import z85

from streamer.datadir import make_private_folder, write_private
from streamer.datadir.address import read_address
from streamer.datadir.json_file import read_json
from streamer.errors import StreamerError
from streamer.names import check_name, suggest
from streamer.net.endpoints import Endpoint

Key = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]


class KeyPair(Struct, frozen=True):
    public: Key
    secret: Key
    version: Literal[1] = 1

    def __post_init__(self) -> None:
        public = zmq.curve_public(z85.encode(bytes.fromhex(self.secret)))
        if z85.decode(public).hex() != self.public:
            raise ValueError("its two halves do not match")


class Grant(Struct, frozen=True):
    name: str
    control: bool  # may pause, resume and acknowledge


class Peers(Struct):
    allowed: dict[Key, Grant] = {}
    trusted: dict[str, Key] = {}  # by endpoint
    version: Literal[1] = 1


class Keyring:
    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        self._folder = data_dir / "keys"
        self._own = self._folder / "own.json"
        self.peers_path = self._folder / "peers.json"

    def own(self) -> KeyPair | None:
        return read_json(self._own, KeyPair, made_by="quaver keys")

    def peers(self) -> Peers:
        return read_json(self.peers_path, Peers, made_by="quaver keys") or Peers()

    def create(self) -> KeyPair:
        """This machine's key, made if there is none. One that exists is never replaced."""
        with self._locked():
            if (pair := self.own()) is None:
                public, secret = (z85.decode(key).hex() for key in zmq.curve_keypair())
                pair = KeyPair(public, secret)
                write_private(self._own, msgspec.json.encode(pair))
        return pair

    def allow(self, name: str, key: str, *, control: bool = False) -> None:
        key, grant = self._parse(key), Grant(check_name(name), control)
        with self._editing() as peers:
            if key in peers.allowed and (holder := peers.allowed[key].name) != name:
                raise StreamerError(f'that key is already allowed as "{holder}". Revoke it first.')
            others = {k: g for k, g in peers.allowed.items() if g.name != name}
            peers.allowed = others | {key: grant}

    def revoke(self, name: str) -> None:
        with self._editing() as peers:
            keys = {grant.name: key for key, grant in peers.allowed.items()}
            if name not in keys:
                raise StreamerError(f'no subscriber is named "{name}". {suggest(name, keys)}')
            del peers.allowed[keys[name]]

    def trust(self, endpoint: str, key: str) -> None:
        address, key = str(Endpoint.parse(endpoint)), self._parse(key)
        with self._editing() as peers:
            peers.trusted[address] = key

    def client_keys(self, endpoint: Endpoint) -> tuple[KeyPair, str] | None:
        """This machine's pair and the node's public key, or None for a node without keys."""
        own, node_key = self.own(), self.peers().trusted.get(str(endpoint))
        address = read_address(self.data_dir)
        # Where this folder's node once published, another that it trusts may do so now.
        ours = address and address.endpoint == str(endpoint)
        if own and address and ours and (address.is_running or not node_key):
            return (own, own.public) if address.keys else None
        if own and node_key:
            return own, node_key
        if node_key:
            raise StreamerError("this machine has no key. Make one with `quaver keys new`.")
        return None

    def _parse(self, text: str) -> str:
        key = text.strip().lower()
        if not re.fullmatch("[0-9a-f]{64}", key):
            raise StreamerError(
                "a public key is the 64 hex digits that `quaver keys new` prints on its machine."
            )
        return key

    @contextmanager
    def _editing(self) -> Iterator[Peers]:
        with self._locked():
            peers = self.peers()
            yield peers
            write_private(self.peers_path, msgspec.json.format(msgspec.json.encode(peers)))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        make_private_folder(self._folder)
        descriptor = os.open(self._folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
