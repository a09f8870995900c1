"""`quaver staff`."""

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Typer, prompt

from streamer.cli.options import ConfigOption, DataDirOption, FormatOption
from streamer.errors import StreamerError
from streamer.formatting import Column, Format, RowWriter

if TYPE_CHECKING:
    from streamer.web.staff import Staff

logger = logging.getLogger(__name__)

app = Typer(help="Choose who may sign in to the dashboard.", no_args_is_help=True)

NameArgument = Annotated[
    str, Argument(metavar="NAME", help="What they sign in with, and what the records call them.")
]


@app.command()
def add(name: NameArgument, config: ConfigOption = None, data_dir: DataDirOption = None) -> None:
    """Add someone, or change their password. It is asked for, or read from a pipe."""
    staff = _staff(config, data_dir)
    is_known = staff.find(name) is not None
    staff.add(name, _ask_password(f"{'New password' if is_known else 'Password'} for {name}"))
    if is_known:
        logger.info("%s has a new password, and is signed out everywhere", name)
    else:
        logger.info("%s can sign in to the dashboard of %s", name, staff.path.parent)


@app.command("list")
def list_staff(
    format: FormatOption = Format.table, config: ConfigOption = None, data_dir: DataDirOption = None
) -> None:
    """Print who may sign in."""
    accounts = _staff(config, data_dir).accounts()
    writer = RowWriter(format, [Column("name")])
    for account in accounts:
        writer.write({"name": account.name})


@app.command()
def remove(name: NameArgument, config: ConfigOption = None, data_dir: DataDirOption = None) -> None:
    """Shut someone out, even from the pages that they have open."""
    staff = _staff(config, data_dir)
    staff.remove(name)
    logger.info("%s is removed", name)
    if not staff.accounts():
        logger.warning("nobody is left, so the dashboard shows nothing until someone is added")


def _ask_password(question: str) -> str:
    if sys.stdin.isatty():
        return prompt(question, hide_input=True, confirmation_prompt=True, err=True)
    try:
        return sys.stdin.buffer.read(4096).decode("utf-8-sig")
    except UnicodeError:
        raise StreamerError("the password must be UTF-8 text.") from None


def _staff(config: Path | None, data_dir: Path | None) -> "Staff":
    from streamer.settings import load_settings
    from streamer.web.staff import Staff

    return Staff(load_settings(config, data_dir=data_dir).data_dir)
