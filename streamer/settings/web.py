"""The `[web]` table of the settings file."""

import re
from datetime import time
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from streamer.errors import StreamerError
from streamer.net.endpoints import is_loopback
from streamer.settings.fields import Table
from streamer.settings.tomlfile import checked

_PUBLIC_URL = re.compile(r"https://([\w.-]+|\[[0-9a-f:]+\])(:[1-9][0-9]{0,4})?/?", re.I | re.A)
_CLOCK = re.compile(r"([01]?[0-9]|2[0-3])[:.][0-5][0-9]")


class WebSettings(Table, frozen=True):
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None  # 0 takes any free port
    host: str = "127.0.0.1"
    public_url: str | None = None  # what staff type into a browser on another machine
    password_file: Path | None = None  # unused, but a dashboard that names one stays locked
    certificate: Path | None = None  # PEM; leave out behind a TLS proxy on this machine
    private_key: Path | None = None
    shifts: tuple[str, ...] = ("08:00", "20:00")  # when each begins

    @checked
    def __post_init__(self) -> None:
        if bool(self.certificate) != bool(self.private_key):
            raise StreamerError("give both `certificate` and `private_key`.")
        if not is_loopback(self.host) and not (self.certificate and self.public_url):
            raise StreamerError(
                "beyond loopback, the dashboard needs a login and TLS: give `public_url`, "
                "`certificate` and `private_key`. Behind a TLS proxy on this machine, leave "
                "`host` out and give the first alone."
            )
        if self.public_url is not None and not _PUBLIC_URL.fullmatch(self.public_url):
            raise StreamerError('write `public_url` like "https://quaver.example.org:8443".')
        if not self.shifts or not all(map(_CLOCK.fullmatch, self.shifts)):
            raise StreamerError('write `shifts` on the 24-hour clock, like ["07:30", "19:30"].')

    @property
    def shift_starts(self) -> list[time]:
        return [time(int(start[:-3]), int(start[-2:])) for start in self.shifts]

    @property
    def public_origin(self) -> str | None:
        """`public_url` as a browser writes it in the Origin header."""
        return self.public_url and self.public_url.lower().removesuffix("/").removesuffix(":443")
