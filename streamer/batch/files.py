"""Finds the recordings among the files and folders that a user names."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

logger = logging.getLogger(__name__)

# Only folders are filtered by these. A file that is named is tried whatever it is called.
_AUDIO = "3ga aac ac3 aif aifc aiff amr ape au awb caf dss eac3 flac g722 gsm m4a m4b mka mp2 mp3"
_AUDIO += " oga ogg opus qcp rf64 sph spx w64 wav wave weba wma wv"
_VIDEO = "3g2 3gp asf avi dav flv m2ts m4v mkv mov mp4 mpeg mpg mts ogv ts webm wmv"
SUFFIXES = frozenset(f".{suffix}" for suffix in f"{_AUDIO} {_VIDEO}".split())

RAW_SUFFIXES = frozenset((".raw", ".pcm", ".ul", ".ulaw", ".al", ".alaw", ".sw"))


class Recording(NamedTuple):
    path: Path
    size: int = 0  # bytes
    fault: str = ""  # known already: reported in its place among the others

    @property
    def name(self) -> str:
        """The path as valid Unicode, which a file's name need not be."""
        return os.fsencode(self.path).decode(errors="backslashreplace")


def find_recordings(paths: Iterable[Path], *, raw: bool = False) -> list[Recording]:
    """The files in the order given, with each folder's, at any depth, in order of name."""
    found: list[Recording] = []
    passed_over: Counter[str] = Counter()
    for path in paths:
        if path == Path("-"):
            found.append(Recording(Path("/dev/stdin")))
        elif os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where it may not look)
            empty = Recording(path, fault="the folder holds no audio or video files")
            found += list(
                _walk(path, RAW_SUFFIXES if raw else SUFFIXES, passed_over, frozenset())
            ) or [empty]
        else:
            found.append(_sized(path))
    if passed_over:
        kinds = ", ".join(f"{count} {suffix}" for suffix, count in passed_over.most_common(5))
        logger.info("passed over %d file(s) not taken for audio: %s", passed_over.total(), kinds)
    return found


def _walk(
    folder: Path, suffixes: frozenset[str], passed_over: Counter[str], above: frozenset[Path]
) -> Iterator[Recording]:
    try:
        real = folder.resolve()
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        yield _faulty(folder, error)
        return
    if real in above:  # a link back up
        return
    for entry in entries:
        if entry.name.startswith("."):  # such as the ._clip.wav that macOS leaves on a shared disk
            continue
        path = folder / entry.name
        if os.path.isdir(entry):  # noqa: PTH112
            yield from _walk(path, suffixes, passed_over, above | {real})
        elif path.suffix.lower() in suffixes and (entry.is_symlink() or entry.is_file()):
            yield _sized(path)
        else:
            passed_over[path.suffix.lower() or "without a suffix"] += 1


def _sized(path: Path) -> Recording:
    try:
        return Recording(path, path.stat().st_size)
    except OSError as error:
        return _faulty(path, error)


def _faulty(path: Path, error: OSError) -> Recording:
    return Recording(path, fault=str(error.strerror).lower())
