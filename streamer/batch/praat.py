"""Praat's text files: TextGrids, read and written, and PitchTiers, written."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dsp.errors import QuaverError

# Praat reads only texts in quotes, and numbers and <flags> that stand free. So both of its forms,
# the long and the short, hold the same values. An exclamation mark starts a comment.
_VALUE = re.compile(r'"((?:[^"]|"")*+)"|!.*|(?<!\S)([-+.\d]\S*|<\w+>)')


class Interval(NamedTuple):
    start_s: float
    end_s: float
    text: str


class Tier(NamedTuple):
    name: str
    intervals: list[Interval]  # those with a text, in order and without overlap


def parse_textgrid(content: str) -> list[Tier]:
    """The interval tiers. Point tiers are passed over."""
    values = (found for found in _VALUE.finditer(content) if found.lastindex)

    def take(group: int, kind: str) -> re.Match[str]:
        if (found := next(values, None)) is None:
            raise QuaverError("the TextGrid ends too soon")
        if found.lastindex != group:
            raise mistake(found, kind)
        return found

    def mistake(found: re.Match[str], kind: str) -> QuaverError:
        line = content.count("\n", 0, found.start()) + 1
        return QuaverError(f"line {line}: expected {kind}, found {found[0]:.40}")

    def text() -> str:
        return take(1, "a text in quotes")[1].replace('""', '"')

    def number() -> float:
        found = take(2, "a number")
        if not re.fullmatch(r"[-+]?(\d{1,9}\.?\d*|\.\d+)([eE](-\d+|\+?0*\d))?", found[2]):
            raise mistake(found, "a number")
        return float(found[2])

    if not text().startswith("ooTextFile") or text() != "TextGrid":
        raise QuaverError("it is a Praat file, but no TextGrid")
    number(), number()
    tiers = []
    for _ in range(int(number()) if take(2, "<exists>")[2] == "<exists>" else 0):
        kind, name, _, _, size = text(), text(), number(), number(), int(number())
        if kind == "IntervalTier":
            intervals = [Interval(number(), number(), text().strip()) for _ in range(size)]
            tiers.append(Tier(name.strip(), [each for each in intervals if each.text]))
        else:
            for _ in range(size):
                number(), text()
    if extra := next(values, None):
        raise mistake(extra, "the end of the TextGrid")
    return tiers


def textgrid_lines(tiers: Sequence[Tier], duration_s: float) -> Iterator[str]:
    yield from _header("TextGrid", duration_s)
    yield f"tiers? <exists>\nsize = {len(tiers)}\nitem []:\n"
    for place, tier in enumerate(tiers, 1):
        intervals = list(_with_gaps(tier.intervals, duration_s))
        yield f'    item [{place}]:\n        class = "IntervalTier"\n'
        yield f"        name = {_quoted(tier.name)}\n"
        yield f"        xmin = 0\n        xmax = {duration_s}\n"
        yield f"        intervals: size = {len(intervals)}\n"
        for index, (start_s, end_s, text) in enumerate(intervals, 1):
            yield f"        intervals [{index}]:\n"
            yield f"            xmin = {start_s}\n            xmax = {end_s}\n"
            yield f"            text = {_quoted(text)}\n"


def pitchtier_lines(points: Sequence[Sequence[float]], duration_s: float) -> Iterator[str]:
    """`points` are pairs of seconds and hertz."""
    yield from _header("PitchTier", duration_s)
    yield f"points: size = {len(points)}\n"
    for index, (time_s, f0_hz) in enumerate(points, 1):
        yield f"points [{index}]:\n    number = {time_s:.3f}\n    value = {f0_hz:.2f}\n"


def _header(kind: str, duration_s: float) -> Iterator[str]:
    yield f'File type = "ooTextFile"\nObject class = "{kind}"\n\nxmin = 0\nxmax = {duration_s}\n'


def _with_gaps(intervals: Iterable[Interval], duration_s: float) -> Iterator[Interval]:
    """Praat wants every moment in exactly one interval."""
    covered_s = 0.0
    for start_s, end_s, text in intervals:
        if start_s > covered_s:
            yield Interval(covered_s, start_s, "")
        covered_s = min(end_s, duration_s)
        yield Interval(start_s, covered_s, text)
    if covered_s < duration_s:
        yield Interval(covered_s, duration_s, "")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
