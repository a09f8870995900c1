"""Events as lines on standard output."""

import json
import sys
from datetime import datetime

from streamer.events import Alert, Event, Status, Utterance, encode
from streamer.formatting import Column, Format, Layout
from streamer.messages.notices import Gap, Notice

_COLUMNS = [
    Column("seq", width=5, spec="d"),
    Column("time", width=19),
    Column("source", width=20),
    Column("event"),
]
_CSV_FIELDS = """type node source seq time start_s end_s model fear.probability fear.detected
    fear.reliability deception.probability deception.detected deception.reliability fused.level
    emotion.label voice.f0_hz voice.level_db voice.snr_db voice.flags state id reason by detail
    origin category cause summary at_s outcome note action sensitivity"""
_GAPS = {
    "erased": "were erased",
    "expired": "are past the node's retention",
    "lost": "were lost by the node",
    "unreachable": "cannot be fetched: the node's control port does not answer",
}
_CAUSES = {"more": "raised again", "reminder": "still open", "escalated": "escalated"}
_ACTIONS = {
    "pause": "paused",
    "resume": "resumed",
    "teach": "taught its television",
    "forget": "made to forget its television",
}


class LinePrinter:
    """JSON has every event. The table and CSV leave out the periodic status."""

    def __init__(self, format: Format) -> None:
        self._format = format
        self._json: list[bytes] = []
        self._layout = Layout(format, _COLUMNS, fields=_CSV_FIELDS.split())
        self._header = self._layout.header()

    def show(self, item: Event | Notice) -> None:
        if self._format is Format.jsonl:
            self._json.append(encode(item))
        elif not (isinstance(item, Status) and item.seq is None):
            sys.stdout.write(self._header + self._layout.line(self._record(item)))
            self._header = ""

    def flush(self) -> None:
        if self._json:  # in one write, which is what keeps a replay fast
            lines, self._json = self._json, []
            sys.stdout.buffer.write(b"\n".join([*lines, b""]))
        sys.stdout.flush()

    def _record(self, item: Event | Notice) -> object:
        if self._format is Format.csv:
            return json.loads(encode(item))
        if isinstance(item, Notice):
            return {"source": item.node, "event": describe(item)}
        return {
            "seq": item.seq,
            "time": f"{_local(item.time):%Y-%m-%d %H:%M:%S}",
            "source": f"{item.node}/{item.source}",
            "event": describe(item),
        }


def describe(item: Event | Notice) -> str:
    if isinstance(item, Utterance):
        return _describe_utterance(item)
    if isinstance(item, Alert):
        return _describe_alert(item)
    if isinstance(item, Status):
        return _describe_status(item)
    if isinstance(item, Gap):
        fate = _GAPS.get(item.reason, f"cannot be had ({item.reason})")
        return f"events {item.first_seq} to {item.last_seq} {fate}"
    return f"{item.endpoint} " + ("has gone QUIET" if item.state == "quiet" else "is heard now")


def _local(time: datetime) -> datetime:
    return time.astimezone() if 1970 <= time.year < 9999 else time  # the system cannot do others


def _describe_alert(alert: Alert) -> str:
    title = f"ALERT {alert.id} {alert.reason.replace('_', ' ')}"
    if alert.state == "raised":
        news = " ".join(filter(None, [alert.summary, alert.detail and f"({alert.detail})"]))
        return f"{title}, {_CAUSES.get(alert.cause or '', 'raised')}: {news}"
    answer = f" by {alert.by}" if alert.state == "acknowledged" else ""
    if answer and alert.answered_at:
        answer += f" at {_local(alert.answered_at):%H:%M:%S}"
    found = ", ".join(filter(None, [alert.outcome, alert.note and f'"{alert.note}"']))
    return f"{title}, {alert.state}{answer}" + (f": {found}" if found else "")


def _describe_status(status: Status) -> str:
    text = status.state.replace("_", " ")
    if status.off_hours:
        text += " outside its hours"
    if status.paused_until:
        text += f" until {_local(status.paused_until):%a %H:%M}"
    if status.action == "sensitivity":
        text += f", sensitivity set to {status.sensitivity}"
    elif status.action and _ACTIONS.get(status.action) != status.state:
        text += f", {_ACTIONS.get(status.action, status.action)}"
    if status.by:
        text += f" by {status.by}"
    return text + (f": {status.detail}" if status.detail else "")


def _describe_utterance(event: Utterance) -> str:
    parts = [
        f"{event.end_s - event.start_s:3.1f} s",
        f"{event.voice.f0_hz:3.0f} Hz",
        f"{'FEAR' if event.fear.detected else 'fear'} {event.fear.probability:.2f}",
        f"emotion {event.emotion.label:7}",
    ]
    if event.origin != "room":
        parts.append(f"from a {event.origin}")
    parts += [f"{name} {head.label}" for name, head in (event.heads or {}).items()]
    if event.fused:
        parts.append(f"fused {event.fused.level:4}")
    if score := event.deception:
        caveat = f"weak evidence, reliability {score.reliability:.2f}"
        parts.append(f"deception {score.probability:.2f} ({caveat})")
    return "  ".join(parts)
