"""What happened in one shift: calls, pauses, changes, and the time for which rooms went unheard."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta, tzinfo
from itertools import pairwise
from typing import NamedTuple, cast

from msgspec.structs import replace

from streamer.events import Status
from streamer.web.history import Case, read_cases, read_statuses
from streamer.web.nodes import RemoteNode

HEARD = ("listening", "silent")  # exact zeros are a quiet room, until they raise a fault
_DAY = timedelta(days=1)


class Interval(NamedTuple):
    start: datetime
    end: datetime


class Pause(NamedTuple):
    start: datetime
    by: str | None
    end: datetime | None  # None if it outlasted the shift
    resumed_by: str | None


class RoomShift(NamedTuple):
    node: RemoteNode
    source: str
    name: str
    pauses: list[Pause]
    changes: list[Status]  # of sensitivity, and of what the room takes for its television
    paused_s: float
    off_hours_s: float
    fault_s: float
    unrecorded_s: float  # before the log's first word of it

    @property
    def unheard_s(self) -> float:
        return self.paused_s + self.off_hours_s + self.fault_s + self.unrecorded_s


def shift_at(moment: datetime, starts: Sequence[time], zone: tzinfo | None) -> Interval:
    """The shift that holds a moment. Shifts change by the clock on the wall."""
    date = moment.astimezone(zone).date()
    changes = sorted(
        datetime.combine(day, start, zone).astimezone(moment.tzinfo)
        for day in (date - _DAY, date, date + _DAY)
        for start in starts
    )
    return next(Interval(*pair) for pair in pairwise(changes) if pair[0] <= moment < pair[1])


def read_shift(node: RemoteNode, shift: Interval) -> tuple[list[Case], list[RoomShift]]:
    """The alerts that were open at some time in the shift, and each room's account. It blocks."""
    shift = Interval(shift.start, min(shift.end, node.watch.now))
    logged = {case.latest.id: case for case in read_cases(node, shift.start)}
    still_open = {
        alert.id: Case(node, alert, alert.by, alert.answered_at)
        for alert in list(node.watch.alerts.values())
    }
    cases = [
        case
        for case in (still_open | logged).values()
        if (lasted := _lasted(case, shift)).start <= shift.end and lasted.end >= shift.start
    ]
    statuses = read_statuses(node, shift.start)
    rooms = []
    for source, name in list(node.watch.display_names.items()):
        own = [status for status in statuses if status.source == source]
        faults = [
            _lasted(case, shift)
            for case in cases
            if case.latest.source == source
            and not case.latest.is_call
            and case.latest.reason != "long_pause"
        ]
        before = cast(
            list[Status], node.client.history("status", source, None, 1, before=shift.start)
        )
        if not (before or own) and (room := node.watch.rooms.get(source)):
            # Its last change has been deleted, and it has been as it is now ever since.
            before = [replace(room.status, time=shift.start, action=None)]
        rooms.append(account(node, source, name, before + own, faults, shift))
    return cases, rooms


def account(
    node: RemoteNode,
    source: str,
    name: str,
    statuses: Sequence[Status],
    faults: Iterable[Interval],
    shift: Interval,
) -> RoomShift:
    """`statuses` run from the last before the shift to the present. No second counts twice."""
    paused: list[Interval] = []
    off_hours: list[Interval] = []
    deaf = list(faults)
    ends = [each.time for each in statuses[1:]]
    for status, end in zip(statuses, [*ends, shift.end], strict=False):
        if status.unwatched_since:  # a node that is killed has no time to say that it stops
            deaf.append(Interval(status.unwatched_since, status.time))
        if status.state == "paused":
            (off_hours if status.off_hours else paused).append(Interval(status.time, end))
        elif status.state not in HEARD:
            deaf.append(Interval(status.time, end))
    paused_s, off_hours_s = _seconds(paused, shift), _seconds(off_hours, shift)
    unheard = [*paused, *off_hours, *deaf]
    unrecorded = Interval(shift.start, statuses[0].time if statuses else shift.end)
    return RoomShift(
        node,
        source,
        name,
        pauses=[
            pause._replace(end=None, resumed_by=None)
            if pause.end and pause.end > shift.end
            else pause
            for pause in _pauses(statuses)
            if pause.start <= shift.end
        ],
        changes=[
            status
            for status in statuses
            if status.action not in (None, "pause", "resume")
            and shift.start <= status.time <= shift.end
        ],
        paused_s=paused_s,
        off_hours_s=off_hours_s,
        fault_s=_seconds(unheard, shift) - paused_s - off_hours_s,
        unrecorded_s=_seconds([*unheard, unrecorded], shift) - _seconds(unheard, shift),
    )


def _pauses(statuses: Sequence[Status]) -> Iterator[Pause]:
    """A pause goes on through a restart, and through the hours when the room is not listened to."""
    pause = None
    for status in statuses:
        if status.paused_since and pause is None:
            pause = Pause(status.paused_since, status.by, None, None)
        elif pause and not status.paused_since and status.state != "stopped":
            yield pause._replace(end=status.time, resumed_by=status.by)
            pause = None
    if pause:
        yield pause


def _lasted(case: Case, shift: Interval) -> Interval:
    alert = case.latest
    end = shift.end if alert.is_open else case.cleared_at or case.answered_at or alert.time
    return Interval(alert.raised_at, end)


def _seconds(intervals: Iterable[Interval], shift: Interval) -> float:
    """How much of the shift the intervals cover between them."""
    seconds, reached = 0.0, shift.start
    for start, end in sorted(intervals):
        start, end = max(start, reached), min(end, shift.end)
        if end > start:
            seconds, reached = seconds + (end - start).total_seconds(), end
    return seconds
