"""The settings of a node. docs/settings.md explains each."""

import socket
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from streamer.datadir import default_data_dir
from streamer.datadir.address import read_address
from streamer.endpoints import DEFAULT_ENDPOINT, Endpoint, is_loopback
from streamer.errors import StreamerError
from streamer.names import check_name, closest, derive_name, suggest
from streamer.tomlfile import checked, read_toml
from streamer.urls import check_url
from streamer.web.settings import WebSettings

if TYPE_CHECKING:
    from models.model import Model

MOST_SOURCES = 256
STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https")
SHIPPED_MODELS = ("default", "accurate", "paper")
STDIN = Path("-")
DEMO = Path(__file__).with_name("demo.opus")

Port = Annotated[int, Meta(ge=1, le=65535)]
Words = Annotated[str, Meta(pattern=r"\S")]
BaseRate = Annotated[float, Meta(gt=0, lt=1)]
Topic = Annotated[str, Meta(pattern=r"^[\w-]+(/[\w-]+)*\Z", max_length=200)]


class _Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class ModelSettings(_Table, frozen=True):
    name: Words = "default"
    deception: bool = True
    fear_base_rate: BaseRate | None = None
    deception_base_rate: BaseRate = 0.1
    encoder_dir: Path | None = None
    rule_thresholds: dict[str, float] | None = None


class SourceSettings(_Table, frozen=True):
    """A source with no device, URL or file is the default microphone."""

    name: str
    device: Words | None = None
    url: str | None = None
    file: Path | None = None
    channel: Annotated[int, Meta(ge=1, le=64)] | None = None
    loop: bool = False
    silent_alert_minutes: Annotated[float, Meta(ge=1, le=1e6)] = 12 * 60

    @checked
    def __post_init__(self) -> None:
        check_name(self.name)
        if sum(value is not None for value in (self.device, self.url, self.file)) > 1:
            raise StreamerError("give only one of `device`, `url` and `file`.")
        if self.device is not None and "://" in self.device:
            raise StreamerError("`device` names a microphone. Give a stream as `url`.")
        if self.file is not None and any(f"{s}:" in self.file.parts for s in STREAM_SCHEMES):
            raise StreamerError("`file` names a file. Give a stream as `url`.")
        if self.url is not None:
            check_url(self.url, STREAM_SCHEMES)
        if self.loop and self.file in (None, STDIN):
            raise StreamerError("`loop` goes with `file`.")

    @property
    def is_piped(self) -> bool:
        return self.file is not None and (self.file == STDIN or self.file.is_fifo())


class AlertSettings(_Table, frozen=True):
    repeat_s: Annotated[float, Meta(ge=1, le=86400)] = 60
    input_lost_s: Annotated[float, Meta(ge=0, le=86400)] = 5


class MqttSettings(_Table, frozen=True):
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

    @checked
    def __post_init__(self) -> None:
        check_url(self.url, ("mqtts", "mqtt"))
        if (self.ca_file or self.certificate) and not self.url.lower().startswith("mqtts"):
            raise StreamerError("certificates need TLS: start the URL with mqtts://")
        if self.private_key and not self.certificate:
            raise StreamerError("`private_key` goes with `certificate`.")
        if self.password_file and not (self.username or urlsplit(self.url).username):
            raise StreamerError("`password_file` goes with `username`.")


class WebhookSettings(_Table, frozen=True):
    url: str
    token_file: Path | None = None
    ca_file: Path | None = None

    @checked
    def __post_init__(self) -> None:
        check_url(self.url, ("https", "http"))
        if self.ca_file and not self.url.lower().startswith("https"):
            raise StreamerError("`ca_file` needs TLS: start the URL with https://")


class MetricsSettings(_Table, frozen=True):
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


class Settings(_Table, frozen=True):
    node: str = field(default_factory=lambda: derive_name(socket.gethostname()))
    data_dir: Path = field(default_factory=default_data_dir)
    timezone: str | None = None
    publish: str = DEFAULT_ENDPOINT
    control_port: Port | None = None
    keys: bool = False
    retention_days: Annotated[float, Meta(gt=0, le=36500)] | None = None
    model: ModelSettings = ModelSettings()
    sources: Annotated[list[SourceSettings], Meta(max_length=MOST_SOURCES)] = []
    alerts: AlertSettings = AlertSettings()
    mqtt: MqttSettings | None = None
    webhook: WebhookSettings | None = None
    metrics: MetricsSettings | None = None
    web: WebSettings = field(default_factory=WebSettings)

    @checked
    def __post_init__(self) -> None:
        names = [source.name for source in self.sources]
        if len(names) > MOST_SOURCES:
            raise StreamerError(f"a node takes at most {MOST_SOURCES} sources.")
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise StreamerError(f'`sources`: two are named "{twice}". Rename one.')
        for key, check in (("node", check_name), ("publish", Endpoint.parse), ("timezone", _zone)):
            try:
                check(getattr(self, key))
            except StreamerError as error:
                raise StreamerError(f"`{key}`: {error}") from error

    @property
    def uses_keys(self) -> bool:
        return self.keys or not Endpoint.parse(self.publish).is_local

    def local_endpoint(self) -> str:
        """Where this data folder's node is publishing, or else where it would."""
        if (address := read_address(self.data_dir)) and address.is_running:
            return address.endpoint
        return str(Endpoint.parse(self.publish).reachable())

    def source(self, name: str) -> SourceSettings:
        sources = {source.name: source for source in self.sources}
        if name not in sources:
            raise StreamerError(f'no source is named "{name}". {suggest(name, sources)}')
        return sources[name]


def _zone(name: str | None) -> None:
    if name is not None:
        import zoneinfo

        try:
            zoneinfo.ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            nearest = closest(name, zoneinfo.available_timezones()) or "Europe/Rome"
            raise StreamerError(
                f'"{name}" is not a time zone. Write it like "{nearest}".'
            ) from None


def load_settings(
    config: Path | None = None, *, data_dir: Path | None = None, model: str | None = None
) -> Settings:
    """The file's settings, or the defaults, with the command line's options laid over them."""
    given = {"data_dir": data_dir.absolute()} if data_dir else {}
    settings = read_toml(config, Settings, given) if config else Settings(**given)  # type: ignore[arg-type]
    if config and model is None and (beside := config.parent / settings.model.name).exists():
        # A bundle's path, like every other, counts from the file; a bare name is a shipped one.
        model = str(beside) if settings.model.name not in SHIPPED_MODELS else None
    return replace(settings, model=replace(settings.model, name=model)) if model else settings


def load_configured_model(settings: ModelSettings, *, annotations: bool = False) -> "Model":
    from models.model import load_model

    return load_model(
        settings.name,
        deception=settings.deception,
        fear_base_rate=settings.fear_base_rate,
        deception_base_rate=settings.deception_base_rate,
        encoder_dir=settings.encoder_dir,
        rule_thresholds=settings.rule_thresholds,
        annotations=annotations,
    )
