"""Errors whose message is meant for the user. A subscriber cannot import those of `dsp`."""

import importlib
from types import ModuleType


class StreamerError(Exception):
    """Root of every error that `streamer` raises over a user's input or set-up."""


class NoAnswer(StreamerError):
    """A node did not answer in time."""


class NotAllowed(StreamerError):
    """A node refused a request, because this user or this machine's key may only read."""


class LogInUse(StreamerError):
    """A running node holds the log."""


class NotUnderstood(StreamerError):
    """A node could not read a request."""


class NoMicrophone(StreamerError):
    """A microphone is absent, or gives no samples."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise StreamerError(
            f'{purpose} needs the `{extra}` extra. In Quaver\'s folder: pip install ".[{extra}]"'
        ) from error
