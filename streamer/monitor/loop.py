"""The thread that commits each event and then publishes it, away from the audio path."""

import queue
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

import zmq

from streamer.errors import StreamerError
from streamer.events import Alert, State, Status, Utterance, encode, topic
from streamer.log.journal import Journal
from streamer.monitor.sequencer import STARTING, Sequencer
from streamer.net.publisher import Publisher

STATUS_EVERY_S = 1.0
LESSON_S = 3.0  # for a listener to answer, which is within a client's patience
_GREET_EVERY_S = 0.05  # however many subscribers come at once
_MOST_WAITING = 1000  # then listeners wait, and their rings count what is lost

Result = TypeVar("Result")
Job = tuple[Callable[[], Any], Future[Any] | None]


class Monitor(threading.Thread):
    """Any thread may call it. Only its own touches the sequencer, the journal and the socket."""

    def __init__(self, sequencer: Sequencer, journal: Journal, publisher: Publisher) -> None:
        super().__init__(name="monitor", daemon=True)
        self.state = sequencer.snapshot()
        self.beat = time.monotonic()
        self.finished = False  # the last event is in the journal
        self.failure: BaseException | None = None
        self.on_status: list[Callable[[list[Status]], None]] = []  # each second; must not block
        self.on_alert: list[Callable[[Alert], None]] = []  # before its commit; must not block
        self.on_erase: list[Callable[[str], None]] = []  # given the source; off this thread
        self._sequencer, self._journal, self._publisher = sequencer, journal, publisher
        self._jobs: queue.Queue[Job] = queue.Queue(_MOST_WAITING)
        self._woken, self._waker = socket.socketpair()
        self._waker.setblocking(False)
        self._stopping = False
        self._ended = threading.Event()
        self._greeting_due = False
        self._greeted = 0.0

    def submit(self, utterance: Utterance) -> None:
        """Number, log and publish an utterance."""
        self._post(lambda: self._sequencer.add_utterance(utterance))

    def report(self, source: str, state: State) -> None:
        self._post(lambda: self._sequencer.change_state(source, state))

    def call(self, source: str, reason: str, at_s: float) -> None:
        """Raise a call, or join the one that is open."""
        self._post(lambda: self._sequencer.call(source, reason, at_s))

    def track_fault(
        self,
        source: str,
        reason: str,
        holds: bool,
        detail: str | None = None,
        part: str | None = None,
    ) -> None:
        """Keep an alert open for as long as a fault holds. Only a change is published."""
        self._post(lambda: self._sequencer.alerts.track(source, reason, holds, detail, part))

    def escalate(self, alert_id: str) -> None:
        """Publish that more people are being told, unless the alert has been answered."""
        self._post(lambda: self._sequencer.alerts.escalate(alert_id))

    def acknowledge(
        self, target: str, by: str, outcome: str | None = None, note: str | None = None
    ) -> list[Alert]:
        """Answer the alert with this id, or those of this source. A first answer stands."""
        return self._await(lambda: self._sequencer.answers.acknowledge(target, by, outcome, note))

    def record_outcome(
        self, alert_id: str, by: str, outcome: str | None = None, note: str | None = None
    ) -> Alert:
        answers = self._sequencer.answers
        return self._await(lambda: answers.record_outcome(alert_id, by, outcome, note))

    def pause(self, source: str, seconds: float | None, by: str | None = None) -> None:
        self._await(lambda: self._sequencer.pause(source, seconds, by))

    def resume(self, source: str, by: str | None = None) -> None:
        self._await(lambda: self._sequencer.resume(source, by))

    def set_sensitivity(self, source: str, level: str, by: str) -> None:
        self._await(lambda: self._sequencer.set_sensitivity(source, level, by))

    def teach_loudspeaker(self, source: str, by: str, forget: bool = False) -> None:
        """Teaching waits for the listener, and raises if nothing was learnt."""
        if forget:
            return self._await(lambda: self._sequencer.forget_loudspeaker(source, by))
        lesson = self._await(lambda: self._sequencer.begin_lesson(source))
        wait([lesson.learnt], LESSON_S)
        self._await(lambda: self._sequencer.end_lesson(source, lesson, by))

    def forget(self, source: str) -> None:
        """Drop all that is held in memory on a source, and tell those who hold copies."""
        self._await(lambda: self._sequencer.alerts.clear_all(source))
        for callback in self.on_erase:
            callback(source)
        self._await(lambda: self._sequencer.forget(source))

    def flush(self) -> None:
        """Return once all that was posted is published."""
        self._await(lambda: None)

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
            self.state = self._sequencer.snapshot()
        for future, result in answers:
            if future:
                future.set_result(result)

    def _publish(self) -> None:
        if events := self._sequencer.take_events():
            for alert in (event for event in events if isinstance(event, Alert)):
                for callback in self.on_alert:
                    callback(alert)
            bodies = self._journal.append(events)
            if not all(isinstance(event, Utterance) for event in events):
                self.state = self._sequencer.snapshot()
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
            self._sequencer.tick()
            self._publish()
        self.state = self._sequencer.snapshot()
        statuses = [status for status in self.state.sources if status.detail != STARTING]
        self._publisher.send([(topic(status), encode(status)) for status in statuses])
        # Until a source has a state there is nothing to greet with.
        self._greeted, self._greeting_due = now, self._greeting_due and not statuses
        for callback in self.on_status if ticking else ():
            callback(statuses)

    def _finish(self) -> None:
        self._sequencer.stop()
        self._stopping = True

    def _post(self, job: Callable[[], Any], future: Future[Any] | None = None) -> None:
        while not self._stopping and not self.failure:
            with suppress(queue.Full):
                self._jobs.put((job, future), timeout=0.1)
                with suppress(OSError):  # it is awake already, or has just stopped
                    self._waker.send(b"!")
                return

    def _await(self, job: Callable[[], Result]) -> Result:
        future: Future[Result] = Future()
        self._post(job, future)
        while not future.done() and self.is_alive():
            with suppress(TimeoutError):
                return future.result(0.1)
        if not future.done():
            raise StreamerError("the node is stopping.")
        return future.result()
