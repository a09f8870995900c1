"""Posts each alert event to a URL."""

import threading
import time

from streamer.events import Alert
from streamer.log.journal import Journal
from streamer.log.reader import LogReader
from streamer.monitor.loop import Monitor
from streamer.outputs.outbox import Outbox
from streamer.outputs.output import Output
from streamer.outputs.receiver import Receiver, Rejected
from streamer.settings.output_tables import WebhookSettings

PROBE_EVERY_S = 30.0  # so that a dead receiver is known before a call needs it
_PLACE = "place webhook"


class Webhook(Output):
    def __init__(self, settings: WebhookSettings, journal: Journal, monitor: Monitor) -> None:
        super().__init__("webhook")
        self._receiver, self._journal = Receiver(settings), journal
        self._outbox, self._lock = Outbox(self.name, journal), threading.Lock()
        # The alerts after `_place`, up to `_latest`, are not in the outbox yet, but in the log.
        self._place, self._latest = journal.recall(_PLACE, int), journal.last_seq
        self._probe_due = time.monotonic()
        self._rejected: set[str] = set()  # the ids of alerts that are being offered again
        monitor.on_alert.append(self._take)
        monitor.on_erase.append(self._outbox.erase)

    @property
    def behind(self) -> int:
        place = self._place
        return len(self._outbox.waiting()) + (0 if place is None else self._latest - place)

    def work(self) -> None:
        """A rejected event holds back only the later events of its own alert."""
        rejections: dict[str, Rejected] = {}
        self._post_waiting(rejections)
        while self._refill():
            self._post_waiting(rejections)
        if rejections:
            raise next(iter(rejections.values()))
        if time.monotonic() >= self._probe_due and not self._stopping.is_set():
            self._receiver.reach()
            self._probe_due = time.monotonic() + PROBE_EVERY_S

    def _take(self, alert: Alert) -> None:
        with self._lock:
            self._latest = alert.seq
            if self._place is None and self._outbox.is_full:
                self._keep_place(alert.seq - 1)
            elif self._place is None:
                self._outbox.add(alert)
        self.wake()

    def _post_waiting(self, rejections: dict[str, Rejected]) -> None:
        """Oldest first, but a new call never waits for a backlog of rejected events."""
        while due := [alert for alert in self._outbox.waiting() if alert.id not in rejections]:
            alert = min(due, key=lambda alert: alert.id in self._rejected)
            try:
                self._receiver.post(alert)
            except Rejected as error:
                rejections[alert.id] = error
                self._rejected.add(alert.id)
            else:
                self._outbox.remove(alert)
                self._rejected.discard(alert.id)
            self._probe_due = time.monotonic() + PROBE_EVERY_S

    def _refill(self) -> bool:
        """Move the alerts of the log's next page to the outbox. False if there is no such page."""
        if (place := self._place) is None:
            return False
        events, through = LogReader(self._journal.data_dir, self._journal).events(place)
        for event in events:
            if isinstance(event, Alert):
                self._outbox.add(event)
        with self._lock:
            self._keep_place(None if through >= self._latest else through)
        return through > place

    def _keep_place(self, seq: int | None) -> None:
        self._place = seq
        self._journal.note(_PLACE, seq)
