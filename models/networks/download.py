"""Fetches some of the tensors of a safetensors file on the hub, a piece at a time."""

import json
import logging
import time
from pathlib import Path

from huggingface_hub import constants, get_session, hf_raise_for_status
from huggingface_hub.utils import WeakFileLock, build_hf_headers

PIECE = 1 << 21  # bytes: all that a broken link can lose
RETRY_AFTER_S = (0.5, 2.0, 5.0)


def fetch_tensors(url: str, prefixes: tuple[str, ...], path: Path) -> None:
    """Write a safetensors file of those so named. A download that was stopped goes on."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with WeakFileLock(path.with_suffix(".lock")):
        if path.exists():  # another process has just fetched it
            return
        header, pieces = _plan(url, prefixes)
        megabytes = sum(size for _, size in pieces) / 1e6
        logging.getLogger(__name__).warning("Downloading %.0f MB of %s, this once.", megabytes, url)
        with path.with_suffix(".part").open("ab") as file:
            file.write(header[file.tell() :])
            end = len(header)
            for start, size in pieces:
                end += size
                if (missing := end - file.tell()) > 0:
                    file.write(_fetch(url, start + size - missing, missing))
        path.with_suffix(".part").replace(path)


def _plan(url: str, prefixes: tuple[str, ...]) -> tuple[bytes, list[tuple[int, int]]]:
    """The new file's header, and the start and size of each piece of the old that follows it."""
    length = int.from_bytes(_fetch(url, 0, 8), "little")
    entries = json.loads(_fetch(url, 8, length))
    wanted = {name: entry for name, entry in entries.items() if name.startswith(prefixes)}
    pieces, written = [], 0
    for entry in wanted.values():
        first, end = (8 + length + offset for offset in entry["data_offsets"])
        pieces += [(start, min(PIECE, end - start)) for start in range(first, end, PIECE)]
        entry["data_offsets"] = [written, written := written + end - first]
    header = json.dumps(wanted).encode()
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header, pieces


def _fetch(url: str, start: int, size: int, waits_s: tuple[float, ...] | None = None) -> bytes:
    waits_s = RETRY_AFTER_S if waits_s is None else waits_s
    headers = build_hf_headers() | {"Range": f"bytes={start}-{start + size - 1}"}
    try:
        response = get_session().get(
            url, headers=headers, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT
        )
        hf_raise_for_status(response)
    except Exception:  # the hub's client raises many unrelated kinds
        if not waits_s:
            raise
        time.sleep(waits_s[0])
        return _fetch(url, start, size, waits_s[1:])
    if len(response.content) != size:
        raise OSError(f"{url} did not send the bytes that were asked for")
    return response.content
