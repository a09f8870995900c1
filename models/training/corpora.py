"""Labelled clips from a user's CSV file or from a public corpus."""

import os
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from dsp.errors import QuaverError
from models.spreadsheets.tables import Row, Table, read_table
from models.training.clips import LABELS, Clip
from models.training.layouts import read_layouts

LISTS = ("labels.csv", "manifest.csv")
WORDS = {word: label for label, synonyms in LABELS.items() for word in (label, *synonyms)}
SEXES = {"f": "f", "female": "f", "woman": "f", "w": "f", "m": "m", "male": "m", "man": "m"}
UNKNOWN = {"", "-", "?", "na", "nan", "n/a", "unknown"}
LONGEST_LABEL = 40

Listing = Callable[[Path], dict[str, list[str]]]


def load_corpus(path: str | os.PathLike[str], *, label: str | None = None) -> list[Clip]:
    """Read a CSV file, a folder that holds one of LISTS, or a public corpus's own layout.

    With `label`, every row of the CSV file gets that label, and needs no column for it.
    """
    path = Path(path)
    if not path.is_dir():
        return _read_list(path, label)
    for name in LISTS:
        if (path / name).exists():
            return _read_list(path / name, label)
    if clips := read_layouts(path):
        return clips
    raise QuaverError(
        f"{path} is not laid out like EmoDB, CREMA-D, RAVDESS, EMOVO or SAVEE. List its clips "
        f"in {path / LISTS[0]}, with the columns path, label and speaker."
    )


def load_corpora(paths: Iterable[str | os.PathLike[str]]) -> list[Clip]:
    """Several corpora as one. A clip may be listed twice only if both rows agree."""
    return _distinct(clip for path in paths for clip in load_corpus(path))


def _distinct(clips: Iterable[Clip]) -> list[Clip]:
    by_path: dict[Path, Clip] = {}
    for clip in clips:
        first = by_path.setdefault(clip.path.resolve(), clip)
        if (first.label, first.speaker) != (clip.label, clip.speaker):
            raise QuaverError(
                f"{clip.place}: {clip.path.name} has another label or speaker in {first.place}."
            )
    return list(by_path.values())


def _read_list(path: Path, label: str | None) -> list[Clip]:
    table = read_table(path, ["path", "speaker"] if label else ["path", "label", "speaker"])
    # Lists in one folder are one corpus, so a speaker who is in two of them is still one person.
    corpus = path.resolve().parent.name
    listing = cache(_names_in)
    return _distinct(
        Clip(
            _locate(row, path.parent, listing),
            corpus=_fold(row.cells.get("corpus") or corpus),
            speaker=_fold(row.text("speaker")),
            label=label or _label(row),
            sex=SEXES.get(_fold(row.cells.get("sex", ""))),
            age=_age(table, row),
            case=_fold(row.cells.get("case", "")) or None,
            place=row.place,
            details=row.cells,
        )
        for row in table.rows
    )


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _label(row: Row) -> str:
    word = _fold(row.text("label"))
    if len(word) > LONGEST_LABEL or not word.isprintable():
        raise row.error(f"a label is at most {LONGEST_LABEL} printable characters.")
    return WORDS.get(word, word)


def _age(table: Table, row: Row) -> float | None:
    return None if _fold(row.cells.get("age", "")) in UNKNOWN else table.number(row, "age")


def _names_in(folder: Path) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for path in folder.iterdir():
        names.setdefault(_fold(path.name), []).append(path.name)
    return names


def _locate(row: Row, folder: Path, listing: Listing) -> Path:
    """The clip that a row names. Lists typed on Windows use backslashes and any letter case."""
    written = folder / row.text("path").replace("\\", "/")
    try:
        path = written if written.is_file() else _in_any_case(written, listing)
        if path.is_file():
            return path
    except (OSError, ValueError):
        pass
    raise row.error(f"there is no file {str(written)[:300]}.")


def _in_any_case(written: Path, listing: Listing) -> Path:
    path = Path()
    for part in written.parts:
        names = [part] if (path / part).exists() else listing(path).get(_fold(part), [])
        path /= names[0] if len(names) == 1 else part
    return path
