"""The tables of the settings file that each switch on an output."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from streamer.errors import StreamerError
from streamer.net.endpoints import is_loopback
from streamer.net.urls import check_url
from streamer.settings.fields import Port, Table, Topic, Words
from streamer.settings.hours import Hours, check_hours
from streamer.settings.tomlfile import checked


class MqttSettings(Table, frozen=True):
    url: str
    username: str | None = None
    password_file: Path | None = None
    ca_file: Path | None = None
    certificate: Path | None = None
    private_key: Path | None = None
    prefix: Topic = "quaver"
    discovery: bool = True
    discovery_prefix: Topic = "homeassistant"
    acknowledge: bool = True
    pause: bool | None = None  # like `acknowledge`, unless given
    events: tuple[Literal["utterance", "status", "alert"], ...] = ("utterance", "status", "alert")
    version: Literal[3, 5] = 5

    @checked
    def __post_init__(self) -> None:
        check_url(self.url, ("mqtts", "mqtt"))
        if (self.ca_file or self.certificate) and not self.url.lower().startswith("mqtts"):
            raise StreamerError("certificates need TLS: start the URL with mqtts://")
        if self.private_key and not self.certificate:
            raise StreamerError("`private_key` goes with `certificate`.")
        if self.password_file and not (self.username or urlsplit(self.url).username):
            raise StreamerError("`password_file` goes with `username`.")

    @property
    def takes_pauses(self) -> bool:
        return self.acknowledge if self.pause is None else self.pause


class WebhookSettings(Table, frozen=True):
    url: str
    token_file: Path | None = None
    ca_file: Path | None = None

    @checked
    def __post_init__(self) -> None:
        check_url(self.url, ("https", "http"))
        if self.ca_file and not self.url.lower().startswith("https"):
            raise StreamerError("`ca_file` needs TLS: start the URL with https://")


class NotifySettings(Table, frozen=True):
    """One tier of people, who are told through Apprise."""

    url: Words
    name: Words | None = None
    after_s: Annotated[float, Meta(ge=0, le=86400)] = 0
    only: Literal["calls", "faults"] | None = None
    hours: Hours | None = None
    repeat_s: Annotated[float, Meta(ge=1, le=86400)] = 600

    @checked
    def __post_init__(self) -> None:
        check_hours(self.hours)


class MetricsSettings(Table, frozen=True):
    port: Port
    host: str = "127.0.0.1"
    certificate: Path | None = None
    private_key: Path | None = None
    client_ca_file: Path | None = None

    @checked
    def __post_init__(self) -> None:
        files = (self.certificate, self.private_key, self.client_ca_file)
        if not all(files) and (any(files) or not is_loopback(self.host)):
            raise StreamerError(
                "beyond loopback, Prometheus must show a certificate: "
                "give all of `certificate`, `private_key` and `client_ca_file`."
            )
