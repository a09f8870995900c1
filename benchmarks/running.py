"""A real `quaver listen` to measure, with a subscriber in this process."""

import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from streamer import subscribe
from streamer.datadir import memory_path, write_private
from streamer.datadir.address import read_address
from streamer.subscriber import Subscription
from tests.streamer.rig import QUAVER, children, eventually, expect


class Running:
    def __init__(
        self, process: subprocess.Popen[bytes], events: Subscription, began: float
    ) -> None:
        self.process, self.events = process, events
        expect(events, state="listening")
        self.start_s = time.monotonic() - began

    def cpu_s(self) -> float:
        """Of the node and its capture processes, from the scheduler's own nanoseconds."""
        tasks = [task for process in self._processes() for task in process.glob("task/*/schedstat")]
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    def memory_mb(self, field: str = "VmHWM") -> float:
        """The peak, or another field. Pages that the processes share count for each."""
        texts = [(process / "status").read_text() for process in self._processes()]
        return sum(int(re.findall(rf"{field}:\s*(\d+)", text)[0]) for text in texts) * 1024 / 1e6

    def _processes(self) -> list[Path]:
        return [Path(f"/proc/{self.process.pid}"), *children(self.process.pid)]


@contextmanager
def running(
    *arguments: object, settings: str = "", memories: Mapping[str, bytes] | None = None
) -> Iterator[Running]:
    """`memories` holds what some sources have already learned."""
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder, "node.toml")).write_text(settings)
        for source, memory in (memories or {}).items():
            write_private(memory_path(Path(folder), source), memory)
        place = ("--config", config, "--data-dir", folder, "--publish", "tcp://127.0.0.1:*")
        command = [*QUAVER, "listen", "--quiet", *map(str, (*place, *arguments))]
        began = time.monotonic()
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                endpoint = eventually(lambda: read_address(Path(folder))).endpoint
                with subscribe(endpoint, since=0, data_dir=Path(folder), quiet_s=600) as events:
                    yield Running(process, events, began)
            finally:
                process.terminate()


def looping(name: object, path: Path) -> str:
    return f"[[sources]]\nname = '{name}'\nfile = '{path}'\nloop = true\n"


def models() -> list[str]:
    """Those to measure. Loading each here also compiles and downloads ahead of any stopwatch."""
    from dsp.errors import QuaverError
    from models.model import load_model
    from models.room.room_analyzer import warm_up

    usable = []
    for name in ("default", "accurate"):
        try:
            warm_up(load_model(name))
            usable.append(name)
        except QuaverError as error:
            print(f"  {name} is left out: {error}")
    return usable
