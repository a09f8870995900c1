"""Fits the pitch tracker's costs to laryngograph references, and says how they do on speakers and
noises that the fit left out: python -m tools.fit_pitch_costs DATA_DIR [--write]

The search starts from the costs in dsp/pitch/costs.py, which --write replaces.
"""

import argparse
import re
from pathlib import Path

import numpy as np

from dsp.decoder import read_audio
from dsp.pitch import LATENCY, costs
from dsp.pitch.costs import COSTS, FITTED
from dsp.pitch.evidence import EvidenceFinder
from dsp.pitch.path import PitchPath
from dsp.preprocess import Preprocessor
from dsp.units import FRAME_S, HOP, RATE, Floats
from tests.dsp import pitch_cases
from tests.dsp.pitch_cases import Case
from tests.dsp.signals import voice

SETS = ("quiet", "noise")  # the rows of FITTED
TRIALS, PARENTS, FIRST_STEP, LAST_STEP = 24, 6, 0.3, 0.06  # a step multiplies a cost by e to it
TONE_WEIGHT, NO_VOICE_WEIGHT = 0.5, 0.3
CHANGE_WEIGHT = 0.5  # of clean frames that change: the shipped networks were trained on them


class Trial:
    """Cases whose evidence is found once, to be tracked with any costs."""

    def __init__(self, cases: list[Case]) -> None:
        self._evidence, self._rows = [], []
        for case in cases:
            hops, finder = Preprocessor(RATE, 1), EvidenceFinder()
            blocks = [*hops.feed(case.samples), hops.flush(LATENCY)]
            self._evidence.append(evidence := finder.feed(np.concatenate(blocks)))
            time_s = np.arange(len(evidence) - LATENCY) * FRAME_S
            self._rows.append(LATENCY + pitch_cases.nearest_frames(case, time_s))
        self._reference_hz = np.concatenate([case.f0_hz for case in cases])

    def track(self, chosen: Floats) -> np.ndarray:
        pairs = zip(self._evidence, self._rows, strict=True)
        return np.concatenate([PitchPath(chosen).feed(found)[0][rows] for found, rows in pairs])

    def error(self, f0_hz: np.ndarray) -> float:
        return float(pitch_cases.is_wrong(f0_hz, self._reference_hz).mean())


def sweeps() -> list[Case]:
    """Tones over the whole range, which no recorded speaker covers."""
    cases = []
    for ends in ((60, 900), (900, 60), (70, 140), (140, 70)):
        for seconds, tilt in ((2, 0), (3, 0), (2, 1), (2, 2)):
            hz = np.geomspace(*ends, seconds * RATE)
            time_s = np.arange(6, seconds / FRAME_S - 6) * FRAME_S
            cases.append(Case("", voice(hz, tilt=tilt), time_s, hz[(time_s * RATE).astype(int)]))
    return cases


def without_voice(data: Path) -> list[Case]:
    """Noises alone: a pitch found in them tempts the speech gate."""
    cases = []
    for clips in pitch_cases.noises(data / "noise").values():
        for samples in map(read_audio, clips[::4]):
            time_s = np.arange(min(len(samples), 5 * RATE) // HOP) * FRAME_S
            cases.append(Case("", samples[: 5 * RATE], time_s, np.zeros_like(time_s)))
    return cases


def in_many_noises(data: Path, cases: list[Case], random: np.random.Generator) -> list[Case]:
    """Each case in two sounds of any kind, two steady ones and two that are made up."""
    kinds = pitch_cases.noises(data / "noise")
    recorded = [clip for clips in kinds.values() for clip in clips]
    steady = [clip for kind in sorted(pitch_cases.STEADY) for clip in kinds[kind]]
    made_up = [pitch_cases.coloured(slope, random) for slope in np.linspace(0, 2, 12)]
    return [
        pitch_cases.with_noise(case, clips[random.integers(len(clips))], random.uniform(1, 11))
        for clips in (recorded, steady, made_up) * 2
        for case in cases
    ]


def fit(trials: list[Trial], rows: list[int], rounds: int, random: np.random.Generator) -> Floats:
    """An evolution strategy: each round moves these rows to the mean of its best trials."""
    clean, noisy, tones, no_voice = trials
    before_hz = clean.track(FITTED)

    def loss(chosen: Floats) -> float:
        clean_hz = clean.track(chosen)
        changed = pitch_cases.is_wrong(clean_hz, before_hz).mean()
        errors = clean.error(clean_hz) + noisy.error(noisy.track(chosen))
        errors += TONE_WEIGHT * tones.error(tones.track(chosen))
        errors += NO_VOICE_WEIGHT * no_voice.error(no_voice.track(chosen))
        return errors + CHANGE_WEIGHT * changed

    centre = FITTED
    for step in np.geomspace(FIRST_STEP, LAST_STEP, rounds):
        factors = np.ones((TRIALS // 2, *FITTED.shape), np.float32)
        factors[:, rows] = np.exp(step * random.normal(size=factors[:, rows].shape))
        best = sorted([*centre * factors, *centre / factors], key=loss)[:PARENTS]
        centre = np.prod(best, axis=0) ** (1 / PARENTS)
    return np.char.mod("%.3g", centre).astype(np.float32)


def write(chosen: Floats) -> None:
    path = Path(costs.__file__)
    text = path.read_text()
    for name, (quiet, noise) in zip(COSTS, chosen.T, strict=True):
        text = re.sub(rf'(?<="{name}": )\(.*?\)', f"({quiet:.3g}, {noise:.3g})", text)
    path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the folders pitch, noise and home")
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--only", choices=SETS, help="leave the other set of costs as it is")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    random, cases = np.random.default_rng(0), pitch_cases.load_cases(options.data)
    fitted = [case for case in cases if case.name not in pitch_cases.SPEAKERS_LEFT_OUT]
    trials = {
        "fitted speakers, clean": Trial(fitted),
        "fitted speakers and noises": Trial(in_many_noises(options.data, fitted, random)),
        "fitted tones": Trial(sweeps()),
        "fitted noises alone": Trial(without_voice(options.data)),
    }
    rows = [row for row, name in enumerate(SETS) if options.only in (None, name)]
    chosen = fit(list(trials.values()), rows, options.rounds, random)
    for condition, unheard in pitch_cases.left_out(options.data, cases).items():
        trials[f"speakers left out, {condition}"] = Trial(unheard)
    print(f"{'Frame error':46} {'before':>7} {'after':>7}")
    for name, trial in trials.items():
        before, after = (trial.error(trial.track(each)) for each in (FITTED, chosen))
        print(f"{name:46} {before:7.2%} {after:7.2%}")
    if options.write:
        write(chosen)


if __name__ == "__main__":
    main()
