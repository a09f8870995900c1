"""`quaver keys`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from streamer.cli.options import ConfigOption, DataDirOption, FormatOption
from streamer.formatting import Column, Format, RowWriter

if TYPE_CHECKING:
    from streamer.datadir.keys import Keyring

logger = logging.getLogger(__name__)

app = Typer(help="Make this machine's key, and choose who may subscribe.", no_args_is_help=True)

KeyArgument = Annotated[
    str, Argument(metavar="KEY", help="What `quaver keys new` prints on the other machine.")
]


@app.command()
def new(config: ConfigOption = None, data_dir: DataDirOption = None) -> None:
    """Make this machine's key if it has none, and print the public half."""
    print(_keyring(config, data_dir).create().public)


@app.command()
def allow(
    name: Annotated[str, Argument(metavar="NAME", help="What to call the subscriber.")],
    key: KeyArgument,
    control: Annotated[
        bool, Option("--control", help="It may also answer alerts, pause and adjust.")
    ] = False,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """On a node: let a subscriber in."""
    keyring = _keyring(config, data_dir)
    keyring.allow(name, key, control=control)
    rights = "read and control" if control else "read"
    logger.info("%s may %s the node of %s", name, rights, keyring.data_dir)
    if not keyring.own():
        logger.warning("that folder has no key. Is it the node's? Then run `quaver keys new`.")


@app.command()
def revoke(
    name: Annotated[str, Argument(metavar="NAME")],
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """On a node: shut a subscriber out, even one that is connected."""
    _keyring(config, data_dir).revoke(name)
    logger.info("%s is revoked", name)


@app.command()
def trust(
    endpoint: Annotated[str, Argument(metavar="ENDPOINT", help="Where the node publishes.")],
    key: KeyArgument,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """On a subscriber: record a node's key."""
    _keyring(config, data_dir).trust(endpoint, key)
    logger.info("%s is trusted", endpoint)


@app.command("list")
def list_keys(
    format: FormatOption = Format.table, config: ConfigOption = None, data_dir: DataDirOption = None
) -> None:
    """Print the public keys that this machine knows."""
    keyring = _keyring(config, data_dir)
    own, peers = keyring.own(), keyring.peers()
    rows = [("own", "this machine", own.public)] if own else []
    rows += [("control" if g.control else "read", g.name, key) for key, g in peers.allowed.items()]
    rows += [("node", endpoint, key) for endpoint, key in peers.trusted.items()]
    width = max((len(name) for _, name, _ in rows), default=0)
    writer = RowWriter(
        format, [Column("role", width=7), Column("name", width=width), Column("key")]
    )
    for role, name, key in rows:
        writer.write({"role": role, "name": name, "key": key})


def _keyring(config: Path | None, data_dir: Path | None) -> "Keyring":
    from streamer.datadir.keys import Keyring
    from streamer.settings import load_settings

    return Keyring(load_settings(config, data_dir=data_dir).data_dir)
