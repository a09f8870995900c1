"""The settings of a node. docs/settings.md explains each."""

import os
import socket
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, field
from msgspec.structs import replace

from streamer.datadir import default_data_dir
from streamer.datadir.address import read_address
from streamer.errors import StreamerError
from streamer.names import check_name, closest, derive_name, find_source
from streamer.net.endpoints import DEFAULT_ENDPOINT, Endpoint
from streamer.settings.fields import BaseRate, Port, Table, Words
from streamer.settings.output_tables import (
    MetricsSettings,
    MqttSettings,
    NotifySettings,
    WebhookSettings,
)
from streamer.settings.source import SourceSettings
from streamer.settings.tomlfile import checked, read_toml
from streamer.settings.web import WebSettings

if TYPE_CHECKING:
    from models.model import Model

MOST_SOURCES = 512
SHIPPED_MODELS = ("default", "accurate", "paper")
DEMO = Path(__file__).parents[1] / "demo.opus"
DEMO_MEMORY = DEMO.with_name("demo-room.json")  # what its room has learned of the television


class ModelSettings(Table, frozen=True):
    name: Words = field(default_factory=lambda: os.environ.get("QUAVER_MODEL") or "default")
    deception: bool = True
    fear_base_rate: BaseRate | None = None
    deception_base_rate: BaseRate = 0.1
    encoder_dir: Path | None = None
    rule_thresholds: dict[str, float] | None = None


class AlertSettings(Table, frozen=True):
    repeat_s: Annotated[float, Meta(ge=1, le=86400)] = 60
    input_lost_s: Annotated[float, Meta(ge=0, le=86400)] = 5
    long_pause_s: Annotated[float, Meta(ge=1, le=366 * 86400)] = 4 * 3600


class Settings(Table, frozen=True):
    node: str = field(default_factory=lambda: derive_name(socket.gethostname()))
    data_dir: Path = field(default_factory=default_data_dir)
    timezone: str | None = None
    publish: str = DEFAULT_ENDPOINT
    control_port: Port | None = None
    keys: bool = False
    retention_days: Annotated[float, Meta(gt=0, le=36500)] | None = None
    model: ModelSettings = field(default_factory=ModelSettings)
    sources: Annotated[list[SourceSettings], Meta(max_length=MOST_SOURCES)] = field(
        default_factory=list
    )
    alerts: AlertSettings = AlertSettings()
    notify: list[NotifySettings] = field(default_factory=list)
    mqtt: MqttSettings | None = None
    webhook: WebhookSettings | None = None
    metrics: MetricsSettings | None = None
    web: WebSettings = field(default_factory=WebSettings)

    @checked
    def __post_init__(self) -> None:
        names = [source.name for source in self.sources]
        if len(names) > MOST_SOURCES:
            raise StreamerError(f"a node takes at most {MOST_SOURCES} sources.")
        shown = [source.display_name or source.name for source in self.sources]
        for words in (names, shown):  # staff would not know which room to go to
            if twice := next((word for word in words if words.count(word) > 1), None):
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
        return find_source(name, {source.name: source for source in self.sources})


def _zone(name: str | None) -> None:
    if name is not None:
        import zoneinfo

        try:
            zoneinfo.ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            # Only places: the zone that looks most like "UTC+1" is an hour or two out.
            zones = zoneinfo.available_timezones()
            places = (zone for zone in zones if "/" in zone and not zone.startswith("Etc/"))
            nearest = closest(name, places) or "Europe/Rome"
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
