"""Lines of numbers as Python's `%` would write them, several times faster."""

import re

import numpy as np
from numpy.typing import NDArray

from dsp.jit import kernel
from dsp.units import Vector

_FIELD = re.compile(r"%(\d*)\.(\d)f")
_LONGEST_NUMBER = 21  # the digits of a 64-bit integer, and a point
_ZERO, _POINT, _SPACE = b"0. "
_TEN = np.uint64(10)


class NumberLines:
    def __init__(self, start: str, template: str) -> None:
        """Each line is `start`, as it is, then `template` with its `%W.Df` fields filled."""
        first, *rest = _FIELD.split(template)
        texts = [text.encode() for text in (start + first, *rest[2::3])]
        self._text = np.frombuffer(b"".join(texts), np.uint8)
        self._ends = np.cumsum([len(text) for text in texts])
        self._fields = np.array([[int(width or 0) for width in rest[::3]], [*map(int, rest[1::3])]])
        self._longest = len(self._text) + int(self._fields[0].clip(_LONGEST_NUMBER).sum())

    def write(self, rows: Vector) -> str:
        """Take a column for each field. No number may be negative."""
        out = np.empty(len(rows) * self._longest, np.uint8)
        size = _write(np.ascontiguousarray(rows), self._fields, self._text, self._ends, out)
        return str(out.data[:size], "utf-8")


@kernel
def _write(
    rows: Vector,
    fields: NDArray[np.int64],
    text: NDArray[np.uint8],
    ends: NDArray[np.int64],
    out: NDArray[np.uint8],
) -> int:
    size = 0
    for row in range(len(rows)):
        for column in range(len(ends)):
            for i in range(ends[column - 1] if column else 0, ends[column]):
                out[size] = text[i]
                size += 1
            if column == rows.shape[1]:
                break
            width, decimals = fields[0, column], fields[1, column]
            scale = 1
            for _ in range(decimals):
                scale *= 10
            number = np.uint64(np.rint(rows[row, column] * scale))
            length, left = decimals + 1 + (decimals > 0), number // np.uint64(10 * scale)
            while left:
                length, left = length + 1, left // _TEN
            size += max(length, width)
            for place in range(max(length, width)):  # from the right
                if place >= length:
                    out[size - 1 - place] = _SPACE
                elif place == decimals > 0:
                    out[size - 1 - place] = _POINT
                else:
                    out[size - 1 - place], number = _ZERO + np.int64(number % _TEN), number // _TEN
    return size
