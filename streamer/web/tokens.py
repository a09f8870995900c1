"""Who is signed in. A restart signs out nobody, and a new password everybody."""

import hmac
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

from streamer.datadir import make_private_folder

UNUSED_S = 30 * 86400  # after which a login ends
_RENEW_S = 3600  # spares a small node's flash


class Tokens:
    """Each is an empty file, which a full disk still takes, dated by its last use."""

    def __init__(self, folder: Path, password: bytes) -> None:
        self._folder = folder
        self._password = password

    def begin(self) -> str:
        """The token of a new login."""
        make_private_folder(self._folder)
        for file in self._folder.iterdir():
            with suppress(OSError):
                if _unused_s(file) >= UNUSED_S:
                    file.unlink()
        token = secrets.token_urlsafe()
        self._file(token).touch(0o600)
        return token

    def use(self, token: str) -> bool:
        """Whether the login holds, which renews it."""
        file = self._file(token)
        try:
            unused_s = _unused_s(file)
        except OSError:
            return False
        if _RENEW_S < unused_s < UNUSED_S:
            with suppress(OSError):
                os.utime(file)
        return unused_s < UNUSED_S

    def end(self, token: str) -> None:
        self._file(token).unlink(missing_ok=True)

    def _file(self, token: str) -> Path:
        """Its name gives away neither the token nor the password."""
        name = hmac.digest(self._password, token.encode(errors="replace"), "sha256")
        return self._folder / name.hex()


def _unused_s(file: Path) -> float:
    return time.time() - file.stat().st_mtime
