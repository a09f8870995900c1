"""Fear, judged against how the same voice usually sounds in this room."""

from collections import deque

from dsp.units import FRAME_S
from models.detectors.interface import Block, Context, Report
from models.room.passages import Passage
from models.room.voices import Usual, Voices
from models.utterances import TICK

# Fear scores are in standard deviations of calm talk, and 0 is just detected.
_LIFT = 1.2
_CALM, _USUAL_WEIGHT = -2.3, 1.0  # the score of most calm talk; how far a voice's own replaces it
_RISE_WEIGHT, _RISE_RANGE_ST = 0.27, (-2.0, 8.0)
_LIKENESS_WEIGHT, _ALIKE = 3.3, 0.75
_ACQUAINTED_S = 3.0
_STRANGERS_WEIGHT, _MANY_STRANGERS_S = 4.0, 19.0
_MOST_AGAINST, _MOST_FOR = -2.5, 3.0  # a carer's one calm word must not wipe out the cries before
_USUAL_LENGTH_S, _LONGEST_S = 1.5, 2.0
_CALM_BELOW, _SHORTEST_CALM_S = 0.5, 0.7
_SHARED_S = 0.6  # a passage is not judged against one that holds more of the same sound
_PATIENCE_S = 5.0


def weigh(passage: Passage, usual: Usual) -> float:
    """The evidence of fear in one passage."""
    rise_st = min(max(passage.pitch_st - usual.pitch_st, _RISE_RANGE_ST[0]), _RISE_RANGE_ST[1])
    # A voice like none that is remembered has no usual to depart from, and must show more.
    against_usual = (
        _RISE_WEIGHT * rise_st
        - _USUAL_WEIGHT * (usual.fear - _CALM)
        - _LIKENESS_WEIGHT * (_ALIKE - usual.likeness)
    )
    evidence = (
        passage.fear
        + _LIFT
        + against_usual * usual.seconds / (usual.seconds + _ACQUAINTED_S)
        # While new voices keep coming, an odd one is likelier to be one more visitor.
        - _STRANGERS_WEIGHT * usual.strangers_s / (usual.strangers_s + _MANY_STRANGERS_S)
    )
    length = min(passage.new_s, _LONGEST_S) / _USUAL_LENGTH_S
    return min(max(evidence, _MOST_AGAINST), _MOST_FOR) * length**0.5


class FearDetector:
    def __init__(self, voices: Voices) -> None:
        self._voices = voices
        self._calm: deque[Passage] = deque()  # yet to be remembered

    def feed(self, block: Block, context: Context) -> list[Report]:
        reports = [self._judge(passage, context.alarmed) for passage in context.passages]
        if block.ends_tick:
            self._voices.wait(TICK * FRAME_S)
            self._remember_until(block.end_frame * FRAME_S - _PATIENCE_S, context.alarmed)
        return reports

    def flush(self) -> list[Report]:
        return []

    def _judge(self, passage: Passage, alarmed: bool) -> Report:
        segment = passage.segment
        self._remember_until(segment.start_s + _SHARED_S, alarmed)
        if passage.fear < _CALM_BELOW and passage.new_s > _SHORTEST_CALM_S:
            self._calm.append(passage)
        evidence = weigh(passage, self._voices.usual(passage.traits))
        return Report("fear", segment.start_s, segment.end_s, evidence)

    def _remember_until(self, end_s: float, alarmed: bool) -> None:
        while self._calm and self._calm[0].segment.end_s < end_s:
            calm = self._calm.popleft()
            if not alarmed:  # a frightened hour must not become the usual
                self._voices.remember(calm.traits, calm.fear, calm.pitch_st, calm.new_s)
