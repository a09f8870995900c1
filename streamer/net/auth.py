"""Binds a node's sockets, and admits only allowed keys to them."""

import errno
import logging
import socket as sockets
import threading
import time
from contextlib import suppress
from pathlib import Path

import zmq
from zmq.utils import z85

from streamer.datadir.keys import Grant, Keyring
from streamer.errors import StreamerError
from streamer.messages.protocol import LARGEST_REQUEST_BYTES
from streamer.net.endpoints import Endpoint
from streamer.net.local_user import is_own_user
from streamer.settings import Settings

logger = logging.getLogger(__name__)

LOCAL_USER = Grant("local", control=True)
OTHER_USER = Grant("another user", control=False)


class Guard:
    def __init__(self, settings: Settings) -> None:
        self._keyring = Keyring(settings.data_dir)
        self._own = self._keyring.own() if settings.uses_keys else None
        if settings.uses_keys and not self._own:
            raise StreamerError(
                f"publishing on {settings.publish} needs keys, or anyone could listen in. "
                f"Run `quaver keys new --data-dir {settings.data_dir}`, then `quaver keys allow`."
            )
        self._lock = threading.Lock()
        self._stamp = self._file_stamp()
        self._allowed = self._keyring.peers().allowed if self._own else {}
        self._revocations = 0
        self._context = zmq.Context()
        self._authenticator = None
        if self._own:
            from zmq.auth.thread import ThreadAuthenticator

            self._authenticator = ThreadAuthenticator(self._context)
            self._authenticator.configure_curve_callback("quaver", self)
            self._authenticator.start()

    def socket(self, kind: int, *, backlog: int, linger_ms: int) -> zmq.Socket:
        socket = self._context.socket(kind)
        socket.linger = linger_ms
        socket.sndhwm = backlog
        socket.rcvhwm = 100
        socket.maxmsgsize = LARGEST_REQUEST_BYTES
        # Frees the place of a peer that vanished, and unlike a heartbeat spares one that stalls.
        socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 1, 30, 10
        # A domain also shuts out ZeroMQ's first protocol, for which a web page's POST can pass.
        socket.zap_domain = b"quaver"
        if self._own:
            socket.curve_secretkey = bytes.fromhex(self._own.secret)
            socket.curve_server = True
            socket.zap_enforce_domain = True  # admit nobody, should the authenticator die
        return socket

    def grant(self, frame: zmq.Frame) -> Grant | None:
        """What the sender may do at this moment."""
        if self._own:
            return self._grant_of_key(str(frame.get("User-Id")))
        return LOCAL_USER if is_own_user(int(frame.get(zmq.SRCFD))) else OTHER_USER

    def callback(self, _domain: str, key: bytes) -> bool:
        """pyzmq's authenticator calls this at each connection."""
        return self._grant_of_key(key) is not None

    @property
    def uses_keys(self) -> bool:
        return self._own is not None

    def revocations(self) -> int:
        """Reread the allow-list if it has changed, and count the times that it has shrunk."""
        with self._lock:
            if self._own and (stamp := self._file_stamp()) != self._stamp:
                try:
                    allowed = self._keyring.peers().allowed
                except StreamerError as error:
                    logger.error("no subscriber is allowed, since %s", error)
                    allowed = {}
                self._revocations += bool(self._allowed.keys() - allowed.keys())
                self._stamp, self._allowed = stamp, allowed
            return self._revocations

    def close(self) -> None:
        if self._authenticator:
            self._authenticator.stop()
        self._context.destroy()

    def _grant_of_key(self, z85_key: str | bytes) -> Grant | None:
        key = z85.decode(z85_key).hex()
        self.revocations()
        return LOCAL_USER if self._own and key == self._own.public else self._allowed.get(key)

    def _file_stamp(self) -> tuple[int, ...]:
        try:
            stat = self._keyring.peers_path.stat()
        except OSError:
            return ()
        return stat.st_ino, stat.st_ctime_ns, stat.st_size


def bind(socket: zmq.Socket, endpoint: Endpoint, *, patience_s: float = 0) -> Endpoint:
    """Bind, and return the endpoint with the port that was taken."""
    socket.ipv6 = endpoint.is_ipv6
    deadline = time.monotonic() + patience_s
    while True:
        try:
            if endpoint.port is None:
                _check_vacant(endpoint.host)
            socket.bind(str(endpoint))
            break
        except zmq.ZMQError as error:
            if time.monotonic() < deadline:
                time.sleep(0.005)
                continue
            advice = "Use an address of this machine, such as 127.0.0.1 or 0.0.0.0."
            if error.errno == errno.EADDRINUSE:
                advice = "Is another node running? Stop it, or choose another port."
            cause = zmq.strerror(error.errno or 0).lower()
            raise StreamerError(f"cannot listen on {endpoint}: {cause}. {advice}") from None
    bound = Endpoint.parse(socket.getsockopt_string(zmq.LAST_ENDPOINT))
    if bound.port is None and not bound.host.startswith("@"):
        Path(bound.host).chmod(0o600)
    return bound


def _check_vacant(path: str) -> None:
    """ZeroMQ deletes whatever stands at an ipc path, be it a file or another node's socket."""
    taken = Path(path).exists() and not Path(path).is_socket()
    with sockets.socket(sockets.AF_UNIX) as probe, suppress(OSError):
        taken = taken or probe.connect_ex(path) == 0
    if taken:
        raise zmq.ZMQError(errno.EADDRINUSE)
