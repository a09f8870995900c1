"""Pitch frame error beside the peers, against laryngograph references.

python -m benchmarks.pitch_accuracy [DATA_DIR]
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.measuring import show
from dsp.units import RATE, Samples
from tests.dsp.pitch_cases import SNR_DB, Case, frame_error, in_steady_noise, left_out, load_cases

OFFSETS_S = np.arange(-0.015, 0.0151, 0.0025)
NOISE_DRAWS = 4  # four long files hold a third of the frames, so one draw is too much luck

Tracker = Callable[[Samples], tuple[np.ndarray, np.ndarray]]


def trackers() -> dict[str, Tracker]:
    import parselmouth
    import pysptk
    from swift_f0 import SwiftF0

    from dsp.pitch import track_pitch

    detector = SwiftF0(threads=1)

    def rapt(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        f0_hz = pysptk.rapt(samples * 32768, RATE, 160, min=50, max=1000)
        return np.arange(len(f0_hz)) * 0.01, f0_hz

    def praat(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        pitch = parselmouth.Sound(samples, RATE).to_pitch(0.01, 50, 1000)
        return pitch.xs(), pitch.selected_array["frequency"]

    def swift(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        result = detector.detect(samples, RATE, 50, 1000)
        return result.timestamps, np.where(result.confidence >= 0.5, result.pitch_hz, 0)

    return {"Quaver": track_pitch, "pysptk RAPT": rapt, "Praat": praat, "SwiftF0": swift}


def error(name: str, track: Tracker, cases: list[Case]) -> float:
    tracks = [track(case.samples) for case in cases]
    offsets = [0] if name == "Quaver" else OFFSETS_S  # each peer gets its best offset
    return min(frame_error(cases, tracks, offset) for offset in offsets)


def main(data: Path) -> None:
    cases = load_cases(data)
    steady = [case for seed in range(NOISE_DRAWS) for case in in_steady_noise(data, cases, seed)]
    conditions = {"All speakers, clean": cases, "All speakers, kitchen sounds and rain": steady}
    conditions |= {
        f"Speakers left out, {name}": each for name, each in left_out(data, cases).items()
    }
    print(f"  Any noise is {SNR_DB} dB under the speech.")
    every = trackers()
    for condition, chosen in conditions.items():
        errors = {name: error(name, track, chosen) for name, track in every.items()}
        figures = ", ".join(f"{name} {share:.2%}" for name, share in errors.items())
        show(condition, figures, "the lowest", errors["Quaver"] == min(errors.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"))
