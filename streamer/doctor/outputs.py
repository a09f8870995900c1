"""Checks of the outputs. They connect as the node would, but a test alert would page someone."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import asdict

from streamer.datadir.address import read_address
from streamer.doctor.finding import Finding
from streamer.errors import StreamerError, import_extra
from streamer.events import NODE_ITSELF, SCHEMA, encode
from streamer.net.endpoints import is_loopback
from streamer.net.urls import host_of
from streamer.outputs.mqtt.homeassistant import config_topics
from streamer.outputs.mqtt.session import Broker, Message, describe_refusals
from streamer.outputs.mqtt.topics import Topics
from streamer.outputs.notify.service import Service
from streamer.outputs.notify.tier import labelled
from streamer.outputs.receiver import Receiver
from streamer.settings import Settings
from streamer.settings.hours import uncovered
from streamer.settings.output_tables import MqttSettings, NotifySettings, WebhookSettings
from streamer.web.staff import Staff


def check_files(settings: Settings) -> Iterator[Finding]:
    """The passwords and certificates that the settings name, and the dashboard's logins."""
    for table in ("mqtt", "webhook", "metrics", "web"):
        values = getattr(settings, table)
        for key, path in asdict(values).items() if values else ():
            is_read = isinstance(path, Path) and (table, key) != ("web", "password_file")
            if is_read and not os.access(path, os.R_OK):
                yield Finding("FAILED", f"{table}.{key}", f"cannot read {path}. Does it exist?")
    if settings.web.port is not None and (advice := Staff(settings.data_dir).advice(settings.web)):
        yield Finding("FAILED", "staff", advice)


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
    for label, table in labelled(settings).items():
        yield _check_tier(label, table)
    listening = [source.hours for source in settings.sources] or [None]
    told = [table.hours for table in settings.notify if table.only != "faults"]
    if settings.notify and (gap := uncovered(listening, told)):
        advice = "Unless someone watches the dashboard then, change a table's `hours` or `only`."
        yield Finding("warning", "notify", f"no phone is told of a call during {gap}. {advice}")
    for name, output in (("mqtt", settings.mqtt), ("webhook", settings.webhook)):
        if output is None:
            continue
        try:
            outcome = (
                _probe(output, settings) if isinstance(output, MqttSettings) else _reach(output)
            )
        except StreamerError as error:
            yield Finding("FAILED", name, f"{str(error).rstrip('.')}. Check [{name}].")
            continue
        url, host = urlsplit(output.url), host_of(output.url)
        if url.scheme.endswith("s") or is_loopback(str(url.hostname)):
            yield Finding("ok", name, f"{host} {outcome}")
        else:
            advice = f"Use {url.scheme}s:// instead."
            yield Finding("warning", name, f"events go to {host} unencrypted. {advice}")


def _check_tier(label: str, table: NotifySettings) -> Finding:
    try:
        name = Service(table.url, label).name
    except StreamerError as error:
        return Finding("FAILED", label, str(error).removeprefix(f"{label}: "))
    return Finding("ok", label, f"the URL suits {name}. `quaver test-alert` sends to it")


def _probe(mqtt: MqttSettings, settings: Settings) -> str:
    """A broker tells what its access list refuses only when something is published."""
    broker, topics = Broker(mqtt), Topics(mqtt.prefix, settings.node)
    rooms = [source.name for source in settings.sources]
    probe = encode({"schema": SCHEMA, "type": "probe", "node": settings.node})
    messages = [Message(topics.of(kind, room), probe) for kind in mqtt.events for room in rooms]
    if "alert" in mqtt.events:
        messages.append(Message(topics.of("alert", NODE_ITSELF), probe))
    # Home Assistant acts on the state and discovery of a room, so these name no room.
    messages.append(Message(topics.of("room", NODE_ITSELF), probe))
    configs = config_topics(mqtt, settings.node, NODE_ITSELF).values() if mqtt.discovery else []
    messages += (Message(topic, b"") for topic in (topics.presence, *configs))
    address = read_address(settings.data_dir)
    truth = b"online" if address and address.is_running else b"offline"
    messages.append(Message(topics.availability, truth))
    with broker.connect() as session:
        refused = [message.topic for message in session.publish(messages)]
    if complaint := describe_refusals(broker.host, refused):
        raise StreamerError(complaint)
    return "lets this node in" + (", and takes its topics" if mqtt.version == 5 else "")


def _reach(settings: WebhookSettings) -> str:
    Receiver(settings).reach()
    return "can be reached"
