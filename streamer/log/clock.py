"""A clock for retention, which a wrong wall clock cannot push ahead."""

from typing import Self

from msgspec import Struct

CLOCK_NOTE = "clock"
PROOF_S = 7 * 86400


class SteadyClock(Struct, frozen=True):
    """It advances with the time that the node runs, and so falls behind while the node is off.

    It catches up with the wall clock only as far as that has led it for PROOF_S of running.
    """

    time: float  # Unix time
    least_lead_s: float | None = None  # of the wall clock, since the last catching up
    watched_s: float = 0  # since the last catching up

    def advanced(self, elapsed_s: float, wall_time: float) -> Self:
        time, watched_s = self.time + elapsed_s, self.watched_s + elapsed_s
        lead_s = wall_time - time
        if self.least_lead_s is not None:
            lead_s = min(lead_s, self.least_lead_s)
        if watched_s >= PROOF_S:
            return type(self)(time + lead_s)
        return type(self)(time, lead_s, watched_s)
