"""`quaver dashboard`."""

import logging
import signal
from typing import Annotated

from typer import Argument, Option

from streamer.cli.options import ConfigOption, DataDirOption

logger = logging.getLogger(__name__)


def dashboard(
    endpoints: Annotated[
        list[str] | None,
        Argument(
            metavar="[ENDPOINT]...",
            help="Where the nodes publish.",
            show_default="the node on this machine",
        ),
    ] = None,
    port: Annotated[
        int | None,
        Option(
            "--web",
            "--port",
            metavar="PORT",
            min=0,
            max=65535,
            show_default="8080",
            help="Serve here.",
        ),
    ] = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Serve the web page for staff, for one node or many."""
    from msgspec.structs import replace

    from streamer.messages.notices import Link
    from streamer.net.connect import Dialler
    from streamer.outputs.notify.remote import RemoteEscalation
    from streamer.settings import load_settings
    from streamer.subscriber import subscribe
    from streamer.web.server import Dashboard

    settings = load_settings(config, data_dir=data_dir)
    web = settings.web if port is None else replace(settings.web, port=port)
    followed = endpoints or [settings.local_endpoint()]
    with (
        RemoteEscalation(settings, followed) as escalation,
        Dashboard(
            web,
            followed,
            data_dir=settings.data_dir,
            timezone=settings.timezone,
            remembers=True,
            trouble=lambda: escalation.trouble,
        ) as server,
        subscribe(*followed, data_dir=settings.data_dir, periodic=False) as items,
    ):
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: items.stop())
        logger.info("the dashboard is at %s", server.url)
        for item in items:  # the page tells staff; this tells whoever has to mend it
            if isinstance(item, Link) and item.state == "quiet":
                advice = Dialler(item.endpoint, settings.data_dir).advice()
                logger.warning("no word from %s. %s", item.endpoint, advice)
            elif isinstance(item, Link):
                logger.info("%s is heard", item.endpoint)
