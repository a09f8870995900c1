"""What is kept of one room's local day, after its single events are gone."""

import datetime
from collections import Counter
from operator import add
from typing import Annotated

from msgspec import Meta, Struct, field

HOURS = 24
NO_HOURS = (0.0,) * HOURS
_LOG_OF_NO_PITCH = 10  # 22 kHz

# Bounded, so that a garbled digit cannot make the figures of a whole room fail.
Sum = Annotated[float, Meta(ge=0, le=1e9)]
Count = Annotated[int, Meta(ge=0, le=10**9)]
# Tuples, which the garbage collector leaves alone: a year of a ward has 15,000.
ByHour = Annotated[tuple[Sum, ...], Meta(min_length=HOURS, max_length=HOURS)]


class Day(Struct, gc=False):
    """Sums only, so that two parts of a day add up to the whole.

    The hours go by the clock on the wall: when it is put back one hour holds up to 7200 s,
    and when it is put forward one stays empty.
    """

    source: str
    date: datetime.date
    listened_s: ByHour = NO_HOURS
    speech_s: ByHour = NO_HOURS
    utterances: Count = 0
    emotions: dict[str, Count] = field(default_factory=dict)
    voiced: Count = 0  # utterances with a pitch, over which the next three are summed
    log_f0_sum: Sum = 0.0
    f0_spread_st_sum: Sum = 0.0
    syllables_per_s_sum: Sum = 0.0
    fear_alerts: Count = 0
    scream_alerts: Count = 0
    calling_alerts: Count = 0
    other_alerts: Count = 0  # faults
    calling_s: Sum = 0.0  # the part of `speech_s` that was someone calling out
    # Speech from a loudspeaker, which is in no other sum. None on a day that was counted
    # without telling it from a person's.
    television_s: Sum | None = None

    def __post_init__(self) -> None:
        if (
            sum(self.emotions.values()) != self.utterances
            or self.log_f0_sum > self.voiced * _LOG_OF_NO_PITCH
        ):
            raise ValueError("the day's sums do not agree")

    def __add__(self, other: "Day") -> "Day":
        def by_hour(mine: ByHour, theirs: ByHour) -> ByHour:
            return tuple(round(seconds, 2) for seconds in map(add, mine, theirs))

        television_s = [day.television_s for day in (self, other) if day.television_s is not None]
        return Day(
            self.source,
            self.date,
            by_hour(self.listened_s, other.listened_s),
            by_hour(self.speech_s, other.speech_s),
            self.utterances + other.utterances,
            dict(Counter(self.emotions) + Counter(other.emotions)),
            self.voiced + other.voiced,
            self.log_f0_sum + other.log_f0_sum,
            self.f0_spread_st_sum + other.f0_spread_st_sum,
            self.syllables_per_s_sum + other.syllables_per_s_sum,
            self.fear_alerts + other.fear_alerts,
            self.scream_alerts + other.scream_alerts,
            self.calling_alerts + other.calling_alerts,
            self.other_alerts + other.other_alerts,
            self.calling_s + other.calling_s,
            sum(television_s) if television_s else None,
        )
