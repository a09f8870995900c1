"""Users' CSV files of labels and annotations, read as spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from dsp.errors import QuaverError

MOST_BYTES = 32 * 2**20
MOST_COLUMNS = 1000
MOST_TITLE_ROWS = 50
SEPARATORS = ",;\t|"

# The columns that describe a clip, each with the other names that people give it.
ALIASES = {
    "path": ("file", "filename", "file_name", "filepath", "file_path", "clip", "audio", "id"),
    "label": ("emotion", "class"),
    "speaker": ("speaker_id", "actor", "subject"),
    "sex": ("gender",),
    "age": (),
    "corpus": (),
    "case": (),
}
FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)(e[+-]?[0-9]+)?")
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")


class TableError(QuaverError):
    """A CSV file that cannot be read, or a mistake in one of its rows."""


@dataclass(frozen=True)
class Row:
    place: str  # the file and the row's number in a spreadsheet, for messages
    cells: dict[str, str]  # by column, in lower case

    def error(self, problem: str) -> TableError:
        return TableError(f"{self.place}: {problem}")

    def text(self, column: str) -> str:
        """A cell that must be filled in."""
        if not self.cells[column]:
            raise self.error(f"the {column:.40} is empty.")
        return self.cells[column]


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    columns: tuple[str, ...]
    rows: list[Row]

    def number(self, row: Row, column: str) -> float:
        """A number with a decimal point or comma; yes and no, or true and false, are 1 and 0."""
        text = row.text(column).lower().replace("\N{MINUS SIGN}", "-")
        if text in FLAGS:
            return FLAGS[text]
        if not NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
            raise row.error(f'the {column:.40} "{row.cells[column]:.40}" is not a plain number.')
        if (match := MAYBE_THOUSANDS.fullmatch(text)) and match[1] != self._decimal_mark:
            raise row.error(
                f'the {column} "{text}" may hold a decimal mark or a thousands separator. Save '
                "numbers without thousands separators, and with one more decimal place."
            )
        return value

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark of the numbers that leave no doubt, or else the one usual with the separator."""
        marks = {
            mark
            for row in self.rows
            for cell in row.cells.values()
            for mark in ".,"
            if mark in cell and NUMBER.fullmatch(cell) and not MAYBE_THOUSANDS.fullmatch(cell)
        } or {"," if self.separator == ";" else "."}
        return marks.pop() if len(marks) == 1 else None


def is_number(text: str) -> bool:
    return text.lower() in FLAGS or bool(NUMBER.fullmatch(text.lower()))


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Read the rows under the first one that names the `required` columns."""
    text = _read_text(path)
    separator, start, header = _find_header(path, text, required)
    columns = tuple(name for name in header if name)
    width = header.index(columns[-1]) + 1
    if len(header) > MOST_COLUMNS:
        raise TableError(f"{path} has too many columns: the limit is {MOST_COLUMNS}.")
    if repeated := [name for name in columns if columns.count(name) > 1]:
        raise TableError(f'{path}, row {start}: two columns are named "{repeated[0]}".')
    rows = []
    for number, cells in islice(_records(path, text, separator), start, None):
        if not any(cells) or _column_names(cells) == header:  # joined files repeat their header
            continue
        padded = cells + [""] * (len(header) - len(cells))
        named = {name: cell for name, cell in zip(header, padded, strict=False) if name}
        row = Row(f"{path}, row {number}", named)
        if any(cells[width:]):
            raise row.error(
                f"there are more cells than columns. Quote any that hold {separator!r}."
            )
        if any("\n" in cell and cell.count(separator) >= len(columns) - 1 for cell in cells):
            raise row.error("a cell seems to hold whole rows. Is a quotation mark left open?")
        rows.append(row)
    if not rows:
        raise TableError(f"{path} has no rows under its header.")
    return Table(path, separator, columns, rows)


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise TableError(f"{path} is too large: the limit is {MOST_BYTES >> 20} MiB.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise TableError(f"cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise TableError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise TableError(f"{path}, row {number + 1}: {error}.") from error


def column_name(heading: str) -> str:
    return "_".join(heading.casefold().split())


def _column_names(cells: list[str]) -> list[str]:
    names = [column_name(cell) for cell in cells]
    for column, aliases in ALIASES.items():
        if found := next((name for name in (column, *aliases) if name in names), None):
            names[names.index(found)] = column
    return names


def _find_header(path: Path, text: str, required: Sequence[str]) -> tuple[str, int, list[str]]:
    candidates = [
        (separator, number, names)
        for separator in SEPARATORS
        for number, cells in islice(_records(path, text, separator), MOST_TITLE_ROWS)
        if sum(map(bool, names := _column_names(cells[: MOST_COLUMNS + 1]))) > 1
    ]

    def missing(candidate: tuple[str, int, list[str]]) -> list[str]:
        return [column for column in required if column not in candidate[2]]

    best = min(candidates, key=lambda c: (len(missing(c)), c[1]), default=("", 0, []))
    if absent := missing(best):
        wanted = " and ".join(f'"{column}"' for column in absent)
        raise TableError(f"{path} needs a header row with a column named {wanted}.")
    return best
