"""The thread that commits each event and then publishes it, away from the audio path."""

import queue
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

import zmq

from streamer.errors import StreamerError
from streamer.events import Alert, State, Status, Utterance, encode, topic
from streamer.log.journal import Journal
from streamer.monitor.sequencer import Sequencer
from streamer.net.publisher import Publisher

STATUS_EVERY_S = 1.0
_GREET_EVERY_S = 0.05  # however many subscribers come at once
_MOST_WAITING = 1000  # then listeners wait, and their rings count what is lost

Result = TypeVar("Result")
Job = tuple[Callable[[], Any], Future[Any] | None]


class Monitor(threading.Thread):
    """Any thread may call it. Only its own touches the board, the journal and the socket."""

    def __init__(self, board: Sequencer, journal: Journal, publisher: Publisher) -> None:
        super().__init__(name="monitor", daemon=True)
        self.state = board.snapshot()
        self.beat = time.monotonic()
        self.finished = False  # the last event is in the journal
        self.failure: BaseException | None = None
        self.on_status: list[Callable[[list[Status]], None]] = []  # each second; must not block
        self._board, self._journal, self._publisher = board, journal, publisher
        self._jobs: queue.Queue[Job] = queue.Queue(_MOST_WAITING)
        self._woken, self._waker = socket.socketpair()
        self._waker.setblocking(False)
        self._stopping = False
        self._ended = threading.Event()
        self._greeting_due = False
        self._greeted = 0.0

    def submit(self, utterance: Utterance, alarming: bool = False) -> None:
        """Number, log and publish an utterance, and raise or join a fear alert if it alarms."""
        self._post(lambda: self._board.hear(utterance, alarming))

    def report(self, source: str, state: State) -> None:
        self._post(lambda: self._board.change(source, state))

    def acknowledge(self, target: str, by: str) -> list[Alert]:
        return self._call(lambda: self._board.acknowledge(target, by))

    def pause(self, source: str, seconds: float | None) -> None:
        self._call(lambda: self._board.pause(source, seconds))

    def resume(self, source: str) -> None:
        self._call(lambda: self._board.resume(source))

    def stop(self) -> None:
        """Publish all that was posted, and mark every source stopped."""
        if self.ident:
            self._post(self._finish)
            self._ended.wait()
        self._woken.close()
        self._waker.close()

    def run(self) -> None:
        try:
            while not self._stopping:
                self._wait()
                self._work()
                self.finished = self._stopping
                self._send_status()
        except BaseException as error:
            self.failure = error
        finally:
            self._ended.set()

    def _wait(self) -> None:
        due = self._greeted + _GREET_EVERY_S if self._greeting_due else self.beat + STATUS_EVERY_S
        wait_ms = max(0, 1000 * (due - time.monotonic()) + 1) if self._jobs.empty() else 0
        woken = self._woken.fileno()
        sockets: list[Any] = [(self._publisher.socket, zmq.POLLIN), (woken, zmq.POLLIN)]
        ready = dict(zmq.zmq_poll(sockets, int(wait_ms)))
        if woken in ready:
            self._woken.recv(65536)
        if self._publisher.socket in ready:
            self._greeting_due |= self._publisher.has_newcomer()

    def _work(self) -> None:
        """Do all that is waiting under one commit, which is what takes the time."""
        answers = []
        for _ in range(self._jobs.qsize()):
            job, future = self._jobs.get()
            try:
                answers.append((future, job()))
            except StreamerError as error:
                assert future
                future.set_exception(error)
        self._publish()
        if any(future for future, _ in answers):
            self._journal.save()
        for future, result in answers:
            if future:
                future.set_result(result)

    def _publish(self) -> None:
        events, self._board.new_events = self._board.new_events, []
        if events:
            bodies = self._journal.append(events)
            if not all(isinstance(event, Utterance) for event in events):
                self.state = self._board.snapshot()
            self._publisher.send(list(zip(map(topic, events), bodies, strict=True)))

    def _send_status(self) -> None:
        now = time.monotonic()
        ticking = now >= self.beat + STATUS_EVERY_S and not self._stopping
        greeting = self._greeting_due and now >= self._greeted + _GREET_EVERY_S
        if not (ticking or greeting or self._stopping):
            return
        if ticking:
            self.beat = now
            self._journal.save()
            self._board.tick()
            self._publish()
        self.state = self._board.snapshot()
        self._publisher.send([(topic(status), encode(status)) for status in self.state.sources])
        # Until a source has a state there is nothing to greet with.
        self._greeted, self._greeting_due = now, self._greeting_due and not self.state.sources
        for callback in self.on_status if ticking else ():
            callback(self.state.sources)

    def _finish(self) -> None:
        self._board.stop()
        self._stopping = True

    def _post(self, job: Callable[[], Any], future: Future[Any] | None = None) -> None:
        while not self._stopping and not self.failure:
            with suppress(queue.Full):
                self._jobs.put((job, future), timeout=0.1)
                with suppress(OSError):  # it is awake already, or has just stopped
                    self._waker.send(b"!")
                return

    def _call(self, job: Callable[[], Result]) -> Result:
        future: Future[Result] = Future()
        self._post(job, future)
        while not future.done() and self.is_alive():
            with suppress(TimeoutError):
                return future.result(0.1)
        if not future.done():
            raise StreamerError("the node is stopping.")
        return future.result()
