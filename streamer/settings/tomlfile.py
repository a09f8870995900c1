"""Reads a TOML file into typed records, and explains a mistake by its key."""

import functools
import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from streamer.errors import StreamerError
from streamer.names import closest, suggest

LARGEST_BYTES = 1_000_000
_KINDS = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "object": "a [table]",
    "array": "a list in [square brackets]",
}

Record = TypeVar("Record", bound=msgspec.Struct)


class _Invalid(StreamerError, ValueError):
    """msgspec adds the key to a ValueError; in Python code it is an error like any other."""


def checked(check: Callable[[Any], None]) -> Callable[[Any], None]:
    """For a `__post_init__` that raises StreamerError."""

    @functools.wraps(check)
    def run(record: Any) -> None:
        try:
            check(record)
        except StreamerError as error:
            raise _Invalid(str(error)) from error

    return run


def read_toml(path: Path, kind: type[Record], overrides: Mapping[str, Any]) -> Record:
    """Paths in the file count from its folder."""
    import tomllib

    def to_path(_: type, value: Any) -> Path:
        if not isinstance(value, str | Path) or value == "" or "\0" in str(value):
            raise ValueError("expected a path in quotes.")
        return Path(value) if value == "-" else path.absolute().parent / _home(value)

    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_BYTES + 1)
        if len(text) > LARGEST_BYTES:
            raise StreamerError(f"{path} is over 1 MB, so it is not a settings file.")
        table = tomllib.loads(text) | dict(overrides)
        return msgspec.convert(table, kind, strict=False, dec_hook=to_path)
    except OSError as error:
        raise StreamerError(f"cannot read the settings in {path}: {error.strerror}") from error
    except UnicodeError:
        raise StreamerError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except msgspec.ValidationError as error:
        raise StreamerError(f"{path}: {_explain(str(error), kind)}") from None
    except (ValueError, RecursionError) as error:
        raise StreamerError(f"{path}: {_explain_syntax(str(error), text)}") from None


def _home(value: str | Path) -> Path:
    try:
        return Path(value).expanduser()
    except RuntimeError:
        raise ValueError("there is no such home folder. Write the whole path.") from None


def _explain_syntax(message: str, text: str) -> str:
    """Names the key on the faulty line, but not its value, which may be a password."""
    number = re.search(r"at line (\d+)", message)
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    key = re.match(r"\s*([\w.-]+)\s*=", line)
    hint = "Write `key = value`, and start a comment with #."
    if not line.replace("\t", " ").isprintable():
        hint = "The line has an invisible character, such as a no-break space. Type it again."
    elif "overwrite" in message or "twice" in message:
        hint = "Give each key and [table] once; each source starts with [[sources]]."
    elif key:
        hint = "Text goes in straight quotes (\"...\", or '...' if it has a backslash); true and "
        hint += "false are lower case; numbers have a decimal point and no unit."
    return f"{f'`{key[1]}`: ' if key else ''}{message}. {hint}"


def _explain(message: str, kind: type) -> str:
    problem, _, place = message.partition(" - at `$")
    place = place.strip(".`")
    table = re.sub(r"\[.*?\]", "", place)
    place = re.sub(r"\[(\d+)\]", lambda index: f"[{int(index[1]) + 1}]", place)
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.S):
        key = f"{place}.{unknown[1]}".lstrip(".")
        return f"`{key}` is not a setting. {_locate(unknown[1], table, table_keys(kind))}"
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"`{place}.{missing[1]}` is missing. Add it."
    if choice := re.fullmatch(r"Invalid enum value '?(.*?)'?", problem, re.S):
        names = map(str, _types(kind)[table].values)
        return f'`{place}`: "{choice[1]}" is not a choice. {suggest(choice[1], names)}'
    if problem.endswith(r"matching regex '\\S'"):
        return f"`{place}` is empty. Fill it in, or leave it out."
    if wrong := re.fullmatch(r"Expected `(\w+)[^`]*`(, got `\w+`)?(.*)", problem):
        problem = f"expected {_KINDS.get(wrong[1], wrong[1])}{wrong[3]}."
        if inner := table_keys(kind).get(table):
            header = f"[[{table}]]" if wrong[1] == "array" or "[" in place else f"[{table}]"
            problem = f"write {header} on a line, and `{inner[0]} = ...` under it."
        elif choices := getattr(_types(kind).get(table), "values", None):
            problem += f" Choose from: {', '.join(map(json.dumps, choices))}."
    return f"`{place}`: {problem}" if place else problem


def _locate(word: str, table: str, keys: dict[str, list[str]]) -> str:
    homes = [other for other, names in keys.items() if word in names]
    if homes and not closest(word, [key for key in keys[table] if word in key]):
        where = f"under [{homes[0]}]" if homes[0] else "at the top, above the first [table]"
        return f"It belongs {where}."
    longer = [key for key in keys[table] if key.startswith(f"{word.lower()}_")]
    return suggest(longer[0] if longer else word, keys[table])


def table_keys(kind: type) -> dict[str, list[str]]:
    """The keys of each table, with those of the top level under the empty name."""
    return {
        name: [field.name for field in info.fields]
        for name, info in _types(kind).items()
        if hasattr(info, "fields")
    }


def _types(kind: type) -> dict[str, Any]:
    """msgspec's description of each table and key, or of its items, by dotted name."""
    from msgspec import inspect

    def walk(info: inspect.Type, name: str) -> dict[str, inspect.Type]:
        if isinstance(info, inspect.UnionType):
            return walk(info.types[0], name)
        if isinstance(info, inspect.CollectionType):
            return walk(info.item_type, name)
        found = {name: info}
        for field in info.fields if isinstance(info, inspect.StructType) else ():
            found |= walk(field.type, f"{name}.{field.name}".lstrip("."))
        return found

    return walk(inspect.type_info(kind), "")
