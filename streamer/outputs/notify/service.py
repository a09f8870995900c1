"""The service behind one Apprise URL."""

import logging
import re
from typing import Literal, NamedTuple

from streamer.errors import StreamerError
from streamer.outputs.deadline import Deadline


class Notification(NamedTuple):
    title: str
    body: str
    kind: Literal["failure", "warning", "success", "info"]  # Apprise's, for a colour or an icon


def _keep_only_status(record: logging.LogRecord) -> bool:
    """Apprise's messages quote the URL, any part of which may be a secret."""
    status = re.search(r"error=(\d{3})\b", record.getMessage())
    record.msg, record.args, record.exc_info = status and status[1], (), None
    return bool(status)


class Service:
    def __init__(self, url: str, label: str) -> None:
        import apprise

        logging.getLogger("apprise").addFilter(_keep_only_status)
        # Apprise's own time limit needs a pool, which one hung service would fill for all the
        # tiers. A redirect turns a POST into a GET, whose success would pass for delivery.
        asset = apprise.AppriseAsset(
            async_mode=False, service_timeout=0, http_redirects=False, interpret_emojis=False
        )
        self._apprise = apprise.Apprise(asset=asset)
        if not self._apprise.add(url) or len(self._apprise) != 1:
            raise StreamerError(
                f"{label}: `url` is not one URL that Apprise can use. Write it like "
                '"ntfys://HOST/TOPIC", with one [[notify]] table for each; '
                "`apprise --dry-run -vv -b test URL` says what is wrong."
            )
        self.name = str(self._apprise[0].service_name)
        self._deadline = Deadline(self.name, requests=2)  # some log in first, or have two targets

    def send(self, notification: Notification) -> None:
        title, body, kind = notification
        result = self._deadline.run(
            lambda: self._apprise.notify(body, title, notify_type=kind, body_format="text")
        )
        if not result:
            status = next((log.message for log in result.logs() if log.message.isdigit()), None)
            raise StreamerError(
                f"{self.name} answered with status {status}"
                if status
                else f"{self.name} cannot be reached, or did not take the message"
            )
