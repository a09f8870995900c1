"""Made-up household sounds and cries, since few recorded ones may train shipped weights."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from dsp.units import RATE
from models.training.augmentation.signals import (
    add_at,
    at_level,
    coloured,
    harmonic,
    log_uniform,
    resonated,
    swell,
    wander,
)

Maker = Callable[[Generator, int], np.ndarray]
_VOWELS = ((800, 1250), (700, 1700), (550, 1900), (330, 2300), (500, 900), (380, 850))


def _timbre(random: Generator) -> np.ndarray:
    order = np.arange(1, random.choice([2, 4, 8, 20, 80, 80]))
    evens = np.where(order % 2, 1, random.choice([0.05, 1, 1]))
    return evens * order ** -random.uniform(0, 2) * np.exp(random.normal(0, 0.7, len(order)))


def _repeated(
    random: Generator, length: int, make: Callable[[], np.ndarray], gap_s: float
) -> np.ndarray:
    mix, regular = np.zeros(length), random.random() < 0.4
    start = int(random.integers(length // 3))
    while start < length:
        part = make()
        add_at(mix, at_level(part, 0 if regular else random.normal(0, 4)), start)
        start += len(part) // (1 if regular else 2)
        start += int(RATE * (gap_s if regular else random.exponential(gap_s)))
    return mix


def rush(random: Generator, length: int) -> np.ndarray:
    """Fans, taps, wind and pans."""
    depth = random.choice([0, 0.1, 0.3, 0.8])
    flow = np.exp(depth * wander(random, length, log_uniform(random, 0.5, 60)))
    return coloured(random, random.normal(size=length) * flow, 5, random.uniform(-7, 1))


def motor(random: Generator, length: int) -> np.ndarray:
    """Mains hum, fridges, blenders and drills."""
    mains = random.random() < 0.4
    speed = np.full(length, random.choice([50.0, 60, 100, 120]))
    if not mains:
        drift = log_uniform(random, 0.002, 0.1) * wander(
            random, length, log_uniform(random, 0.5, 8)
        )
        spin_up = 1 - 0.7 * np.exp(-np.arange(length) / RATE / log_uniform(random, 0.01, 0.7))
        speed = log_uniform(random, 50, 700) * np.exp(drift) * spin_up
    tone = coloured(random, harmonic(speed, _timbre(random)), 8, 0)
    tone = tone * np.exp(
        random.uniform(0, 0.3) * wander(random, length, log_uniform(random, 1, 30))
    )
    return at_level(tone, 0) + at_level(rush(random, length), random.uniform(-35, 5))


def alarm(random: Generator, length: int) -> np.ndarray:
    """Beeps, telephones and sirens."""
    phase = np.arange(length) / RATE * log_uniform(random, 0.3, 14) % 1
    sweeps = np.array([0 * phase, phase, -phase, phase > 0.5, np.sin(2 * np.pi * phase) / 2])
    hz = log_uniform(random, 250, 2500) * 2 ** (sweeps[random.integers(5)] * random.uniform(0.1, 1))
    tone = harmonic(hz, _timbre(random))
    if random.random() < 0.3:
        tone += harmonic(hz * random.uniform(1.1, 1.8), _timbre(random))
    return tone * (
        np.arange(length) / RATE * log_uniform(random, 0.5, 6) % 1 < random.uniform(0.3, 1.4)
    )


def clatter(random: Generator, length: int) -> np.ndarray:
    """Knocks, steps, crockery, drips and bells."""
    lowest = log_uniform(random, 70, 2000)
    modes_hz = np.minimum(lowest * np.exp(random.uniform(0, 2.2, (random.integers(1, 8), 1))), 7000)
    ring_s, glide = log_uniform(random, 0.006, 0.5), random.choice([0, 0, 0, 3])

    def strike() -> np.ndarray:
        time_s = np.arange(int(RATE * min(5 * ring_s + 0.03, 1.5)), dtype=np.float32) / RATE
        hz = (modes_hz * random.uniform(0.95, 1.05)).astype(np.float32)
        ringing = np.sin(2 * np.pi * hz * time_s * (1 + float(glide) * time_s))
        ringing = (random.random(hz.shape) * ringing).sum(axis=0) * np.exp(-time_s / ring_s)
        return ringing + random.normal(size=len(time_s)) * np.exp(-time_s / 0.01) * random.random()

    return _repeated(random, length, strike, log_uniform(random, 0.08, 1))


def scrape(random: Generator, length: int) -> np.ndarray:
    """Drawers, hinges, brooms, breaths and coughs."""
    modes_hz = np.sort(np.exp(random.uniform(np.log(150), np.log(5000), 4)))
    hz, tonal_db = log_uniform(random, 50, 1800), random.uniform(-30, 20)

    def stroke() -> np.ndarray:
        size = int(RATE * log_uniform(random, 0.1, 1))
        slip = np.exp(0.2 * wander(random, size, 5) + 0.04 * wander(random, size, 70))
        source = at_level(harmonic(hz * slip, np.ones(60)), tonal_db) + random.normal(size=size)
        shape = swell(size, log_uniform(random, 0.005, 0.3), log_uniform(random, 0.03, 0.8))
        return source * shape * np.exp(0.5 * wander(random, size, 40))

    strokes = _repeated(random, length, stroke, log_uniform(random, 0.15, 1))
    body = at_level(resonated(strokes, modes_hz, log_uniform(random, 20, 400)), 0)
    return body + at_level(strokes, random.uniform(-25, 0))


def music(random: Generator, length: int) -> np.ndarray:
    mix, beat = np.zeros(length), int(RATE * random.uniform(0.1, 0.4))
    for _ in range(random.integers(1, 5)):
        timbre, root = _timbre(random), log_uniform(random, 60, 600)
        decay_s, vibrato = log_uniform(random, 0.1, 10), random.choice([0, 0, 0.004, 0.015])
        part, start = np.zeros(length), 0
        while start < length:
            beats = int(random.choice([1, 1, 2, 2, 4]))
            time_s = np.arange(int(beat * beats * random.uniform(0.7, 1.5))) / RATE
            hz = root * 2 ** (random.choice([0, 2, 4, 5, 7, 9, 11, 12]) / 12)
            note = harmonic(hz * (1 + vibrato * np.sin(2 * np.pi * 5.5 * time_s)), timbre)
            shape = swell(len(note), log_uniform(random, 0.004, 0.06), 0.04) * np.exp(
                -time_s / decay_s
            )
            add_at(part, note * shape * (random.random() < 0.85), start)
            start += beat * beats
        mix += at_level(coloured(random, part, 5, 0), random.normal(0, 3))
    return mix + at_level(clatter(random, length), random.uniform(-40, 0))


def _voice(
    random: Generator, f0_hz: np.ndarray, vowel: tuple[int, int], breath_db: float
) -> np.ndarray:
    length = len(f0_hz)
    jitter = 1 + log_uniform(random, 0.001, 0.02) * wander(random, length, 90)
    source = harmonic(f0_hz * jitter, np.arange(1, 90) ** -random.uniform(0.5, 1.5))
    source *= 1 + log_uniform(random, 0.01, 0.3) * wander(random, length, 120)  # roughness
    source = at_level(source, 0) + at_level(random.normal(size=length), breath_db)
    formants = (
        np.r_[vowel, 2650, 3600, 4600] * random.uniform(0.9, 1.25) * random.normal(1, 0.05, 5)
    )
    return resonated(source, formants[: random.integers(3, 6)], random.uniform(60, 160))


def laughter(random: Generator, length: int) -> np.ndarray:
    mix, start = np.zeros(length), int(random.integers(length // 3))
    hz, step = log_uniform(random, 150, 500), RATE / random.uniform(4, 6.5)
    for burst in range(random.integers(3, 10)):
        size = int(RATE * random.uniform(0.07, 0.13))
        call = _voice(random, np.linspace(1.1, 0.85, size) * hz * 0.96**burst, _VOWELS[0], -8)
        add_at(mix, at_level(call * swell(size, 0.02, 0.06), -burst), start + int(burst * step))
    return mix


def cry(random: Generator) -> np.ndarray:
    """One held vowel in a human voice: more often than not, a shriek."""
    shriek = random.random() < 0.6
    length = int(RATE * log_uniform(random, 0.3, 1.8))
    progress = np.linspace(0, 1, length)
    arch = random.uniform(0, 0.3) * (np.sin(np.pi * progress) ** 2 - 1)
    tremor = random.uniform(0, 0.03) * np.sin(
        2 * np.pi * random.uniform(4, 9) * progress * length / RATE
    )
    drift = log_uniform(random, 0.003, 0.04) * wander(random, length, 6)
    shape = np.exp(arch + tremor + drift + random.normal(0, 0.12) * progress)
    hz = random.uniform(450, 1050) if shriek else log_uniform(random, 90, 450)
    vowel = _VOWELS[random.integers(2 if shriek else len(_VOWELS))]
    voice = _voice(random, hz * shape, vowel, random.uniform(-50, -14))
    return voice * swell(length, log_uniform(random, 0.01, 0.1), log_uniform(random, 0.02, 0.25))


STEADY: tuple[Maker, ...] = (rush, rush, motor)
EVENTS: tuple[Maker, ...] = (
    motor,
    motor,
    alarm,
    clatter,
    clatter,
    scrape,
    scrape,
    music,
    music,
    laughter,
)
