"""Who may sign in to the dashboard."""

import unicodedata
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from streamer.datadir import write_private
from streamer.datadir.json_file import read_json
from streamer.errors import StreamerError, import_extra
from streamer.names import check_name, suggest
from streamer.settings.web import WebSettings

SHORTEST_PASSWORD = 12
LONGEST_PASSWORD = 256
LOGINS = "logins"  # the folder of those who are signed in


class Account(Struct, frozen=True):
    name: str
    password_hash: str  # argon2id, with its salt and its costs


class _Stored(Struct):
    accounts: list[Account]
    version: Literal[1] = 1


class Staff:
    """Reads its file each time, so that a change reaches a running dashboard at once."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self.path = data_dir / "staff.json"

    def accounts(self) -> list[Account]:
        stored = read_json(self.path, _Stored, made_by="quaver staff add")
        return stored.accounts if stored else []

    def find(self, name: str) -> Account | None:
        wanted = _as_typed(name).casefold()
        return next((each for each in self.accounts() if each.name.casefold() == wanted), None)

    def add(self, name: str, password: str) -> None:
        """Or change the password of someone who is there already."""
        name, password = check_name(_as_typed(name)), _as_typed(password)
        if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD or not password.isprintable():
            raise StreamerError(
                f"a password is one line of {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters."
            )
        account = Account(name, self._hasher.hash(password))
        self._store([*self._without(self.find(name)), account])

    def remove(self, name: str) -> None:
        if (account := self.find(name)) is None:
            names = [account.name for account in self.accounts()]
            raise StreamerError(f'nobody is named "{name}". {suggest(name, names)}')
        self._store(self._without(account))

    def verify(self, name: str, password: str) -> Account | None:
        """Slow by design, and as slow for a name that is nobody's."""
        from argon2.exceptions import InvalidHashError, VerificationError

        typed = _as_typed(password).encode(errors="replace")
        if (account := self.find(name)) is None:
            self._hasher.hash(typed)
            return None
        try:
            self._hasher.verify(account.password_hash, typed)
        except (VerificationError, InvalidHashError):
            return None
        return account

    def must_sign_in(self, settings: WebSettings) -> bool:
        """A dashboard that has once had a login keeps it, whatever is taken out of its settings."""
        traces = (self.path, self._data_dir / LOGINS)
        return bool(settings.public_url or settings.password_file) or any(map(Path.exists, traces))

    def advice(self, settings: WebSettings) -> str | None:
        """What is left to do before the logins are in order."""
        try:
            accounts, steps = self.accounts(), []
        except StreamerError as error:  # no reason for a node to leave its rooms unwatched
            return f"nobody can sign in to the dashboard: {error}"
        if self.must_sign_in(settings) and not accounts:
            steps.append(
                "nobody can sign in to the dashboard, so it shows no alerts. Add each member of "
                f"staff with `quaver staff add NAME --data-dir {self._data_dir}`."
            )
        if settings.password_file:
            steps.append(
                "`password_file` in [web] is no longer used: staff sign in by name. "
                "Delete that line."
            )
        return " ".join(steps) or None

    @cached_property
    def _hasher(self) -> Any:
        return import_extra("argon2", "web", "a login").PasswordHasher()

    def _without(self, account: Account | None) -> list[Account]:
        return [each for each in self.accounts() if each != account]

    def _store(self, accounts: list[Account]) -> None:
        stored = _Stored(sorted(accounts, key=lambda account: account.name.casefold()))
        write_private(self.path, msgspec.json.format(msgspec.json.encode(stored)))


def _as_typed(text: str) -> str:
    """Keyboards differ in how they write an accent, and phones add a space."""
    return unicodedata.normalize("NFKC", text).strip()
