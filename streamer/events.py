"""What a node publishes: the topic `TYPE/NODE/SOURCE/`, then one of these records as JSON.

The decisions repeat the shapes of `models.reading`, which a subscriber may not import; a test
holds the two equal. The format grows, so a field with a few known values takes any text.
"""

import os
import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal, get_args

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import force_setattr

from streamer.messages.reasons import REASONS, Category, Reason, reason_of

SCHEMA = 1
NODE_ITSELF = ""  # the `source` of an alert that concerns no one source, such as a full disk

State = Literal["listening", "paused", "silent", "input_lost", "stopped"]
Action = Literal["pause", "resume", "sensitivity", "teach", "forget"]
Cause = Literal["new", "more", "reminder", "escalated"]
Outcome = Literal["needed-help", "false-alarm", "television"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
Probability = Annotated[float, Meta(ge=0, le=1)]
Seq = Annotated[int, Meta(ge=0, le=2**53)]
Time = Annotated[datetime, Meta(tz=True)]


def _such_as(*values: str) -> Meta:
    return Meta(examples=list(values))


class Score(Struct, frozen=True, gc=False):
    """A calibrated probability. `reliability` is the balanced accuracy on unheard speakers."""

    probability: Probability
    detected: bool
    reliability: Probability


class Fused(Struct, frozen=True, gc=False):
    """Fear and deception combined by belief fusion."""

    level: Annotated[str, _such_as("none", "low", "high")]
    probabilities: dict[str, float]


class Emotion(Struct, frozen=True, gc=False):
    """The likeliest of anger, fear, joy, neutral and sadness."""

    label: str
    probabilities: dict[str, float]


class Voice(Struct, frozen=True, gc=False):
    """How the utterance sounded. Pitch is the median, and level is relative to full scale."""

    f0_hz: float
    level_db: float
    snr_db: float
    flags: list[str]
    f0_spread_st: float
    syllables_per_s: float
    contour_hz: list[int]


class Departure(Struct, frozen=True, gc=False):
    """How the utterance differs from the source's calm baseline, by the rule model."""

    label: str
    variables: dict[str, bool]
    z_scores: dict[str, float]


class _Event(Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True, tag_field="type"):
    type: ClassVar[str]
    schema: Literal[1] = field(default_factory=lambda: 1)  # a plain default would be omitted
    node: str
    source: str


class Utterance(_Event, frozen=True, kw_only=True, tag="utterance"):
    """One stretch of speech, which began at `time`, `start_s` after the source started."""

    type: ClassVar[str] = "utterance"
    seq: Seq
    time: Time
    start_s: float
    end_s: float
    model: str
    fear: Score
    deception: Score | None
    fused: Fused | None
    emotion: Emotion
    voice: Voice
    baseline: Departure | None
    heads: dict[str, Emotion] | None = None  # those trained on the user's own labels, by name
    origin: Annotated[str, _such_as("room", "loudspeaker")] = field(default_factory=lambda: "room")


class Status(_Event, frozen=True, kw_only=True, tag="status"):
    """The state of a source: with `seq` at a change, and with `last_seq` when periodic."""

    type: ClassVar[str] = "status"
    seq: Seq | None = None
    last_seq: Seq | None = None
    time: Time
    state: Annotated[str, _such_as(*get_args(State))]
    level_db: float | None  # the peak of the last second; null unless sound is being analysed
    lag_s: float  # how far analysis is behind capture
    lost_samples: int  # since the node started, at the source's own rate
    display_name: str | None = None
    sensitivity: Annotated[str, _such_as("low", "normal", "high")] | None = None
    loudspeaker_on: bool = False
    paused_since: Time | None = None  # of a pause that someone asked for
    paused_until: Time | None = None  # absent from a pause without end
    off_hours: bool = False  # it is paused because this is outside its listening hours
    action: Annotated[str, _such_as(*get_args(Action))] | None = None  # what someone has just done
    by: str | None = None  # who did that, or else who paused it
    detail: str | None = None  # why the room is not heard
    unwatched_since: Time | None = None  # first after a start: when the node was last running
    log_id: str | None = None  # periodic only: changes if `seq` ever starts again from 1
    control_port: Annotated[int, Meta(ge=1, le=65535)] | None = None  # periodic only
    run_id: str | None = None  # periodic only: changes at each start of the node
    first_seq: Seq | None = None  # periodic only: the first `seq` of that run
    erasures: int = 0  # periodic only: when it changes, drop all that is cached of the node


class Alert(_Event, frozen=True, kw_only=True, tag="alert"):
    """A call for a person. Every event of one alert has the same `id`."""

    type: ClassVar[str] = "alert"
    seq: Seq
    time: Time
    id: str
    reason: Annotated[str, _such_as(*REASONS)]
    category: Annotated[str, _such_as(*get_args(Category))] = ""
    state: Annotated[str, _such_as("raised", "acknowledged", "cleared")]
    cause: Annotated[str, _such_as(*get_args(Cause))] | None = None  # why it is `raised` just now
    summary: str = ""
    raised_at: Time
    repeat: int  # 0 at first, and one more each time that it is raised again
    at_s: float | None = None  # calls: how far into the source's sound the latest was decided
    utterance_seq: Seq | None = None  # the latest utterance behind it
    part: str | None = None  # which one, where a node has several that can fail
    detail: str | None = None
    by: str | None = None  # who acknowledged it
    answered_at: Time | None = None
    outcome: Annotated[str, _such_as(*OUTCOMES)] | None = None
    note: str | None = None
    noted_by: str | None = None  # who last gave the outcome or the note

    def __post_init__(self) -> None:
        """What the sender left out follows from the reason."""
        if not self.category:
            force_setattr(self, "category", self.policy.category)
        if not self.summary:
            place = self.source or self.node
            force_setattr(self, "summary", self.policy.summary.format(place=place))
        if self.state == "raised" and not self.cause:
            force_setattr(self, "cause", "reminder" if self.repeat else "new")

    @property
    def policy(self) -> Reason:
        return reason_of(self.reason, self.category)

    @property
    def is_call(self) -> bool:
        return self.category == "call"

    @property
    def is_open(self) -> bool:
        """Acknowledging ends an alert for what happened; one for a state lasts until it clears."""
        if self.state == "acknowledged":
            return self.policy.reminder_s is not None
        return self.state != "cleared"


class Unknown(Struct, frozen=True, gc=False):
    """An event that this version cannot read. If numbered, it holds its place in the order."""

    node: str
    seq: Seq | None = None


Event = Utterance | Status | Alert

MALFORMED = (msgspec.DecodeError, UnicodeError, RecursionError)  # what decoding JSON may raise
_TIMES = re.compile(rb'("(?:time|[a-z]+_(?:at|since|until))":"[-0-9T:]{19})([.0-9]*)Z')

decode = msgspec.json.Decoder(Event).decode


def decode_known(
    bodies: Iterable[bytes | msgspec.Raw], decoder: Callable[[Any], Any] = decode
) -> list[Event]:
    """The events among these that this version can read."""
    events = []
    for body in bodies:
        with suppress(*MALFORMED):
            events.append(decoder(body))
    return events


def encode(record: object) -> bytes:
    """JSON whose times all have three decimals, where msgspec writes six or none."""
    count = 1 if type(record) is Utterance else 0  # it has one time; searching on would be slow
    return _TIMES.sub(_to_milliseconds, msgspec.json.encode(record), count)


def _to_milliseconds(match: re.Match[bytes]) -> bytes:
    return match[1] + (match[2][:4] or b".000") + b"Z"


def topic(event: Event) -> bytes:
    # The last slash keeps a subscription to `room1` from matching `room10`.
    return f"{event.type}/{event.node}/{event.source}/".encode()


def utc(timestamp: float) -> datetime:
    """The time of an event, to the millisecond."""
    return datetime.fromtimestamp(round(timestamp, 3), UTC)


def new_alert(node: str, reason: str, source: str = NODE_ITSELF, **facts: Any) -> Alert:
    """The first event of an alert, raised now. Its `seq` is 0 unless a node numbers it."""
    now = utc(time.time())
    first: dict[str, Any] = {"seq": 0, "time": now, "raised_at": now, "repeat": 0, **facts}
    return Alert(
        node=node, source=source, id=os.urandom(6).hex(), reason=reason, state="raised", **first
    )


def json_schema() -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Quaver event",
        **msgspec.json.schema(Event),
    }
