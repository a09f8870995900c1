"""The one place where detectors' reports become calls for a person."""

from typing import NamedTuple

SENSITIVITIES = {"low": 1, "normal": 0, "high": -1}  # steps on each threshold
_ALARMED_S = 300.0


class Rule(NamedTuple):
    threshold: float  # at normal sensitivity
    step: float
    half_life_s: float = 0.0  # of evidence that adds up; with none, each report stands alone
    rest_s: float = 0.0  # after a call, before the next for the same reason


RULES = {
    "fear": Rule(threshold=1.35, step=0.5, half_life_s=20.0),
    "scream": Rule(threshold=0.0, step=1.0, rest_s=2.0),
    "calling": Rule(threshold=4.0, step=1.0, rest_s=30.0),
}


class AlertPolicy:
    """Follows one source."""

    def __init__(self) -> None:
        self._gathered: dict[str, tuple[float, float]] = {}  # evidence, and when
        self._called_s: dict[str, float] = {}

    def add(self, reason: str, evidence: float, at_s: float, sensitivity: str = "normal") -> bool:
        """Whether this evidence, with what came just before it, warrants a call."""
        rule = RULES[reason]
        if rule.half_life_s and reason in self._gathered:
            earlier, then_s = self._gathered[reason]
            evidence += max(earlier, 0) * 0.5 ** (abs(at_s - then_s) / rule.half_life_s)
        resting = abs(at_s - self._called_s.get(reason, float("-inf"))) < rule.rest_s
        calls = not resting and evidence >= rule.threshold + rule.step * SENSITIVITIES[sensitivity]
        self._gathered[reason] = 0.0 if calls else evidence, at_s
        if calls:
            self._called_s[reason] = at_s
        return calls

    def is_alarmed(self, at_s: float) -> bool:
        """Whether there was a call in the last few minutes."""
        return any(at_s - then_s < _ALARMED_S for then_s in self._called_s.values())
