"""A subscriber's link to a node, which can stall or be cut."""

import select
import socket
import socketserver
import threading
import time
from contextlib import suppress


class _Relay(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        with suppress(OSError), socket.create_connection(self.server.node) as node:
            other = {node: self.request, self.request: node}
            while self.server.fault != "link cut":
                if self.server.fault:
                    time.sleep(0.1)
                    continue
                for end in select.select(list(other), [], [], 0.2)[0]:
                    if not (data := end.recv(65536)):
                        return
                    other[end].sendall(data)


class Link(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.node = "127.0.0.1", port
        self.endpoint = f"tcp://127.0.0.1:{self.server_address[1]}"
        self.fault: str | None = None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *details: object) -> None:
        self.shutdown()
        super().__exit__(*details)
