"""Where the node of a data folder last published, so that commands beside it need not be told."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from streamer.datadir import write_private
from streamer.datadir.json_file import recall_json


class Address(msgspec.Struct, frozen=True):
    endpoint: str
    keys: bool
    pid: Annotated[int, msgspec.Meta(gt=0, lt=2**31)]

    @property
    def is_running(self) -> bool:
        try:
            os.kill(self.pid, 0)
        except OSError as error:
            return isinstance(error, PermissionError)
        return True


def read_address(data_dir: Path) -> Address | None:
    return recall_json(data_dir / "address.json", Address)


def write_address(data_dir: Path, address: Address) -> None:
    with suppress(OSError):  # a full disk must not keep the node from starting
        write_private(data_dir / "address.json", msgspec.json.encode(address))
