"""Shows a node's own events. It is an ordinary subscriber, so a slow terminal delays nothing."""

import os
import signal
import sys
import threading
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING

from streamer.formatting import Format
from streamer.messages.notices import Notice
from streamer.node import Node
from streamer.subscriber import subscribe
from streamer.terminal.lines import LinePrinter

if TYPE_CHECKING:
    from streamer.terminal.liveview import LiveView

_LAST_WORDS_S = 0.3
_GIVE_UP_S = 3.0


class Display(threading.Thread):
    """Make it before the node starts and enter it after. It ends after the node's last event."""

    def __init__(self, node: Node, format: Format | None) -> None:
        super().__init__(name="display", daemon=True)
        self.ended = threading.Event()
        self.failure: OSError | None = None
        self._node, self._format = node, format
        self._stack = ExitStack()
        self._shown = node.first_seq - 1
        if format:
            self._view: LinePrinter | LiveView = LinePrinter(format)
            self._events = subscribe(
                node.endpoint, since=self._shown, data_dir=node.settings.data_dir
            )

    def __enter__(self) -> None:
        if self._format is Format.table and sys.stdout.isatty():
            from streamer.terminal import liveview

            self._view = self._stack.enter_context(liveview.LiveView(self._node))
        self.start()

    def __exit__(self, *_: object) -> None:
        self.join(_LAST_WORDS_S)
        self._stack.close()

    def run(self) -> None:
        try:
            if self._format:
                with self._events:
                    self._follow()
        except OSError as error:
            if not isinstance(error, BrokenPipeError):  # which is how `| head` says enough
                self.failure = error
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            os.kill(os.getpid(), signal.SIGTERM)
        finally:
            self.ended.set()

    def _follow(self) -> None:
        monitor, journal = self._node.monitor, self._node.journal
        heard = time.monotonic()
        while not monitor.finished or self._shown < journal.last_seq:
            if (item := self._events.receive(0.25)) is None:
                if monitor.finished and time.monotonic() - heard > _GIVE_UP_S:
                    break
            elif item.type != "link":
                self._view.show(item)
                self._view.flush()
                seq = getattr(item, "last_seq" if isinstance(item, Notice) else "seq")
                self._shown, heard = seq or self._shown, time.monotonic()
