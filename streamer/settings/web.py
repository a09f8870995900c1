"""The `[web]` table of the settings file."""

import re
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from streamer.errors import StreamerError
from streamer.net.endpoints import is_loopback
from streamer.settings.tomlfile import checked

_PUBLIC_URL = re.compile(r"https://([\w.-]+|\[[0-9a-f:]+\])(:[1-9][0-9]{0,4})?/?", re.I | re.A)


class WebSettings(Struct, frozen=True, forbid_unknown_fields=True):
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None  # 0 takes any free port
    host: str = "127.0.0.1"
    public_url: str | None = None  # what staff type into a browser on another machine
    password_file: Path | None = None
    certificate: Path | None = None  # PEM; leave out behind a TLS proxy on this machine
    private_key: Path | None = None

    @checked
    def __post_init__(self) -> None:
        if bool(self.certificate) != bool(self.private_key):
            raise StreamerError("give both `certificate` and `private_key`.")
        if not is_loopback(self.host) and not (self.certificate and self.public_url):
            raise StreamerError(
                "beyond loopback, the dashboard needs a login and TLS: give `public_url`, "
                "`password_file`, `certificate` and `private_key`. Behind a TLS proxy on this "
                "machine, leave `host` out and give the first two."
            )
        if self.public_url is not None:
            if not _PUBLIC_URL.fullmatch(self.public_url):
                raise StreamerError('write `public_url` like "https://quaver.example.org:8443".')
            if not self.password_file:
                raise StreamerError("`public_url` needs a login: give `password_file`.")

    @property
    def public_origin(self) -> str | None:
        """`public_url` as a browser writes it in the Origin header."""
        return self.public_url and self.public_url.lower().removesuffix("/").removesuffix(":443")
