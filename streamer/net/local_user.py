"""Which user of this machine is at the other end of a connection. Linux only."""

import os
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path

_ESTABLISHED = "01"


def is_own_user(descriptor: int) -> bool:
    """Root counts too: it could read this user's keys, so refusing it would protect nothing."""
    return peer_user(descriptor) in (os.geteuid(), 0)


def peer_user(descriptor: int) -> int | None:
    """The user id, or None if the peer has gone or the kernel does not say."""
    with suppress(OSError), socket.socket(fileno=os.dup(descriptor)) as connection:
        if connection.family == socket.AF_UNIX:
            credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            return struct.unpack("iII", credentials)[1]
        # TCP carries no credentials, but the kernel's table names the owner of the peer's socket.
        ends = connection.getpeername(), connection.getsockname()
        for table in ("tcp", "tcp6"):
            wanted = [*(_as_listed(host, port, table) for host, port, *_ in ends), _ESTABLISHED]
            for line in Path("/proc/self/net", table).read_text().splitlines():
                if (columns := line.split())[1:4] == wanted:
                    return int(columns[7])
    return None


def _as_listed(host: str, port: int, table: str) -> str:
    """The address in hex, by 32-bit words in this machine's byte order."""
    if table == "tcp6" and ":" not in host:
        host = f"::ffff:{host}"
    packed = socket.inet_pton(socket.AF_INET6 if ":" in host else socket.AF_INET, host)
    words = (int.from_bytes(packed[at : at + 4], sys.byteorder) for at in range(0, len(packed), 4))
    return "".join(f"{word:08X}" for word in words) + f":{port:04X}"
