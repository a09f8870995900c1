"""The `[[sources]]` tables of the settings file."""

from pathlib import Path
from typing import Annotated, Literal
from unicodedata import category

from msgspec import Meta

from streamer.errors import StreamerError
from streamer.messages.reasons import CALLS
from streamer.names import check_name
from streamer.net.urls import check_url
from streamer.settings.fields import Table, Words
from streamer.settings.hours import Hours, check_hours
from streamer.settings.tomlfile import checked

STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https")
STDIN = Path("-")

Sensitivity = Literal["low", "normal", "high"]


class SourceSettings(Table, frozen=True):
    """A source with no device, URL or file is the default microphone."""

    name: str
    display_name: Annotated[Words, Meta(max_length=80)] | None = None
    device: Words | None = None
    url: str | None = None
    file: Path | None = None
    channel: Annotated[int, Meta(ge=1, le=64)] | None = None
    track: Annotated[int, Meta(ge=1)] | None = None
    raw: Words | None = None
    loop: bool = False
    hours: Hours | None = None
    sensitivity: Sensitivity = "normal"
    calls: tuple[Literal[CALLS], ...] = CALLS  # type: ignore[valid-type]
    sound_lost_s: Annotated[float, Meta(gt=0, le=3600)] = 1
    silent_alert_minutes: Annotated[float, Meta(ge=1, le=1e6)] | None = None

    @checked
    def __post_init__(self) -> None:
        check_name(self.name)
        check_hours(self.hours)
        if any(category(letter) in ("Cc", "Zl", "Zp") for letter in self.display_name or ""):
            raise StreamerError("`display_name` has a line break or a control character.")
        if sum(value is not None for value in (self.device, self.url, self.file)) > 1:
            raise StreamerError("give only one of `device`, `url` and `file`.")
        if self.device is not None and "://" in self.device:
            raise StreamerError("`device` names a microphone. Give a stream as `url`.")
        if self.file is not None and any(f"{s}:" in self.file.parts for s in STREAM_SCHEMES):
            raise StreamerError("`file` names a file. Give a stream as `url`.")
        if self.url is not None:
            check_url(self.url, STREAM_SCHEMES)
        if (self.track or self.raw) and not (self.url or self.file):
            raise StreamerError("`track` and `raw` go with `file` or `url`.")
        if self.loop and self.file in (None, STDIN):
            raise StreamerError("`loop` goes with `file`.")

    @property
    def is_piped(self) -> bool:
        return self.file is not None and (self.file == STDIN or self.file.is_fifo())
