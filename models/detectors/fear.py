"""Fear, judged against how the same voice usually sounds in this room."""

from collections import deque

from dsp.units import FRAME_S
from models.detectors.interface import Block, Context, Report
from models.room.passages import Passage
from models.room.voices import Usual, Voices
from models.utterances import TICK

# Fear scores are in standard deviations of calm talk, and 0 is just detected. The weights were
# searched on the bedroom benchmark's development voices.
_LIFT, _LIFT_SPENT = 0.85, 0.9  # the benefit of doubt, and how much of it ends once talk is known
_STRAIN_WEIGHT = 0.53
_ACQUAINTED_S = 2.6
_STRANGERS_WEIGHT, _MANY_STRANGERS_S = 5.4, 17.5
_HIGHEST_SPEECH_ST = 33.0  # 670 Hz. Above it are cats, hinges, and screams with their own detector
_MOST_AGAINST, _MOST_FOR = -1.0, 4.3  # a carer's one calm word must not wipe out the cries before
_USUAL_LENGTH_S, _LONGEST_S = 1.5, 2.0

_REMEMBERED_BELOW, _PLAINLY_CALM_BELOW, _SHORTEST_REMEMBERED_S = -0.5, -1.0, 0.7
_SHARED_S = 0.6  # a passage is not judged against one that holds more of the same sound
_SETTLED_S, _TALK_ENDS_S = 5.0, 15.0


def weigh(passage: Passage, usual: Usual) -> float:
    """The evidence of fear in one passage."""
    if passage.pitch_st > _HIGHEST_SPEECH_ST:
        return 0.0
    departure = _STRAIN_WEIGHT * (passage.timbre.strain - usual.strain)
    acquaintance = usual.seconds / (usual.seconds + _ACQUAINTED_S)
    # While new voices keep coming, an odd one is likelier to be one more visitor.
    strangers = usual.strangers_s / (usual.strangers_s + _MANY_STRANGERS_S)
    evidence = (
        passage.fear
        + _LIFT
        + acquaintance * (departure - _LIFT_SPENT)
        - _STRANGERS_WEIGHT * strangers
    )
    length = min(passage.new_s, _LONGEST_S) / _USUAL_LENGTH_S
    return min(max(evidence, _MOST_AGAINST), _MOST_FOR) * length**0.5


class FearDetector:
    def __init__(self, voices: Voices) -> None:
        self._voices = voices
        self._waiting: deque[Passage] = deque()  # to be remembered
        self._talked_s, self._alarmed = 0.0, False
        voices.drop_unconfirmed()

    def feed(self, block: Block, context: Context) -> list[Report]:
        reports = [
            self._judge(one, context.alarmed) for one in context.passages if one.timbre.vocal > 0
        ]
        if block.ends_tick:
            now_s = block.end_frame * FRAME_S
            self._voices.wait(TICK * FRAME_S)
            self._remember_until(now_s - _SETTLED_S, context.alarmed)
            if now_s - self._talked_s > _TALK_ENDS_S:
                self._voices.drop_unconfirmed()
        return reports

    def flush(self) -> list[Report]:
        return []

    def _judge(self, passage: Passage, alarmed: bool) -> Report:
        segment, self._talked_s = passage.segment, passage.segment.end_s
        self._remember_until(segment.start_s + _SHARED_S, alarmed)
        if passage.fear < _REMEMBERED_BELOW and passage.new_s > _SHORTEST_REMEMBERED_S:
            self._waiting.append(passage)
        evidence = weigh(passage, self._voices.usual(passage.timbre.traits))
        return Report("fear", segment.start_s, segment.end_s, evidence, is_passage=True)

    def _remember_until(self, end_s: float, alarmed: bool) -> None:
        """A frightened hour must not become the usual: after a call, only plain calm is kept."""
        if alarmed and not self._alarmed:
            self._voices.drop_unconfirmed()
        self._alarmed = alarmed
        while self._waiting and self._waiting[0].segment.end_s < end_s:
            talk = self._waiting.popleft()
            is_calm = talk.fear < _PLAINLY_CALM_BELOW
            if is_calm or not alarmed:
                timbre = talk.timbre
                self._voices.remember(timbre.traits, timbre.strain, talk.new_s, is_calm)
