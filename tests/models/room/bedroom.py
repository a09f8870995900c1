"""A made-up room, voices to put in it, and ways to read what its analyzer says."""

from functools import cache

import numpy as np
import scipy.signal
import soxr

from dsp.units import RATE
from models.room.room_analyzer import Call, Heard, RoomAnalyzer
from tests.dsp.signals import hiss, silence
from tests.fixed import fixed_model
from tests.recordings import demo_line

TELEVISION, BED, RADIO = range(3)


@cache
def response(place, degrees=0):
    """A direct sound and its echoes, in air that is warmer by so many degrees."""
    time_s = np.arange(RATE // 4) / RATE
    echoes = np.random.default_rng(place).normal(size=len(time_s)) * 10 ** (-3 * time_s / 0.3)
    echoes *= 1.5 / np.linalg.norm(echoes)
    echoes[40] = 1
    return soxr.resample(echoes / np.linalg.norm(echoes), RATE * (1 + 0.0017 * degrees), RATE)


def at(place, samples, degrees=0):
    heard = scipy.signal.oaconvolve(samples, response(place, degrees))
    return heard[: len(samples)].astype(np.float32)


def lines(*numbers, speed=1.0):
    """Lines of the demo. Played slower, its woman sounds like a man."""
    return soxr.resample(np.concatenate([demo_line(n) for n in numbers]), RATE * speed, RATE)


def calm():
    return lines(0, 1, 2)


def frightened():
    return lines(5, 6, 7)


def word(seconds=0.55):
    part = demo_line(1)[RATE // 2 :][: round(seconds * RATE)]
    return part * scipy.signal.windows.tukey(len(part), 0.2).astype(np.float32)


def spaced(sounds, gap_s=3.0):
    return np.concatenate([part for sound in sounds for part in (silence(gap_s), sound)])


def programme(rounds):
    """A man and a woman, six sentences a round."""
    speeds = np.random.default_rng(0).uniform((0.6, 1.0), (0.68, 1.1), (rounds, 2)).ravel()
    return np.concatenate([lines(0, 1, 2, speed=speed) for speed in speeds])


def analyzer(**options):
    return RoomAnalyzer(fixed_model(), **options)


def hear(room, *sounds):
    samples = np.concatenate([*sounds, silence(2.5)])
    return room.feed(samples + hiss(len(samples) / RATE + 1, -70)[: len(samples)])


def origins(found):
    return [each.origin for each in found if isinstance(each, Heard)]


def calls(found):
    return [each for each in found if isinstance(each, Call)]


def reasons(found):
    return {call.reason for call in calls(found)}
