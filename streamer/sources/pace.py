"""Holds live sound against the clock, to learn how late it comes and how much is missing."""

_DRIFT = 0.01  # how much slower than ours a device's clock may run
_JITTER_S = 0.5
_BURST_S = 0.2  # what a stall held up has all come by then
_WINDOW_S = 3.0
_STEADY = 0.1  # of a second a second: a lag that changes less is neither growing nor being made up
_LONGEST_LAG_S = 120.0


class _Floor:
    """The least value in each window of time."""

    def __init__(self, now: float, window_s: float) -> None:
        self.window_s = window_s
        self._start, self._least = now, 0.0

    def add(self, now: float, value: float) -> float | None:
        """Returns the least value when a window ends. This value also starts the next."""
        least = self._least = min(self._least, value)
        if now < self._start + self.window_s:
            return None
        self._start, self._least = now, value
        return least

    def lower(self, amount: float) -> None:
        self._least -= amount


class Pace:
    """Sound that has not come is late at first. It is lost once its timestamps skip it, or the
    input has gone back to its usual speed without making it up.

    `burst_s` is how much sound the input sends at once. One that cannot `queue` has nowhere to
    keep late sound.
    """

    def __init__(self, now: float, *, burst_s: float = 0, queue: bool = True) -> None:
        self.lag_s = 0.0  # of the latest sample
        self.given_up_s = 0.0  # what the latest block wrote off, though no timestamp skipped it
        self._arrived, self._queue = now, queue
        self._jitter_s = _JITTER_S + burst_s / 2
        self._skipped_s = 0.0  # by the timestamps, and not yet counted as lost
        self._skips, self._lags = _Floor(now, _BURST_S), _Floor(now, _WINDOW_S + 2 * burst_s)
        self._standing_s = 0.0  # the least lag in the last window

    def arrive(self, now: float, seconds: float, skipped_s: float = 0) -> float:
        """Note a block, and how far its timestamp jumped. Returns the seconds now known as lost."""
        self.lag_s = max(0, self.lag_s + (now - self._arrived) * (1 - _DRIFT) - seconds)
        self._arrived = now
        # A camera's clock may be set, and one that stamps on arrival swings both ways.
        self._skipped_s = min(max(self._skipped_s + skipped_s, -_WINDOW_S), self.lag_s)
        skipped, standing = self._skips.add(now, self._skipped_s), self._lags.add(now, self.lag_s)
        self.given_up_s = self._give_up(standing)
        lost_s = max(skipped if skipped and skipped >= _JITTER_S else 0, self.given_up_s)
        self.lag_s -= lost_s
        self._standing_s -= lost_s
        self._skipped_s -= min(lost_s, max(self._skipped_s, 0))
        self._skips.lower(lost_s)
        self._lags.lower(lost_s)
        return lost_s

    def _give_up(self, standing_s: float | None) -> float:
        if standing_s is None:
            return 0
        change_s, self._standing_s = standing_s - self._standing_s, standing_s
        steady = abs(change_s) < _STEADY * self._lags.window_s
        hopeless = steady or not self._queue or standing_s > _LONGEST_LAG_S
        return standing_s if hopeless and standing_s > self._jitter_s else 0
