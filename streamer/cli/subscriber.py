"""`quaver subscribe`."""

import logging
from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from streamer.cli.options import ConfigOption, DataDirOption, FormatOption
from streamer.formatting import Format

logger = logging.getLogger(__name__)


def subscribe(
    endpoints: Annotated[
        list[str] | None,
        Argument(metavar="[ENDPOINT]...", help="The nodes.", show_default="this machine's"),
    ] = None,
    since: Annotated[
        int | None,
        Option(metavar="SEQ", min=0, help="First replay the events after this one; 0 for all."),
    ] = None,
    format: FormatOption = Format.table,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Print the events of one or many nodes, missing none."""
    from streamer import subscriber
    from streamer.messages.notices import Gap, Link, Notice
    from streamer.net.connect import Dialler
    from streamer.settings import load_settings
    from streamer.terminal.lines import LinePrinter, describe

    settings = load_settings(config, data_dir=data_dir)
    endpoints = endpoints or [settings.local_endpoint()]
    printer = LinePrinter(format)
    erasing: set[str] = set()
    with (
        suppress(KeyboardInterrupt),
        subscriber.subscribe(*endpoints, since=since, data_dir=settings.data_dir) as events,
    ):
        for item in events:
            if isinstance(item, Link) and item.node is None:
                advice = Dialler(item.endpoint, settings.data_dir).advice()
                logger.warning("still waiting for %s. %s", item.endpoint, advice)
            elif isinstance(item, Gap) and item.reason == "erased":
                # One room's events lie scattered among the others', in thousands of gaps.
                if item.node not in erasing:
                    logger.warning("%s: %s; later ones go unsaid", item.node, describe(item))
                erasing.add(item.node)
            elif isinstance(item, Notice) and format is not Format.table:
                # Programs that read the output expect events alone.
                logger.warning("%s: %s", item.node, describe(item))
            else:
                printer.show(item)
            if not events.has_more:
                printer.flush()
