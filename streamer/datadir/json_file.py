"""Reads the small JSON files of a data folder."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from streamer.errors import StreamerError
from streamer.events import MALFORMED

Stored = TypeVar("Stored")


def read_json(path: Path, kind: type[Stored], *, made_by: str) -> Stored | None:
    """None if there is no such file. Damage is an error, which names the command `made_by`."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise StreamerError(f"cannot read {path}: {error.strerror}") from error
    except MALFORMED as error:
        raise StreamerError(
            f"{path} is damaged ({error}). Restore it, or delete it and use `{made_by}` again."
        ) from None


def recall_json(path: Path, kind: type[Stored]) -> Stored | None:
    """For a file that Quaver can do without: None if it cannot be read, for whatever reason."""
    with suppress(OSError, *MALFORMED):
        return msgspec.json.decode(path.read_bytes(), type=kind)
    return None
