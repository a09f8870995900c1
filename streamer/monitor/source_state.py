"""What is known of one source at this moment."""

import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue

from streamer.settings.source import Sensitivity, SourceSettings

WAKE_S = 0.6  # the longest that a listener waits for samples: a little over a batch of them


@dataclass(frozen=True)
class Lesson:
    """Staff say that the sound at `at_s`, or now, is a loudspeaker; or that none is."""

    forget: bool = False
    at_s: float | None = None
    learnt: Future[bool] = field(default_factory=Future, compare=False)  # the listener's answer


@dataclass
class SourceState:
    """Anyone may read it. The monitor writes the first group, and the listener the rest."""

    settings: SourceSettings

    paused: bool = False
    sensitivity: Sensitivity = field(init=False)
    lessons: SimpleQueue[Lesson] = field(default_factory=SimpleQueue)

    receiving: bool = False  # samples are arriving
    deaf: bool = False  # none have for too long
    problem: str | None = None  # why the room is not heard
    failures: int = 0  # of analysis, ever
    failure: str | None = None  # the latest
    analysis_works: bool = False  # an utterance was analysed since the start and the last failure
    dead_s: float = 0  # of a dead signal since the last sound, across pauses and outages
    dead_signal: str | None = None  # what that is like
    has_sounded: bool = False  # anything but a dead signal since the node started
    gates: bool = False  # the microphone has been seen to give zeros whenever the room is quiet
    level_db: float | None = None
    peak_db: float | None = None  # of the last second
    f0_hz: float = 0
    loudspeaker_on: bool = False
    lag_s: float = 0
    lost_samples: int = 0
    lost_s: float = 0  # ever, of sound that was to be analysed and was not
    late_s: float = 0  # ever, of sound that was analysed too late
    utterances: int = 0
    hurried: bool = False  # its sound waits for analysis, and so is never late
    beat: float | None = None  # when the listener last came round, while there is one

    def __post_init__(self) -> None:
        self.sensitivity = self.settings.sensitivity

    @property
    def stuck_s(self) -> float:
        """How long the listener has been away, beyond its usual wait for samples."""
        beat = self.beat
        return max(0, time.monotonic() - beat - WAKE_S) if beat else 0
