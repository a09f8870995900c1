"""Speech with a laryngograph's pitch, clean and in noise, and the error of a tracker on it."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dsp.decoder import read_audio
from dsp.units import RATE, Samples

STEADY = {"stove_fan", "fridge", "microwave", "dishwasher", "boiling_water", "frying_pan"}
STEADY |= {"water_flowing", "stove_burner", "rain"}
SNR_DB = 5

# The tracker's costs are fitted on the other speakers, in the sounds of the folder `noise`.
SPEAKERS_LEFT_OUT = ("keele_f2", "keele_m2")
# The kinds of sound that the folder `home` shares with it.
_FITTED_KINDS = {"water", "pouring_water", "wind", "footsteps", "siren", "snoring", "coughing"}
_FITTED_KINDS |= {"laughing", "brushing_teeth", "church_bells"}
_MACHINES = ["airplane", "engine", "train", "vacuum_cleaner", "washing_machine"]


class Case(NamedTuple):
    name: str
    samples: Samples
    time_s: np.ndarray
    f0_hz: np.ndarray  # 0 where unvoiced


def load_cases(data: Path) -> list[Case]:
    cases = []
    for path in sorted((data / "pitch").glob("*.flac")):
        reference = np.loadtxt(path.with_suffix(".f0.csv"), delimiter=",", skiprows=1)
        cases.append(Case(path.stem, read_audio(path), *reference[reference[:, 1] >= 0].T))
    return cases


def noises(folder: Path) -> dict[str, list[Path]]:
    """The folder's clips, by their kind of sound."""
    kinds = defaultdict(list)
    with (folder / "manifest.csv").open() as file:
        for row in csv.DictReader(file):
            kinds[row["category"]].append(folder / row["path"])
    return kinds


def coloured(slope: float, random: np.random.Generator) -> Samples:
    """Eight seconds of noise whose power falls as frequency to this power: 0 is white, 1 pink."""
    hz = np.fft.rfftfreq(8 * RATE, 1 / RATE)
    spectrum = np.fft.rfft(random.normal(size=8 * RATE)) / np.maximum(hz, 50) ** (slope / 2)
    return np.fft.irfft(spectrum).astype(np.float32)


def with_noise(case: Case, clip: Path | Samples, snr_db: float = SNR_DB) -> Case:
    noise = np.resize(read_audio(clip) if isinstance(clip, Path) else clip, len(case.samples))
    gain = case.samples.std() / noise.std() * 10 ** (-snr_db / 20)
    return case._replace(samples=case.samples + gain * noise)


def in_steady_noise(data: Path, cases: list[Case], seed: int = 0) -> list[Case]:
    clips = [
        clip for kind, clips in noises(data / "noise").items() if kind in STEADY for clip in clips
    ]
    random = np.random.default_rng(seed)
    return [with_noise(case, random.choice(clips)) for case in cases]


def left_out(data: Path, cases: list[Case]) -> dict[str, list[Case]]:
    """The speakers that set no cost, in each of several conditions."""
    clean = [case for case in cases if case.name in SPEAKERS_LEFT_OUT]
    home, random = noises(data / "home"), np.random.default_rng(0)

    def amid(kinds: list[str]) -> list[Case]:
        return [with_noise(case, random.choice(home[kind])) for kind in kinds for case in clean]

    return {
        "clean": clean,
        "30 kinds of sound left out": amid([kind for kind in home if kind not in _FITTED_KINDS]),
        "machines left out": amid(_MACHINES * 3),
        "white to brown noise": [
            with_noise(case, coloured(slope, random)) for slope in (0, 1, 2) for case in clean
        ],
    }


def nearest_frames(case: Case, time_s: np.ndarray) -> np.ndarray:
    """For each reference frame, the nearest of a tracker's."""
    return np.interp(case.time_s, time_s, np.arange(len(time_s))).round().astype(int)


def is_wrong(f0_hz: np.ndarray, reference_hz: np.ndarray) -> np.ndarray:
    """Whether each frame's voicing is wrong, or its pitch over 20% off."""
    return np.abs(f0_hz - reference_hz) > 0.2 * reference_hz


def frame_error(cases: list[Case], tracks: list[tuple], offset_s: float = 0) -> float:
    """The share of wrong frames, given each case's times and pitches."""
    wrong = [
        is_wrong(f0_hz[nearest_frames(case, time_s + offset_s)], case.f0_hz)
        for case, (time_s, f0_hz) in zip(cases, tracks, strict=True)
    ]
    return float(np.concatenate(wrong).mean())
