"""Samples in, one row of measurements for each 10 ms out (see `dsp.columns`)."""

import numpy as np

from dsp import columns
from dsp.floor import NoiseFloor
from dsp.overlap import Overlap
from dsp.pitch import LATENCY, PitchTracker
from dsp.preprocess import Preprocessor
from dsp.spectrum import measure_spectra
from dsp.units import HOP, MARGIN, RATE, Samples


class FrameTracker:
    def __init__(self) -> None:
        self._pitch, self._floor = PitchTracker(), NoiseFloor(1)
        self._samples = Overlap(MARGIN + LATENCY * HOP)

    def feed(self, hops: Samples) -> Samples:
        """Take whole hops; return the frames whose pitch is now settled."""
        f0_hz, periodicity = self._pitch.feed(hops)
        samples = self._samples.extend(hops)[len(hops) - len(f0_hz) * HOP :]
        frames = np.zeros((len(f0_hz), columns.WIDTH), np.float32)
        frames[:, columns.F0], frames[:, columns.PERIODICITY] = f0_hz, periodicity
        frames[:, columns.SAMPLES :] = samples[MARGIN : MARGIN + len(f0_hz) * HOP].reshape(-1, HOP)
        measure_spectra(samples, frames)
        frames[:, columns.FLOOR, None] = self._floor.feed(frames[:, columns.LEVEL, None].copy())
        return frames


def track_frames(samples: Samples) -> Samples:
    """Every frame of a 16 kHz mono recording."""
    hops, tracker = Preprocessor(RATE, 1), FrameTracker()
    return np.concatenate(
        [*map(tracker.feed, hops.feed(samples)), tracker.feed(hops.flush(LATENCY))]
    )
