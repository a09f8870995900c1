"""Past alerts and changes of status, read from a node's log. These calls block."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median
from typing import Any, NamedTuple

from streamer.events import Alert, Status
from streamer.web.nodes import RemoteNode

BATCH = 1000
MOST_BATCHES = 500  # an unanswered alert adds an event a minute


@dataclass
class Case:
    """One alert, from all its events."""

    node: RemoteNode
    latest: Alert
    by: str | None = None
    answered_at: datetime | None = None
    cleared_at: datetime | None = None

    @property
    def answer_s(self) -> float | None:
        if self.answered_at is None:
            return None
        return (self.answered_at - self.latest.raised_at).total_seconds()


class CallCounts(NamedTuple):
    calls: int
    needed_help: int
    false_alerts: int  # the television's too
    unanswered: int
    median_answer_s: float | None
    slowest_answer_s: float | None


def count_calls(cases: Sequence[Case]) -> CallCounts:
    calls = [case for case in cases if case.latest.is_call]
    outcomes = [case.latest.outcome for case in calls]
    times = [case.answer_s for case in calls if case.answer_s is not None]
    return CallCounts(
        calls=len(calls),
        needed_help=outcomes.count("needed-help"),
        false_alerts=outcomes.count("false-alarm") + outcomes.count("television"),
        unanswered=len(calls) - len(times),
        median_answer_s=median(times) if times else None,
        slowest_answer_s=max(times, default=None),
    )


def read_cases(
    node: RemoteNode, since: datetime, *, at_least: int = 0, source: str | None = None
) -> list[Case]:
    """Every alert with an event since then, and before those as many as make up `at_least`."""
    cases: dict[str, Case] = {}
    begun = 0
    for alert in _events(node, "alert", source, None if at_least else since):
        if begun >= at_least and alert.time < since:
            break
        case = cases.setdefault(alert.id, Case(node, alert))
        if alert.answered_at or alert.state == "acknowledged":
            case.by, case.answered_at = alert.by, alert.answered_at or alert.time
        if alert.state == "cleared":
            case.cleared_at = alert.time
        begun += alert.state == "raised" and not alert.repeat
    return list(cases.values())


def read_statuses(node: RemoteNode, since: datetime, source: str | None = None) -> list[Status]:
    """Oldest first."""
    return list(_events(node, "status", source, since))[::-1]


def _events(
    node: RemoteNode, kind: str, source: str | None, since: datetime | None
) -> Iterator[Any]:
    """Newest first."""
    before_seq = None
    for _ in range(MOST_BATCHES):
        if not (batch := node.client.history(kind, source, before_seq, BATCH, since=since)):
            return
        yield from batch
        before_seq = batch[-1].seq
