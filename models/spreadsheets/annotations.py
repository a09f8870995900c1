"""Per-clip numbers from a user's CSV file, such as gestures, that join the audio features."""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from models.spreadsheets.tables import ALIASES, Row, Table, TableError, is_number, read_table

Key = tuple[str, ...]
EXTENSION = re.compile(r"\.([a-z][a-z0-9]{1,3}|3gp)$")
NEVER_FEATURES = {*ALIASES, *(alias for aliases in ALIASES.values() for alias in aliases)}


@dataclass(frozen=True)
class Annotations:
    path: Path
    columns: tuple[str, ...]
    _rows: dict[Key, tuple[Row, dict[str, float]]]

    def of(self, clip: Path) -> dict[str, float]:
        """The values in the row that names `clip`, whatever its extension or letter case."""
        return self._find(clip)[1]

    def check(self, clips: Sequence[Path]) -> None:
        """Refuse unless each clip has a row of its own."""
        owners: dict[str, Path] = {}
        for clip in clips:
            row, _ = self._find(clip)
            if (owner := owners.setdefault(row.place, clip)) != clip:
                raise row.error(f"it fits both {owner} and {clip}. Add the folder to its name.")

    def _find(self, clip: Path) -> tuple[Row, dict[str, float]]:
        key = _key(os.path.abspath(clip))  # noqa: PTH100 (a link keeps its own name)
        for start in range(len(key)):
            if found := self._rows.get(key[start:]):
                return found
        raise TableError(f"{self.path} has no row for {clip}.")


def read_annotations(path: str | os.PathLike[str], columns: Sequence[str] = ()) -> Annotations:
    """Read the named columns, or else every column of numbers that does not describe the clip.

    A column that gives away the label (`label`, `class`, `speaker`...) is never taken.
    """
    path = Path(path)
    table = read_table(path, ["path", *columns])
    names = tuple(columns) or _numeric_columns(table)
    rows: dict[Key, tuple[Row, dict[str, float]]] = {}
    for row in table.rows:
        values = {name: table.number(row, name) for name in names}
        first, earlier = rows.setdefault(_key(row.text("path")), (row, values))
        if earlier != values:
            raise row.error(f"{row.cells['path']} has other values in {first.place}.")
    return Annotations(path, names, rows)


def _numeric_columns(table: Table) -> tuple[str, ...]:
    names = tuple(
        name
        for name in table.columns
        if name not in NEVER_FEATURES and any(_holds_number(row.cells[name]) for row in table.rows)
    )
    if not names:
        raise TableError(f"{table.path} has no column of numbers to use as features.")
    return names


def _holds_number(cell: str) -> bool:
    """True of "12%" too, so that such a column is refused and not passed over as text."""
    return is_number(cell) or (any(map(str.isdigit, cell)) and not any(map(str.isalpha, cell)))


def _key(name: str) -> Key:
    plain = EXTENSION.sub("", unicodedata.normalize("NFC", name).casefold())
    return tuple(part for part in re.split(r"[/\\]", plain) if part not in ("", ".", ".."))
