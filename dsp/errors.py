"""Errors whose message is meant for the user."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


class QuaverError(Exception):
    """Root of every error that `dsp` and `models` raise over a user's input."""


class AudioError(QuaverError):
    """Sound that cannot be read or analysed."""


@contextmanager
def damage_deferred(items: Iterable[Item]) -> Iterator[Iterator[Item]]:
    """Give the items that come before any AudioError, and raise it when they have been used."""
    damage: list[AudioError] = []

    def readable() -> Iterator[Item]:
        try:
            yield from items
        except AudioError as error:
            damage.append(error)

    yield readable()
    if damage:
        raise damage.pop()  # left in the list, it would keep its own traceback alive until exit
