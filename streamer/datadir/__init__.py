"""The folder where a node keeps its log, keys and baselines, readable by its owner alone."""

import glob
import logging
import os
import tempfile
from pathlib import Path

from streamer.errors import StreamerError

logger = logging.getLogger(__name__)


def default_data_dir() -> Path:
    if named := os.environ.get("QUAVER_DATA_DIR"):
        return Path(named)
    import platformdirs

    folder = platformdirs.user_data_path("quaver", appauthor=False)
    if folder.is_absolute() and is_writable(folder):
        return folder
    stand_in = Path(tempfile.gettempdir(), f"quaver-{os.getuid()}")
    stand_in.mkdir(mode=0o700, exist_ok=True)
    if stand_in.lstat().st_uid != os.getuid():
        raise StreamerError(f"cannot write to {folder}. Name another folder with --data-dir.")
    logger.warning(
        "cannot write to %s; using %s, which a reboot may empty. Name another with --data-dir.",
        folder,
        stand_in,
    )
    return stand_in


def nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))


def is_writable(folder: Path) -> bool:
    """Whether the folder can be written to, or else made."""
    nearest = nearest_existing(folder)
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def log_path(data_dir: Path) -> Path:
    return data_dir / "events.db"


def baseline_path(data_dir: Path, source: str) -> Path:
    return data_dir / "baselines" / f"{source}.json"


def memory_path(data_dir: Path, source: str) -> Path:
    """Of the statistics that a source's listener has learnt about its room."""
    return data_dir / "rooms" / f"{source}.json"


def make_private_folder(folder: Path) -> None:
    """Create a folder, and any that it lies in, for the owner alone."""
    try:
        for path in (*reversed(folder.parents), folder):
            if not path.is_dir():
                path.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise StreamerError(f"cannot create the folder {folder}: {error.strerror}") from error


def write_private(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that a power cut leaves the old content or the new."""
    make_private_folder(path.parent)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def delete_private(path: Path) -> None:
    """Delete a file, and any draft of it that a power cut left behind."""
    for each in (path, *path.parent.glob(f".{glob.escape(path.name)}.*")):
        each.unlink(missing_ok=True)
