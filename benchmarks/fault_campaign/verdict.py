"""Holds what a ward's people received against what happened in its rooms."""

import math
from collections import Counter
from datetime import datetime

from benchmarks.fault_campaign.rooms import CRY
from benchmarks.fault_campaign.ward import Record, Ward
from dsp.units import RATE

CRY_S = len(CRY) / RATE
PLACED_WITHIN_S = 4.4  # how far the node's idea of when it heard a cry may be out
ALERT_WITHIN_S = 15.0  # of a cry's end, or of the end of a halt that came in between
DELIVERY_WITHIN_S = 30.0
_DAY_S = 86400
_OUTPUTS = ("webhook", "mqtt")
Span = tuple[float, float]


class Verdict:
    def __init__(self, ward: Ward, span: Span, halts: list[Span]) -> None:
        """`halts` are the times in which the node could not run, and so could not alert."""
        self.counts: Counter[str] = Counter()
        self.failures: list[str] = []
        self._ward, self._span, self._halts = ward, span, halts
        self._arrivals: dict[str, dict[int, float]] = {name: {} for name in ward.received}
        self._events: dict[int, Record] = {}
        for name, received in ward.received.items():
            for arrival, event in received:
                if seq := event.get("seq"):
                    self._arrivals[name].setdefault(seq, arrival)
                    first = self._events.setdefault(seq, event)
                    if (first["type"], first["source"]) != (event["type"], event["source"]):
                        self._fail("numbers used twice", f"seq {seq}")
        self._alerts = [e for _, e in sorted(self._events.items()) if e["type"] == "alert"]
        self._judge_cries()
        self._judge_events()

    def _judge_cries(self) -> None:
        for name, room in self._ward.rooms.items():
            events = [event for event in self._events.values() if event["source"] == name]
            faults = self._open_spans([e for e in events if e.get("category") == "fault"])
            calls = self._delivered_calls(events)
            for cry in room.cries(*self._span):
                due = cry + CRY_S + ALERT_WITHIN_S
                for start, end in self._halts:
                    if start < due and cry < end:
                        due = max(due, end + ALERT_WITHIN_S)
                covered = _overlaps(faults, (cry, due))
                self.counts["cries"] += 1
                if any(abs(heard - cry) <= PLACED_WITHIN_S and at <= due for heard, at in calls):
                    self.counts["delivered"] += 1
                    self.counts["delivered, with a fault near"] += covered
                elif covered:
                    self.counts["covered"] += 1
                else:
                    self._fail("missed in silence", f"{name} at {cry - self._span[0]:.1f} s")

    def _delivered_calls(self, events: list[Record]) -> list[tuple[float, float]]:
        """When the utterance behind each began, and when it was raised."""
        spoken = [event for event in events if event["type"] == "utterance"]
        calls = []
        for call in events:
            if call.get("category") == "call" and _is_news(call) and self._reached_people(call):
                around = [u for u in spoken if -1 < call["at_s"] - u["start_s"] < CRY_S + 1]
                if utterance := min(
                    around, key=lambda u: abs(u["seq"] - call["seq"]), default=None
                ):
                    calls.append((self._when(utterance), self._when(call)))
        return calls

    def _judge_events(self) -> None:
        """What the log lost can reach nobody who was behind, but that must have been told."""
        damage = [self._when(a) for a in self._alerts if a["reason"] == "log_damaged"]
        failing = self._open_spans([a for a in self._alerts if a["reason"] == "output_failing"])
        for seq, event in self._events.items():
            if (when := self._when(event)) > self._span[1]:
                continue
            self.counts["events"] += 1
            for name, arrivals in self._arrivals.items():
                is_owed = name != "webhook" or event["type"] == "alert"
                if not is_owed or event.get("cause") == "reminder":
                    continue
                if seq not in arrivals:
                    in_outbox = name in _OUTPUTS and event["type"] == "alert"
                    if not in_outbox and any(when <= at <= when + 60 for at in damage):
                        self.counts["lost with the log, and told"] += 1
                    else:
                        self._fail("lost", f"{name} lacks {event['type']} {seq}")
                elif name in _OUTPUTS and _is_news(event):
                    late = arrivals[seq] > when + DELIVERY_WITHIN_S
                    if late and not _overlaps(failing, (when, arrivals[seq])):
                        self._fail("late in silence", f"{name} got {seq} late")
        for name in ("witness", "subscriber"):
            numbers = [event["seq"] for _, event in self._ward.received[name] if "seq" in event]
            if numbers != sorted(set(numbers)):
                self._fail("out of order", name)

    def _open_spans(self, alerts: list[Record]) -> list[Span]:
        """Of the alerts that reached people."""
        ends = {alert["id"]: self._when(alert) for alert in alerts if alert["state"] == "cleared"}
        return [
            (self._when(alert), ends.get(alert["id"], math.inf))
            for alert in alerts
            if alert.get("cause") == "new" and self._reached_people(alert)
        ]

    def _reached_people(self, alert: Record) -> bool:
        return all(alert["seq"] in self._arrivals[name] for name in _OUTPUTS)

    def _when(self, event: Record) -> float:
        """The true time. The node's clock is only ever out by whole days."""
        told = datetime.fromisoformat(event["time"]).timestamp()
        return told - _DAY_S * round((told - self._span[0]) / _DAY_S)

    def _fail(self, kind: str, detail: str) -> None:
        self.counts[kind] += 1
        self.failures.append(f"{self._ward.name}: {kind}: {detail}")


def _is_news(event: Record) -> bool:
    return event.get("cause") in ("new", "more")


def _overlaps(spans: list[Span], span: Span) -> bool:
    return any(start <= span[1] and span[0] <= end for start, end in spans)
