"""What a detector is given, and what it gives back."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from models.room.passages import Passage
from models.utterances import Block

__all__ = ["Block", "Context", "Detector", "Report"]


class Context(NamedTuple):
    """What is known of the room at this moment."""

    talk_db: float | None = None  # the usual level of its talk, once there has been some
    passages: Sequence[Passage] = ()  # the speech of people in the room that this block ends
    alarmed: bool = False  # there was a call a short while ago


class Report(NamedTuple):
    """Evidence for a call. Times count from the start of the unbroken stretch of sound."""

    reason: str
    start_s: float
    end_s: float
    evidence: float  # on the scale of its reason's rule, in `models.alert_policy`
    is_passage: bool = False  # then it is a person's; any other sound may yet be a loudspeaker's


class Detector(Protocol):
    """Follows one unbroken stretch of sound. Its reports do not depend on the chunking."""

    def feed(self, block: Block, context: Context) -> list[Report]: ...

    def flush(self) -> list[Report]:
        """The stretch has ended: report on whatever was still being judged."""
