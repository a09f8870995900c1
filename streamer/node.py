"""Puts a node together, and takes it apart in the opposite order."""

import os
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from streamer.datadir.address import Address, write_address
from streamer.log.journal import Journal
from streamer.log.patrol import Patrol
from streamer.log.reader import LogReader
from streamer.monitor.loop import Monitor
from streamer.monitor.sequencer import Sequencer
from streamer.net.auth import Guard
from streamer.net.control_server import ControlServer
from streamer.net.endpoints import Endpoint
from streamer.net.publisher import Publisher
from streamer.outputs import systemd
from streamer.outputs.outputs_setup import build_outputs
from streamer.settings import Settings
from streamer.swap import keep_out_of_swap

if TYPE_CHECKING:
    from streamer.analysis.listener import Listener
    from streamer.sources.pump import Pump

STUCK_S = 20.0  # after which the watchdog is no longer fed


class Node:
    """Constructing one checks the set-up and binds its sockets; entering it starts listening.

    `attended` names the sources that someone has just asked for: see `Pump`.
    """

    def __init__(
        self, settings: Settings, *, fast: bool = False, attended: Sequence[str] = ()
    ) -> None:
        self.settings = settings
        self.listeners: list[Listener] = []
        self.pumps: list[Pump] = []
        self._fast, self._attended = fast, attended
        with ExitStack() as parts:
            self.journal = parts.enter_context(Journal(settings.data_dir))
            self.first_seq = self.journal.last_seq + 1
            self._reader = LogReader(settings.data_dir, self.journal, settings.node)
            self._patrol = Patrol(self._reader)
            parts.callback(self._patrol.stop)
            self._guard = Guard(settings)
            parts.callback(self._guard.close)
            self._publisher = Publisher(self._guard, Endpoint.parse(settings.publish))
            self.bound = bound = self._publisher.endpoint
            self._control = ControlServer(self._guard, bound.control(settings.control_port))
            self.endpoint = str(bound.reachable())
            write_address(
                settings.data_dir, Address(self.endpoint, settings.uses_keys, os.getpid())
            )
            sequencer = Sequencer(settings, self.journal, self._control.endpoint.port)
            self.rooms = sequencer.rooms
            self.monitor = Monitor(sequencer, self.journal, self._publisher)
            parts.callback(self.monitor.stop)
            self._outputs = build_outputs(settings, self.journal, self.monitor)
            self._parts = parts.pop_all()

    def start(self) -> None:
        keep_out_of_swap()
        self._prepare_sources()
        self._publisher.await_subscribers()
        for pump in self.pumps:
            pump.open_if_required()
        self.serve()
        for thread in (*self.pumps, *self.listeners):
            thread.start()
        systemd.notify("READY=1")

    def serve(self) -> None:
        """Start all that lies behind the listeners: the log, the sockets and the outputs."""
        self.monitor.start()
        self._control.start(self.monitor, self._reader)
        self._patrol.start()
        for output in self._outputs:
            output.start()

    def wait(self) -> None:
        """Return once every source has ended, which a microphone or a stream never does."""
        for listener in self.listeners:
            while not listener.ended.wait(1):
                if self.monitor.failure:
                    raise self.monitor.failure
                stuck_s = max(room.stuck_s for room in self.rooms.values())
                if max(stuck_s, time.monotonic() - self.monitor.beat) < STUCK_S:
                    systemd.notify("WATCHDOG=1")

    def stop(self) -> None:
        """Decide what was being said, and publish the last events. Replay still works."""
        systemd.notify("STOPPING=1")
        for pump in self.pumps:
            pump.stop()
        _join(self.listeners, 0.8)
        self.monitor.stop()
        for output in self._outputs:
            output.stop()

    def close(self, patience_s: float = 0.4) -> None:
        """Give subscribers and outputs this long to catch up."""
        self.stop()
        deadline = time.monotonic() + patience_s
        self._control.close(deadline)
        _join(self._outputs, deadline - time.monotonic())
        self._parts.close()

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _prepare_sources(self) -> None:
        # This import takes most of a second, which a mistake in the set-up should not wait for.
        from streamer.analysis.listeners_setup import build_listeners

        self.pumps, self.listeners = build_listeners(
            self.settings, self.rooms, self.monitor, fast=self._fast, attended=self._attended
        )


def _join(threads: Iterable[threading.Thread], timeout_s: float) -> None:
    deadline = time.monotonic() + timeout_s
    for thread in threads:
        if thread.is_alive():
            thread.join(max(0, deadline - time.monotonic()))
