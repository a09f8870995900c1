"""What every output is: a thread that works in rounds, tries again, and knows when it fails."""

import logging
import threading
import time

logger = logging.getLogger(__name__)

ROUND_S = 1.0  # at most between two rounds
FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 5.0
FAILING_S = 20.0  # of unbroken failure before it is a fault: a broker's restart is none
SLOW_S = 30.0  # for one round, which is longer than any one exchange may take


class Output(threading.Thread):
    def __init__(self, name: str) -> None:
        super().__init__(name=name, daemon=True)
        self.is_working = False  # its last round went well
        self._failure: tuple[float, str] | None = None  # since when, and the first cause
        self._round_began: float | None = None  # while it is in one
        self._stopping = threading.Event()
        self._woken = threading.Event()

    @property
    def trouble(self) -> str | None:
        """A sentence, once it has failed, or lagged, for so long that someone must be told."""
        now, failure, began = time.monotonic(), self._failure, self._round_began
        if failure and now - failure[0] >= FAILING_S:
            return failure[1]
        if began and now - began >= SLOW_S:
            return f"{self.name}: it is slow, and alerts are waiting."
        return None

    @property
    def behind(self) -> int:
        """How many events it has yet to get through."""
        return 0

    def work(self) -> str | None:
        """Do one round, and return what is amiss if only a part of it failed.

        Raise if nothing can be done, to be called again after a growing delay.
        """
        raise NotImplementedError

    def rest(self) -> None:
        """Wait for something to do."""
        self._await_work(ROUND_S)

    def finish(self) -> None:
        """Called last, on the output's own thread."""

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Ask for one more round. Whatever that leaves is delivered after the next start."""
        self._stopping.set()
        self.wake()

    def run(self) -> None:
        retry_s = FIRST_RETRY_S
        while True:
            self._woken.clear()
            last_round, began = self._stopping.is_set(), time.monotonic()
            self._round_began = began
            try:
                complaint, broken = self.work(), False
            except Exception as error:  # an output may fail in any way, and must come back
                complaint, broken = str(error) or type(error).__name__, True
            self._record(complaint, began)
            self._round_began = None
            if last_round:
                return self.finish()
            if broken:
                self._woken.wait(retry_s)
                retry_s = min(2 * retry_s, LONGEST_RETRY_S)
            else:
                retry_s = FIRST_RETRY_S
                self.rest()

    def _await_work(self, timeout_s: float) -> None:
        self._woken.wait(timeout_s)

    def _record(self, complaint: str | None, began: float) -> None:
        if complaint is None:
            if self._failure:
                logger.info("%s: working again", self.name)
            self._failure = None
        elif not self._failure:
            cause = complaint.rstrip(".")
            when = " at the next start" if self._stopping.is_set() else ""
            logger.warning("%s: %s. Trying again%s.", self.name, cause, when)
            self._failure = began, f"{self.name}: {cause}."
        self.is_working = complaint is None
