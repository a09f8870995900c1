"""What a subscriber itself reports among a node's events. Notices are never published."""

from typing import ClassVar, Literal

from msgspec import Struct

GapReason = Literal["erased", "expired", "lost", "unreachable"]


class Gap(Struct, frozen=True, tag_field="type", tag="gap"):
    """The events from `first_seq` to `last_seq` cannot be had."""

    type: ClassVar[str] = "gap"
    node: str
    first_seq: int
    last_seq: int
    reason: str  # a `GapReason`, or one that only a newer node knows


class Link(Struct, frozen=True, tag_field="type", tag="link"):
    """A node has gone quiet, or is heard again. `node` is null until it is first heard."""

    type: ClassVar[str] = "link"
    node: str | None
    endpoint: str
    state: Literal["quiet", "back"]


Notice = Gap | Link
