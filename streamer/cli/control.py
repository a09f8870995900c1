"""`quaver pause`, `resume`, `acknowledge`, `sensitivity` and `television`."""

import getpass
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from streamer.cli.options import ConfigOption, DataDirOption
from streamer.errors import StreamerError
from streamer.formatting import printable

if TYPE_CHECKING:
    from streamer.client import Client
    from streamer.events import Event, Status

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
ByOption = Annotated[
    str | None,
    Option("--by", metavar="NAME", help="Who is doing this.", show_default="your login name"),
]


def pause(
    source: SourceArgument = None,
    duration: Annotated[
        str, Option("--for", metavar="TIME", help="Such as 90s, 20m, 1h30m, 14d, or forever.")
    ] = "1h",
    by: ByOption = None,
    endpoint: EndpointOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Stop analysing a source. It resumes by itself after an hour."""
    seconds = parse_duration(duration)
    client = _client(endpoint, config, data_dir)
    client.pause(source := source or _only_source(client), seconds, _who(by))
    end = "until `quaver resume`" if seconds is None else f"for {duration}"
    print(printable(f"{source} is paused {end}"))


def resume(
    source: SourceArgument = None,
    by: ByOption = None,
    endpoint: EndpointOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """End a pause."""
    client = _client(endpoint, config, data_dir)
    client.resume(source := source or _only_source(client), _who(by))
    off_hours = _status(client, source).off_hours
    remark = ", but is outside its listening hours" if off_hours else ""
    print(printable(f"{source} is no longer paused{remark}"))


def acknowledge(
    target: Annotated[
        str | None, Argument(metavar="[ID|SOURCE]", help="Without it, open alerts are listed.")
    ] = None,
    by: ByOption = None,
    outcome: Annotated[
        str | None,
        Option(
            "--outcome",
            metavar="WHAT",
            help="What was found: needed-help, false-alarm or television.",
        ),
    ] = None,
    note: Annotated[str | None, Option("--note", metavar="TEXT", help="A few words on it.")] = None,
    endpoint: EndpointOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Answer an alert, or all those of a source. An outcome or a note can be added later."""
    from streamer.messages.protocol import check_finding

    check_finding(outcome, note)
    client = _client(endpoint, config, data_dir)
    state = client.state()
    if target is None:
        _print_alerts(state.alerts)
        if not state.alerts:
            print("the node has no open alert")
        if outcome or note or any(alert.state == "raised" for alert in state.alerts):
            raise StreamerError("nothing was acknowledged. Name an alert's id, or its source.")
    elif alerts := client.acknowledge(target, _who(by), outcome, note):
        for alert in alerts:
            if alert.by and alert.seq <= state.last_seq:
                print(printable(f"{alert.by} has already answered this one:"))
            _print_alerts([alert])
    else:
        last = client.history("alert", target, limit=1)
        print(printable(f"{target} has no open alert" + ". Its last was:" * len(last)))
        _print_alerts(last)


def sensitivity(
    source: SourceArgument = None,
    level: Annotated[
        str | None, Option("--set", metavar="LEVEL", help="low, normal or high.")
    ] = None,
    by: ByOption = None,
    endpoint: EndpointOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Show or set how readily a source raises a call. It is kept across restarts."""
    client = _client(endpoint, config, data_dir)
    source = source or _only_source(client)
    if level is not None:
        client.set_sensitivity(source, level.lower(), _who(by))
    print(printable(f"{source} has {_status(client, source).sensitivity} sensitivity"))


def television(
    source: SourceArgument = None,
    forget: Annotated[
        bool, Option("--forget", help="Forget what it has learnt, as when the set is moved.")
    ] = False,
    by: ByOption = None,
    endpoint: EndpointOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Teach a source that what it hears now is its television or radio."""
    client = _client(endpoint, config, data_dir)
    client.teach_loudspeaker(source := source or _only_source(client), _who(by), forget)
    print(printable(f"{source} {'forgets' if forget else 'has learnt'} its television"))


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


def _who(by: str | None) -> str | None:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return by or os.environ.get("SUDO_USER") or getpass.getuser()
    return None


def _print_alerts(alerts: "Iterable[Event]") -> None:
    from streamer.terminal.lines import describe

    for alert in alerts:
        print(printable(f"{alert.source or alert.node}: {describe(alert)}"))


def _status(client: "Client", source: str) -> "Status":
    from streamer.names import find_source

    return find_source(source, {status.source: status for status in client.state().sources})


def _only_source(client: "Client") -> str:
    names = [status.source for status in client.state().sources]
    if len(names) != 1:
        raise StreamerError(f"name the source: {', '.join(names)}.")
    return names[0]
