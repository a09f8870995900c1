"""Feeds the daily summaries, and then lets retention delete what they have counted."""

import threading
import time
from collections import deque

from streamer.events import Event, Status
from streamer.log.journal import Journal
from streamer.log.removal import expire
from streamer.outputs.follower import Follower
from streamer.settings import Settings
from streamer.wellbeing.recorder import Diary

ROUND_S = 10.0
EXPIRE_EVERY_S = 3600


class Summaries(Follower):
    batch = 1000
    keeps_place = False  # the diary does, along with its sums

    def __init__(self, settings: Settings, journal: Journal) -> None:
        super().__init__("summaries", journal)
        self._settings = settings
        self._periodic: deque[Status] = deque(maxlen=10_000)
        self._expiry_due = time.monotonic()
        self._opened = False
        self._counting = threading.Lock()  # `forget` comes from another thread

    def add_periodic(self, statuses: list[Status]) -> None:
        """These are what show that a room was heard, even if the node is then killed."""
        self._periodic.extend(statuses)

    def forget(self, source: str) -> None:
        if self._opened:
            with self._counting:
                self._diary.forget(source)

    def prepare(self) -> None:
        if not self._opened:
            self._diary = Diary(self._settings.data_dir, self._settings.timezone)
            self.cursor, self._opened = min(self._diary.last_seq, self.cursor), True

    def deliver(self, events: list[Event]) -> None:
        merged: list[Event] = []
        for event in events:
            merged += (*self._periodic_through((event.seq or 0) - 1), event)
        with self._counting:
            self._diary.add(merged)

    def keep_up(self) -> None:
        with self._counting:
            self._diary.add(self._periodic_through(self.cursor))
        days = self._settings.retention_days
        if days and time.monotonic() >= self._expiry_due:
            counted = min(self._diary.last_seq, self.cursor)
            expire(self._settings.data_dir, days, at_most=counted, stopped=self._stopping.is_set)
            self._expiry_due = time.monotonic() + EXPIRE_EVERY_S

    def rest(self) -> None:
        self._stopping.wait(ROUND_S)

    def finish(self) -> None:
        if self._opened:
            with self._counting:
                self._diary.close()

    def _periodic_through(self, seq: int) -> list[Event]:
        due: list[Event] = []
        while self._periodic and (self._periodic[0].last_seq or 0) <= seq:
            due.append(self._periodic.popleft())
        return due
