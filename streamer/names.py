"""The names of nodes and sources, which stand in topics and in file names."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from streamer.errors import StreamerError

LONGEST_NAME = 64
_LONGEST_BYTES = 200  # a file name holds 255

Found = TypeVar("Found")


def check_name(name: str) -> str:
    if (
        not name.strip()
        or "/" in name
        or not name.isprintable()
        or len(name) > LONGEST_NAME
        or len(name.encode()) > _LONGEST_BYTES
    ):
        raise StreamerError(
            f"{name[: 2 * LONGEST_NAME]!r} cannot be a name: "
            f"use 1 to {LONGEST_NAME} printable characters, without a slash."
        )
    return name


def derive_name(text: str, taken: Iterable[str] = ()) -> str:
    """A legal, unused name that resembles the text."""
    legal = "".join(c if c.isprintable() and c != "/" else "-" for c in text)
    stem = legal[:48].strip() or "source"  # 48 of any letters, and a number, fit both limits
    used = set(taken)
    numbered = (f"{stem}-{number}" for number in range(2, len(used) + 2))
    return next(name for name in (stem, *numbered) if name not in used)


def find_source(name: str, sources: Mapping[str, Found]) -> Found:
    if name not in sources:
        raise StreamerError(f'no source is named "{name}". {suggest(name, sources)}')
    return sources[name]


def closest(word: str, choices: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    folded = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word.casefold(), folded, n=1)
    return folded[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else all of them."""
    known = list(choices)
    if nearest := closest(word, known):
        return f'Did you mean "{nearest}"?'
    return "Choose from: " + ", ".join(known) + "." if known else "There are none."
