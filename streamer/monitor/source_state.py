"""What is known of one source at this moment."""

import time
from dataclasses import dataclass

from streamer.settings.source import SourceSettings

WAKE_S = 0.25


@dataclass
class SourceState:
    """The monitor sets `paused` and the source's listener the rest. Anyone may read."""

    settings: SourceSettings
    paused: bool = False
    receiving: bool = False  # samples are arriving
    deaf: bool = False  # none have, or none could be analysed, for too long
    problem: str | None = None
    zeros_s: float = 0  # of exact zeros since the last sound, across pauses and outages
    has_sounded: bool = False  # anything but zeros since the node started
    level_db: float | None = None
    peak_db: float | None = None  # of the last second
    f0_hz: float = 0
    lag_s: float = 0
    lost_samples: int = 0
    utterances: int = 0
    beat: float | None = None  # when the listener last came round, while there is one

    @property
    def stuck_s(self) -> float:
        """How long the listener has been away, beyond its usual wait for samples."""
        beat = self.beat
        return max(0, time.monotonic() - beat - WAKE_S) if beat else 0
