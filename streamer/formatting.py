"""Records as lines of a table, of JSON or of CSV, written one at a time."""

import csv
import io
import math
import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, TextIO

import msgspec

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Field = str | tuple[str, ...]  # a dotted path into a record, or its keys if they may hold dots

_json = msgspec.json.Encoder(enc_hook=lambda numpy_value: numpy_value.tolist())


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


class Column(NamedTuple):
    """One column of a table. Numbers, which have a `spec`, are aligned to the right."""

    field: str  # dotted path into the record, such as "fear.probability"
    title: str = ""  # the field by default
    width: int = 0  # the title's by default; a longer value is never cut
    spec: str = ""  # as for `format`, such as ".2f"


class Layout:
    """Turns records (dicts or structs, nested at will) into lines that end in a newline.

    JSON has the whole record, a table has `columns`, and CSV has `fields`, or else the columns'.
    """

    def __init__(
        self, format: Format, columns: Sequence[Column], *, fields: Sequence[Field] | None = None
    ) -> None:
        self._format = format
        self._columns = columns
        if format is not Format.csv or fields is None:
            fields = [column.field for column in columns]
        self._paths = [field.split(".") if isinstance(field, str) else field for field in fields]
        self.names = [".".join(path) for path in self._paths]

    def header(self) -> str:
        if self._format is Format.jsonl:
            return ""
        if self._format is Format.csv:
            return csv_line(self.names)
        return self._aligned(column.title or column.field for column in self._columns)

    def line(self, record: Any) -> str:
        if self._format is Format.jsonl:
            return _json.encode(record).decode() + "\n"  # msgspec writes NaN as null
        values = self.values(record)
        if self._format is Format.csv:
            return csv_line(values)
        return self._aligned(map(_table_cell, values, self._columns))

    def values(self, record: Any) -> list[Any]:
        """The record's value under each of `names`, or None."""
        return [_follow(record, path) for path in self._paths]

    def _aligned(self, texts: Iterable[str]) -> str:
        cells = []
        for text, column in zip(texts, self._columns, strict=True):
            width = max(column.width, len(column.title or column.field))
            cells.append(text.rjust(width) if column.spec else text.ljust(width))
        return "  ".join(cells).rstrip() + "\n"


class RowWriter:
    """Writes the header at once, then each record as it comes, to standard output by default."""

    def __init__(
        self,
        format: Format,
        columns: Sequence[Column],
        *,
        fields: Sequence[str] | None = None,
        stream: TextIO | None = None,
    ) -> None:
        self._layout = Layout(format, columns, fields=fields)
        self._stream = stream or sys.stdout
        self._stream.write(self._layout.header())

    def write(self, record: Any) -> None:
        self._stream.write(self._layout.line(record))
        self._stream.flush()


def csv_line(values: Iterable[Any]) -> str:
    """One line of CSV in which a spreadsheet takes no text for a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(map(_csv_cell, values))  # its own \r\n makes it quote both breaks
    return line.getvalue()[:-2] + "\n"


def printable(text: str) -> str:
    """The text with escapes in place of the characters that would steer a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _follow(value: Any, path: Sequence[str]) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else getattr(value, key, None)
    return value


def _csv_cell(value: Any) -> Any:
    if type(value) is float:  # the same digits as `repr`, several times sooner
        return _json.encode(value).decode() if math.isfinite(value) else None
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list | tuple):
        value = " ".join(map(str, value))
    if isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS):
        return "'" + value
    return value


def _table_cell(value: Any, column: Column) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    return printable(format(value, column.spec))
