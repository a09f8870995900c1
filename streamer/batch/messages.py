"""What the work on a file tells the terminal, perhaps from another process."""

from collections.abc import Callable
from typing import NamedTuple

from streamer.batch.files import Recording


class Report(NamedTuple):
    rows: str = ""
    done_bytes: int = 0  # since the last report
    done_files: int = 0
    note: str = ""
    failed: bool = False


Send = Callable[[Report], None]
Work = Callable[[Recording, Send], None]
