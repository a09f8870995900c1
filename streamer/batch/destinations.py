"""Where the file that is made from each recording goes."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dsp.errors import QuaverError
from streamer.batch.files import Recording


class Destinations:
    """A path with one of the suffixes is one recording's file, and replaces any that is there.

    Any other path is a folder, laid out like the recordings. A file in it is replaced only if
    `replaceable`, as it may be someone's own work.
    """

    def __init__(
        self,
        path: Path,
        recordings: Sequence[Recording],
        suffixes: Sequence[str],
        *,
        replaceable: bool = False,
    ) -> None:
        named = path.suffix.lower() in map(str.lower, suffixes) and not path.is_dir()
        self._mode = "wb" if named or replaceable else "xb"
        self.suffix = path.suffix if named else suffixes[0]
        sources = {each.path: Path(os.path.abspath(each.path)) for each in recordings}  # noqa: PTH100
        if named and len(sources) > 1:
            raise QuaverError(f"{path} can hold one recording, not {len(sources)}. Name a folder.")
        if not named and (path.is_file() or (path.suffix[1:].isalpha() and not path.is_dir())):
            raise QuaverError(f"{path} must be a folder, or end in {' or '.join(suffixes)}.")
        root = os.path.commonpath([source.parent for source in sources.values()])
        stems = Counter(source.with_suffix("") for source in sources.values())
        self._paths = {}
        for given, source in sources.items():
            stem = source.with_suffix("") if stems[source.with_suffix("")] == 1 else source
            self._paths[given] = path if named else path / f"{stem.relative_to(root)}{self.suffix}"
        (path.parent if named else path).mkdir(parents=True, exist_ok=True)

    def write(self, recording: Recording, content: bytes, tag: str = "") -> None:
        """`tag` goes before the suffix."""
        path = self._paths[recording.path]
        path = path.with_stem(path.stem + tag)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(self._mode) as file:
                file.write(content)
        except FileExistsError:
            raise QuaverError(
                f"{path} is there already. Remove it, or name another folder"
            ) from None
        except OSError as error:
            raise QuaverError(f"cannot write {path}: {error.strerror}") from error
