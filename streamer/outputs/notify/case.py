"""What one tier knows of one alert, and whether it has news of it."""

import time
from dataclasses import dataclass

from streamer.events import Alert
from streamer.settings.output_tables import NotifySettings

MORE_EVERY_S = 60.0  # a resident who keeps crying must not ring a phone at each breath
FAULT_EVERY_S = 4 * 3600.0


@dataclass
class Case:
    """Stored as it is. Its two spans are counted up, so that no jump of the clock moves them."""

    tier: str
    origin: str  # the endpoint that it came from; empty on the node itself
    place: str  # the room as staff know it, or else the node
    alert: Alert  # the latest event
    waited_s: float = 0  # unanswered
    due: bool = False  # it has waited for long enough, within the tier's hours
    told: str | None = None  # the state that the tier last heard of
    since_told_s: float = 0
    has_more: bool = False  # fresh evidence since then
    failures: int = 0  # in a row

    def __post_init__(self) -> None:
        self._counted = time.monotonic()

    def count_time(self) -> None:
        elapsed, self._counted = time.monotonic() - self._counted, time.monotonic()
        self.waited_s += elapsed
        self.since_told_s += elapsed

    def update(self, alert: Alert) -> None:
        if alert != self.alert and self.alert.is_open:
            self.alert = alert
            self.has_more |= alert.cause == "more"

    def has_news(self, settings: NotifySettings, on_duty: bool) -> bool:
        """Whoever was told, or should have been, learns how it ended, at any hour."""
        if not self.due:
            return False
        if self.alert.state != "raised" or not self.told:
            return self.told != self.alert.state
        if self.told != "raised":  # a fault that was answered, and is brought up again
            return on_duty
        again_s = settings.repeat_s if self.alert.is_call else FAULT_EVERY_S
        again_s = min(again_s, MORE_EVERY_S) if self.has_more else again_s
        return on_duty and self.since_told_s >= again_s

    def mark_told(self, state: str) -> None:
        self.told, self.since_told_s, self.has_more, self.failures = state, 0, False, 0
