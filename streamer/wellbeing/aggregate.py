"""Sum a node's events by room and local day."""

import datetime
import math
from collections import defaultdict, deque

from streamer.events import NODE_ITSELF, Alert, Event, Status, Utterance
from streamer.wellbeing.day import ByHour, Day

# Status events come every second. A longer gap is a crash, a stall or a jump of the clock.
MAX_STATUS_GAP_S = 30
CALLING_S = 60  # speech this close to a `calling` alert is the calling itself

Hour = tuple[datetime.date, int]


class Aggregator:
    """Counts a room as heard only between two status events with no sound lost between them."""

    def __init__(self, zone: datetime.tzinfo | None) -> None:
        self._zone = zone
        self.days: dict[tuple[str, datetime.date], Day] = {}
        self._statuses: dict[str, Status] = {}
        # Exact zeros are a quiet room if sound returns, and a dead microphone if they raise an
        # alert. Until that is known, their seconds wait here.
        self._undecided: dict[str, dict[Hour, float]] = {}
        # Calling out is recognised only after several calls, which were first counted as talk.
        self._talk: dict[str, deque[Utterance]] = defaultdict(lambda: deque(maxlen=CALLING_S))
        self._called_at_s: dict[str, float] = {}

    def add(self, event: Event) -> None:
        if isinstance(event, Status):
            self._add_status(event)
        elif isinstance(event, Utterance):
            self._add_utterance(event)
        elif event.source != NODE_ITSELF:
            self._add_alert(event)

    def forget(self, source: str) -> None:
        self.days = {key: day for key, day in self.days.items() if day.source != source}
        for held in (self._statuses, self._undecided, self._talk, self._called_at_s):
            held.pop(source, None)

    def _add_status(self, status: Status) -> None:
        source = status.source
        if status.state == "stopped":  # its seconds will count from zero again
            self._talk.pop(source, None)
            self._called_at_s.pop(source, None)
        before, self._statuses[source] = self._statuses.get(source), status
        if before is None:
            return
        seconds = (status.time - before.time).total_seconds()
        if 0 < seconds <= MAX_STATUS_GAP_S and status.lost_samples <= before.lost_samples:
            date, hour = self._hour(before.time)
            if before.state == "listening":
                self._listened(source, date, hour, seconds)
            elif source in self._undecided:
                self._undecided[source][date, hour] += seconds
        if status.state == "silent" and before.state != "silent":
            self._undecided.setdefault(source, defaultdict(float))
        elif status.state == before.state == "listening":
            # Not at the change itself: an alert from before a restart clears just after it.
            for (date, hour), seconds in self._undecided.pop(source, {}).items():
                self._listened(source, date, hour, seconds)
        elif status.state not in ("silent", "listening"):
            self._undecided.pop(source, None)

    def _listened(self, source: str, date: datetime.date, hour: int, seconds: float) -> None:
        day = self._day(source, date)
        day.listened_s = _plus(day.listened_s, hour, seconds)

    def _add_utterance(self, utterance: Utterance) -> None:
        date, hour = self._hour(utterance.time)
        day = self._day(utterance.source, date)
        seconds = utterance.end_s - utterance.start_s
        if utterance.origin == "loudspeaker":
            day.television_s = (day.television_s or 0) + seconds
            return
        if not self._count_as_calling(utterance):
            self._talk[utterance.source].append(utterance)
        day.speech_s = _plus(day.speech_s, hour, seconds)
        day.utterances += 1
        label, voice = utterance.emotion.label, utterance.voice
        day.emotions[label] = day.emotions.get(label, 0) + 1
        if voice.f0_hz > 0:
            day.voiced += 1
            day.log_f0_sum += math.log(voice.f0_hz)
            day.f0_spread_st_sum += voice.f0_spread_st
            day.syllables_per_s_sum += voice.syllables_per_s

    def _add_alert(self, alert: Alert) -> None:
        if alert.reason == "silent":
            self._undecided.pop(alert.source, None)
        if alert.state != "raised":
            return
        if alert.reason == "calling" and alert.at_s is not None and alert.cause in ("new", "more"):
            self._called_at_s[alert.source] = alert.at_s
            for utterance in self._talk.pop(alert.source, ()):
                self._count_as_calling(utterance)
        if alert.repeat:
            return
        day = self._day(alert.source, self._hour(alert.time)[0])
        match alert.reason:
            case "fear":
                day.fear_alerts += 1
            case "scream":
                day.scream_alerts += 1
            case "calling":
                day.calling_alerts += 1
            case _:
                day.other_alerts += 1

    def _count_as_calling(self, utterance: Utterance) -> bool:
        """Count it so if it lies close to the room's last `calling` alert, and say whether."""
        if abs(utterance.start_s - self._called_at_s.get(utterance.source, math.inf)) > CALLING_S:
            return False
        day = self._day(utterance.source, self._hour(utterance.time)[0])
        day.calling_s += utterance.end_s - utterance.start_s
        return True

    def _hour(self, time: datetime.datetime) -> Hour:
        local = time.astimezone(self._zone)
        return local.date(), local.hour

    def _day(self, source: str, date: datetime.date) -> Day:
        if (source, date) not in self.days:
            self.days[source, date] = Day(source, date, television_s=0.0)
        return self.days[source, date]


def _plus(hours: ByHour, hour: int, seconds: float) -> ByHour:
    return (*hours[:hour], hours[hour] + seconds, *hours[hour + 1 :])
