"""Signals as one clean KeyboardInterrupt, even in the middle of a compilation."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_AGAIN_S = 0.2


def on_stop_signal(handler: Any) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under `nohup`
        signal.signal(signal.SIGHUP, handler)


@contextmanager
def interruptible() -> Iterator[None]:
    """After the block, such signals are ignored, so that tidying up is not cut short.

    Raised inside one of LLVM's callbacks, an exception is printed and swallowed, and the compiler
    may then fail in its own way. So an alarm raises it again, and the wreckage is not reported.
    """
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted, sys.unraisablehook = True, lambda _: None
        signal.setitimer(signal.ITIMER_REAL, _AGAIN_S)
        raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, interrupt)
    on_stop_signal(interrupt)
    try:
        yield
    except Exception:
        if not interrupted:
            raise
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        on_stop_signal(signal.SIG_IGN)
    if interrupted:
        raise KeyboardInterrupt
