"""Checks of the ports, the disk and the clock. None changes anything."""

import os
import shutil
import socket
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from streamer.client import Client
from streamer.datadir import is_writable, log_path, nearest_existing
from streamer.datadir.address import read_address
from streamer.datadir.keys import Keyring
from streamer.doctor.finding import Finding
from streamer.errors import StreamerError
from streamer.log.database import reading
from streamer.log.reader import LogReader
from streamer.messages.protocol import NodeState
from streamer.net.endpoints import Endpoint
from streamer.settings import Settings

LOW_DISK_MB = 500
FULL_DISK_MB = 10


def running_node(settings: Settings) -> NodeState | None:
    if (address := read_address(settings.data_dir)) and address.is_running:
        with suppress(StreamerError):
            return Client(address.endpoint, data_dir=settings.data_dir, timeout_s=1).state()
    return None


def check_ports(settings: Settings, running: NodeState | None) -> Iterator[Finding]:
    publish = Endpoint.parse(settings.publish)
    ports = {
        "publish": (publish.host, publish.port),
        "control": (publish.host, settings.control_port),
        "web": (settings.web.host, settings.web.port),
        "metrics": (settings.metrics.host, settings.metrics.port) if settings.metrics else ("", 0),
    }
    if running:
        yield Finding("ok", "ports", f'the node "{running.node}" is running and answers')
    for name, (host, port) in ports.items():
        if port and not running:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            try:
                socket.create_server((host.strip("[]*"), port), family=family).close()
                yield Finding("ok", f"port {name}", f"{host}:{port} is free")
            except OSError as error:
                cause = str(error.strerror).partition(" (")[0]
                advice = "Stop what holds it (`ss -ltnp`), or change the settings."
                yield Finding("FAILED", f"port {name}", f"{host}:{port}: {cause}. {advice}")
    if settings.uses_keys:
        yield _check_keys(Keyring(settings.data_dir))


def check_disk(settings: Settings) -> Iterator[Finding]:
    folder = settings.data_dir.absolute()
    free_mb = shutil.disk_usage(nearest_existing(folder)).free // 1_000_000
    if not is_writable(folder):
        yield Finding("FAILED", "disk", f"cannot write to {folder}. Change `data_dir`.")
    elif free_mb < LOW_DISK_MB:
        detail = f"only {free_mb} MB free for {folder}. Free some, or lower `retention_days`."
        yield Finding("FAILED" if free_mb < FULL_DISK_MB else "warning", "disk", detail)
    else:
        yield Finding("ok", "disk", f"{free_mb:,} MB free for {folder}")
    private = [*folder.glob("*.db*"), *folder.glob("keys/*"), *folder.glob("*/*.json")]
    if exposed := next((p for p in private if p.exists() and p.stat().st_mode & 0o077), None):
        yield Finding("FAILED", "privacy", f"others can read {exposed}. Run: chmod -R go= {folder}")
    if os.access(log_path(folder), os.F_OK):
        yield _check_log(log_path(folder))


def check_clock(settings: Settings) -> Finding:
    now = f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}"
    advice = "Switch on network time: timedatectl set-ntp true"
    known = Path(__file__).stat().st_mtime
    with suppress(StreamerError, OSError):
        for status in LogReader(settings.data_dir).history("status", limit=1):
            known = max(known, status.time.timestamp())
    if time.time() < known - 3600:
        return Finding("FAILED", "clock", f"{now} is earlier than this node's own files. {advice}")
    answer = ""
    with suppress(OSError, subprocess.SubprocessError):
        command = ["timedatectl", "show", "--property=NTPSynchronized", "--value"]
        answer = subprocess.run(command, capture_output=True, text=True, timeout=3).stdout.strip()
    if answer == "no":
        return Finding("warning", "clock", f"{now}, not synchronised. {advice}")
    return Finding(
        "ok", "clock", f"{now}, " + ("synchronised" if answer else "see that it is right")
    )


def _check_keys(keyring: Keyring) -> Finding:
    try:
        if not keyring.own():
            return Finding("FAILED", "keys", "this node needs a key. Run `quaver keys new`.")
        if not (count := len(keyring.peers().allowed)):
            return Finding("warning", "keys", "no subscriber is allowed. Run `quaver keys allow`.")
    except StreamerError as error:
        return Finding("FAILED", "keys", str(error))
    return Finding("ok", "keys", f"{count} subscriber(s) allowed")


def _check_log(path: Path) -> Finding:
    try:
        with reading(path) as connection:
            (verdict,) = (
                connection.execute("PRAGMA quick_check(1)").fetchone() if connection else ("ok",)
            )
    except StreamerError as error:
        return Finding("FAILED", "log", str(error))
    except sqlite3.Error as error:
        verdict = str(error)
    if verdict == "ok":
        return Finding("ok", "log", f"{path.stat().st_size / 1e6:,.0f} MB, sound")
    advice = "Stop the node and move the file away; numbering goes on in a new one."
    return Finding("FAILED", "log", f"{path} is damaged: {verdict.splitlines()[-1]}. {advice}")
