"""Checks that sound, which is only ever in memory, cannot reach the disk."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from streamer.datadir.address import read_address
from streamer.doctor.finding import Finding
from streamer.settings import Settings

PROC, CGROUPS = Path("/proc"), Path("/sys/fs/cgroup")


def check_memory(settings: Settings) -> Iterator[Finding]:
    if swaps := _read(PROC / "swaps"):
        yield _check_swap(settings, [line.split()[0] for line in swaps.splitlines()[1:]])
    if (controllers := _read(CGROUPS / "cgroup.controllers")) and "memory" not in controllers:
        yield Finding(
            "warning",
            "memory limit",
            "the kernel's memory controller is off, so systemd cannot limit a node's memory. On a "
            "Raspberry Pi, add cgroup_enable=memory to /boot/firmware/cmdline.txt and reboot.",
        )


def _check_swap(settings: Settings, areas: list[str]) -> Finding:
    on_disk = [area for area in areas if _is_on_disk(area)]
    if not on_disk:
        return Finding("ok", "swap", "none on a disk")
    address = read_address(settings.data_dir)
    status = _read(PROC / str(address.pid) / "status") if address and address.is_running else ""
    if re.search(r"^VmLck:\s*[1-9]", status, re.MULTILINE):
        return Finding("ok", "swap", "the running node's memory is locked")
    advice = "Run the node from configs/quaver.service, which locks its memory, or: swapoff -a"
    return Finding("warning", "swap", f"sound could be swapped out to {on_disk[0]}. {advice}")


def _is_on_disk(area: str) -> bool:
    """zram is compressed memory, unless it writes idle pages back to a disk."""
    if not area.startswith("/dev/zram"):
        return True
    return _read(Path("/sys/block", Path(area).name, "backing_dev")).strip() not in ("", "none")


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text()
    return ""
