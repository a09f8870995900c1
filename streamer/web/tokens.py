"""Who is signed in. A restart signs out nobody, and a new password its owner."""

import hmac
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

from streamer.datadir import make_private_folder
from streamer.web.staff import Account, Staff

UNUSED_S = 30 * 86400  # after which a login ends
_RENEW_S = 3600  # spares a small node's flash


class Tokens:
    """Each is an empty file, which a full disk still takes, dated by its last use."""

    def __init__(self, folder: Path, staff: Staff) -> None:
        self._folder = folder
        self._staff = staff

    def begin(self, account: Account) -> str:
        """The token of a new login: the name in hex, a dot, and a secret."""
        make_private_folder(self._folder)
        for file in self._folder.iterdir():
            with suppress(OSError):
                if _unused_s(file) >= UNUSED_S:
                    file.unlink()
        token = f"{account.name.encode().hex()}.{secrets.token_urlsafe()}"
        self._file(account, token).touch(0o600)
        return token

    def use(self, token: str) -> str | None:
        """Whose login it is, if it holds, which renews it."""
        if (account := self._holder(token)) is None:
            return None
        file = self._file(account, token)
        try:
            unused_s = _unused_s(file)
        except OSError:
            return None
        if _RENEW_S < unused_s < UNUSED_S:
            with suppress(OSError):
                os.utime(file)
        return account.name if unused_s < UNUSED_S else None

    def end(self, token: str) -> None:
        if account := self._holder(token):
            self._file(account, token).unlink(missing_ok=True)

    def _holder(self, token: str) -> Account | None:
        try:
            name = bytes.fromhex(token.partition(".")[0]).decode()
        except ValueError:
            return None
        return self._staff.find(name)

    def _file(self, account: Account, token: str) -> Path:
        """Its name does not give the token away, and changes with the password."""
        name = hmac.digest(account.password_hash.encode(), token.encode(errors="replace"), "sha256")
        return self._folder / name.hex()


def _unused_s(file: Path) -> float:
    return time.time() - file.stat().st_mtime
