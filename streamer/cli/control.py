"""`quaver pause`, `resume` and `acknowledge`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from streamer.cli.options import ConfigOption, DataDirOption
from streamer.errors import StreamerError
from streamer.formatting import printable

if TYPE_CHECKING:
    from streamer.client import Client

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION = re.compile(
    r"(\d+(?:\.\d+)?) *((?:seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?)|[smhdw]) *", re.A
)

EndpointOption = Annotated[
    str | None,
    Option("--endpoint", metavar="ENDPOINT", help="The node.", show_default="this machine's"),
]
SourceArgument = Annotated[
    str | None, Argument(metavar="[SOURCE]", help="Not needed if the node has only one.")
]


def pause(
    source: SourceArgument = None,
    duration: Annotated[
        str, Option("--for", metavar="TIME", help="Such as 90s, 20m, 1h30m, 14d, or forever.")
    ] = "1h",
    endpoint: EndpointOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Stop analysing a source. It resumes by itself after an hour."""
    seconds = parse_duration(duration)
    client = _client(endpoint, config, data_dir)
    client.pause(source := source or _only_source(client), seconds)
    end = "until `quaver resume`" if seconds is None else f"for {duration}"
    print(printable(f"{source} is paused {end}"))


def resume(
    source: SourceArgument = None,
    endpoint: EndpointOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """End a pause."""
    client = _client(endpoint, config, data_dir)
    client.resume(source := source or _only_source(client))
    print(printable(f"{source} is no longer paused"))


def acknowledge(
    target: Annotated[
        str | None, Argument(metavar="[ID|SOURCE]", help="Without it, open alerts are listed.")
    ] = None,
    by: Annotated[str | None, Option(metavar="NAME", help="Who is answering.")] = None,
    endpoint: EndpointOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Answer an alert, or all those of a source, so that it stops repeating."""
    from streamer.terminal.lines import describe

    client = _client(endpoint, config, data_dir)
    alerts = client.state().alerts if target is None else client.acknowledge(target, by)
    for alert in alerts:
        print(printable(f"{alert.source or alert.node}: {describe(alert)}"))
    if not alerts:
        print(printable(f"{target or 'the node'} has no open alert"))
    elif target is None and any(alert.state == "raised" for alert in alerts):
        raise StreamerError("nothing was acknowledged. Name an alert's id, or its source.")


def parse_duration(text: str) -> float | None:
    """Seconds, or None for a time without end."""
    text = text.strip().lower()
    if text == "forever":
        return None
    parts = _DURATION.findall(text)
    if not parts or _DURATION.sub("", text):
        raise StreamerError(f'"{text}" is not a time. Write it like 90s, 20m, 1h30m or forever.')
    return sum(float(number) * _UNITS[unit[0]] for number, unit in parts)


def _client(endpoint: str | None, config: Path | None, data_dir: Path | None) -> "Client":
    from streamer.client import Client
    from streamer.settings import load_settings

    settings = load_settings(config, data_dir=data_dir)
    return Client(endpoint or settings.local_endpoint(), data_dir=settings.data_dir)


def _only_source(client: "Client") -> str:
    names = [status.source for status in client.state().sources]
    if len(names) != 1:
        raise StreamerError(f"name the source: {', '.join(names)}.")
    return names[0]
