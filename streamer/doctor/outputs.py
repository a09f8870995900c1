"""Checks of the outputs. They connect as the node would, but a test alert would page someone."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import asdict

from streamer.doctor.finding import Finding
from streamer.errors import StreamerError, import_extra
from streamer.net.endpoints import is_loopback
from streamer.net.urls import host_of
from streamer.outputs.mqtt import broker_client
from streamer.outputs.webhook import Receiver
from streamer.settings import Settings
from streamer.settings.output import MqttSettings, WebhookSettings

ANSWER_S = 5


def check_files(settings: Settings) -> Iterator[Finding]:
    """The passwords and certificates that the settings name."""
    for table in ("mqtt", "webhook", "metrics", "web"):
        values = getattr(settings, table)
        for key, path in asdict(values).items() if values else ():
            if isinstance(path, Path) and not os.access(path, os.R_OK):
                yield Finding("FAILED", f"{table}.{key}", f"cannot read {path}. Does it exist?")


def check_extras(settings: Settings) -> Iterator[Finding]:
    for wanted, module, extra in (
        (settings.metrics, "prometheus_client", "metrics"),
        (settings.web.port is not None, "aiohttp", "web"),
    ):
        try:
            if wanted:
                import_extra(module, extra, f"[{extra}]")
        except StreamerError as error:
            yield Finding("FAILED", extra, str(error))


def check_outputs(settings: Settings) -> Iterator[Finding]:
    for name, output in (("mqtt", settings.mqtt), ("webhook", settings.webhook)):
        if output is None:
            continue
        try:
            outcome = _log_in(output) if isinstance(output, MqttSettings) else _reach(output)
        except StreamerError as error:
            yield Finding("FAILED", name, f"{str(error).rstrip('.')}. Check [{name}].")
            continue
        url, host = urlsplit(output.url), host_of(output.url)
        if url.scheme.endswith("s") or is_loopback(str(url.hostname)):
            yield Finding("ok", name, f"{host} {outcome}")
        else:
            advice = f"Use {url.scheme}s:// instead."
            yield Finding("warning", name, f"events go to {host} unencrypted. {advice}")


def _log_in(settings: MqttSettings) -> str:
    client, host = broker_client(settings), host_of(settings.url)
    answers: list[Any] = []
    client.on_connect = lambda _client, _data, _flags, reason, _more: answers.append(reason)
    try:
        client.reconnect()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "no answer"
        raise StreamerError(f"cannot connect to {host}: {cause}") from None
    deadline = time.monotonic() + ANSWER_S
    while not answers and client.socket() and time.monotonic() < deadline:
        client.loop(0.1)
    client.disconnect()
    if not answers:
        raise StreamerError(f"{host} does not answer as a broker, with this scheme on this port")
    if answers[0].is_failure:
        raise StreamerError(f"{host} refuses this node: {answers[0]}")
    return "lets this node in"


def _reach(settings: WebhookSettings) -> str:
    with Receiver(settings).connection():
        return "can be reached"
