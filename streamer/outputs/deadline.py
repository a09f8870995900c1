"""A time limit for a whole exchange, which a socket's timeout is not: each byte restarts that."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from streamer.errors import NoAnswer

DEADLINE_S = 10.0
_MOST_UNFINISHED = 16

Result = TypeVar("Result")


class Deadline:
    """Runs each call to one peer on a thread of its own, and leaves it behind if it overruns."""

    def __init__(self, peer: str, *, requests: int = 1) -> None:
        self._peer, self._requests = peer, requests
        self._places = threading.Semaphore(_MOST_UNFINISHED)

    def run(self, call: Callable[[], Result]) -> Result:
        limit_s = self._requests * DEADLINE_S
        future: Future[Result] = Future()

        def attempt() -> None:
            try:
                future.set_result(call())
            except Exception as error:
                future.set_exception(error)
            finally:
                self._places.release()

        if self._places.acquire(blocking=False):
            threading.Thread(target=attempt, name="request", daemon=True).start()
            wait([future], limit_s)
        if not future.done():
            raise NoAnswer(f"{self._peer} did not answer within {limit_s:g} s")
        return future.result()
