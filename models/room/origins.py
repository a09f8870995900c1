"""Tells a person from a loudspeaker, and learns the room's loudspeakers as they play."""

from typing import NamedTuple

from dsp import echoes
from dsp.echoes import BandFloor, Ripple
from dsp.segmenter import Segment
from dsp.units import Floats
from models.room.memory import RoomMemory
from models.room.places import Place, Places

_STILL_ON_S = 90.0  # music and quiet scenes give no speech for a while
_JUST_HEARD_S = 120.0
_CALLS_KEPT = 16
_SHORTEST_SAYING = 80  # frames


class Person(NamedTuple):
    """The part of some sound that no known loudspeaker explains."""

    segment: Segment
    ripple: Ripple | None  # None if it is too short to have one


class Origins:
    """Times count from the start of the source."""

    def __init__(self, memory: RoomMemory) -> None:
        self.floor = BandFloor()
        self._loudspeakers, self._voices = memory.loudspeakers, memory.voices
        self._places = Places(self._voices)
        self._latest: Place | None = None
        self._callers: dict[float, Place] = {}  # by the time of the call
        self._played_s = float("-inf")

    def is_playing(self, at_s: float) -> bool:
        return bool(self._loudspeakers.known) and abs(at_s - self._played_s) < _STILL_ON_S

    def person_in(self, sound: Segment, at_s: float) -> Person | None:
        """None if it all came from a loudspeaker. In doubt, it is a person's."""
        if len(sound.frames) < echoes.WINDOW_FRAMES:
            return Person(sound, None)
        moments = echoes.find_moments(sound.frames, self.floor.db)
        ripple = moments.ripple()
        rest = self._loudspeakers.unexplained(moments, ripple)
        if len(rest) == len(moments.fine_db):
            return Person(sound, ripple)
        if not rest:
            self._played_s = at_s
            return None
        start = rest.start * echoes.STEP
        stop = (rest.stop - 1) * echoes.STEP + echoes.WINDOW_FRAMES
        frames = sound.frames[start : None if rest.stop == len(moments.fine_db) else stop]
        ripple = moments.part(rest.start, rest.stop).ripple()
        return Person(Segment(sound.first_frame + start, frames), ripple)

    def place(self, person: Person, voice: Floats | None, at_s: float) -> None:
        """Note where this speech came from, which may show that place to be a loudspeaker."""
        if person.ripple and len(person.segment.frames) >= _SHORTEST_SAYING:
            self._latest = self._places.add(person.ripple, voice, at_s)
            self._promote(self._latest, taught=False)

    def note_call(self, at_s: float) -> None:
        if self._latest and abs(at_s - self._latest.heard_s) < _JUST_HEARD_S:
            self._callers = dict([*self._callers.items(), (at_s, self._latest)][-_CALLS_KEPT:])

    def teach(self, call_s: float | None, now_s: float) -> bool:
        """Take the place of that call, or else the busiest of now, for a loudspeaker."""
        if call_s is not None:
            place = self._callers.get(call_s)
        elif self.is_playing(now_s):  # it is known already, so any other place is a person's
            place = None
        else:
            heard = [p for p in self._places.recent if now_s - p.heard_s < _JUST_HEARD_S]
            place = max(heard, key=lambda one: one.count, default=None)
        return place is not None and self._promote(place, taught=True)

    def forget(self) -> None:
        self._loudspeakers.forget()
        self._places, self._latest, self._callers = Places(self._voices), None, {}

    def _promote(self, place: Place, *, taught: bool) -> bool:
        if (pattern_db := place.pattern(taught=taught)) is None:
            return False
        self._loudspeakers.learn(pattern_db)
        self._voices.go_back_to(place.kinds_before)
        self._played_s = place.heard_s
        if place in self._places.recent:
            self._places.recent.remove(place)
        return True
