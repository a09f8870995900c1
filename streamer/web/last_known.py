"""A node's name and rooms, so that a dashboard that starts without it can say who is unheard."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from streamer.datadir import write_private
from streamer.datadir.json_file import recall_json
from streamer.errors import StreamerError


class LastKnown(Struct, frozen=True):
    node: str
    display_names: dict[str, str]  # by source


def remember(path: Path, known: LastKnown) -> None:
    if known != recall_json(path, LastKnown):
        with suppress(OSError, StreamerError):  # a full disk must not stop the dashboard
            write_private(path, msgspec.json.encode(known))
