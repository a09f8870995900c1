"""Requests to a node's control socket, and its replies: one frame of JSON each."""

from datetime import date
from typing import Annotated, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

from streamer.errors import NotAllowed, NotUnderstood, StreamerError
from streamer.events import MALFORMED, OUTCOMES, Alert, Seq, Status, Time
from streamer.names import suggest

LARGEST_REQUEST_BYTES = 4096
LARGEST_REPLY_BYTES = 64_000_000
PAGE_EVENTS = 1000
PAUSE_S = 3600
LONGEST_PAUSE_S = 366 * 86400
LONGEST_NOTE = 500

Name = Annotated[str, Meta(max_length=256)]
Item = TypeVar("Item")
Reply = TypeVar("Reply")


class _Request(
    Struct, frozen=True, tag_field="request", forbid_unknown_fields=True, omit_defaults=True
):
    pass


class Replay(_Request, frozen=True, tag="replay"):
    since: Seq
    until: Seq | None = None


class GetState(_Request, frozen=True, tag="state"):
    pass


class History(_Request, frozen=True, tag="history"):
    type: Name
    source: Name | None = None
    before_seq: Seq | None = None
    limit: Annotated[int, Meta(ge=1, le=5000)] = 100
    since: Time | None = None
    before: Time | None = None


class Days(_Request, frozen=True, tag="days"):
    source: Name | None = None
    since: date | None = None


class Acknowledge(_Request, frozen=True, tag="acknowledge"):
    target: Name  # an alert's id, or a source
    by: Name | None = None
    outcome: Name | None = None
    note: str | None = None


class RecordOutcome(_Request, frozen=True, tag="outcome"):
    alert_id: Name
    by: Name | None = None
    outcome: Name | None = None
    note: str | None = None


class Pause(_Request, frozen=True, tag="pause"):
    source: Name
    seconds: Annotated[float, Meta(gt=0, le=LONGEST_PAUSE_S)] | None = PAUSE_S
    by: Name | None = None


class Resume(_Request, frozen=True, tag="resume"):
    source: Name
    by: Name | None = None


class SetSensitivity(_Request, frozen=True, tag="sensitivity"):
    source: Name
    level: Name
    by: Name | None = None


class TeachLoudspeaker(_Request, frozen=True, tag="loudspeaker"):
    source: Name
    by: Name | None = None
    forget: bool = False


class Forget(_Request, frozen=True, tag="forget"):
    """The running node's share of `quaver erase`."""

    source: Name


Query = Replay | History | Days
Command = Acknowledge | RecordOutcome | Pause | Resume | SetSensitivity | TeachLoudspeaker
Request = Query | GetState | Command | Forget


class Page(Struct, Generic[Item], frozen=True):
    """Events and gaps, in order, that account for every `seq` up to `through`."""

    items: list[Item]
    through: Seq
    last_seq: Seq
    log_id: str


class NodeState(Struct, frozen=True):
    node: str
    last_seq: int
    sources: list[Status]  # of every source in the settings
    alerts: list[Alert]  # the latest event of each open one
    may_control: bool = False
    erasures: int = 0  # when it changes, drop all that is cached of the node


class Refusal(Struct, frozen=True):
    error: str
    code: str  # malformed, not_allowed or failed


def check_finding(outcome: str | None, note: str | None) -> None:
    if outcome and outcome not in OUTCOMES:
        raise StreamerError(f'"{outcome}" is not an outcome. {suggest(outcome, OUTCOMES)}')
    if len(note or "") > LONGEST_NOTE:
        raise StreamerError(f"a note has at most {LONGEST_NOTE} characters.")


def check_pause(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds <= LONGEST_PAUSE_S:
        raise StreamerError("a pause lasts more than no time, and at most a year.")


def decode_reply(frame: bytes, kind: type[Reply]) -> Reply:
    """The reply, or its refusal as an error."""
    try:
        if not frame.startswith(b'{"error"'):
            return msgspec.json.decode(frame, type=kind)
        refusal = msgspec.json.decode(frame, type=Refusal)
    except MALFORMED as error:
        raise StreamerError(f"the node's reply makes no sense: {error}") from None
    kinds = {"not_allowed": NotAllowed, "malformed": NotUnderstood}
    raise kinds.get(refusal.code, StreamerError)(refusal.error)
