"""Samples in, one row of measurements for each 10 ms out (see `dsp.columns`)."""

import numpy as np

from dsp import columns
from dsp.floor import floor_layout, floor_under
from dsp.jit import kernel
from dsp.lanes import LANES, gather, load, store, total
from dsp.overlap import Overlap
from dsp.pitch import LATENCY, PitchTracker
from dsp.preprocess import Preprocessor
from dsp.records import Box, layout, new_box
from dsp.spectrum import SPECTRA, measure_spectra, measure_voice
from dsp.units import HOP, MARGIN, RATE, Floats, Frames, Samples

_STATE = layout(spectra=SPECTRA, floor=floor_layout(1))


class FrameTracker:
    def __init__(self) -> None:
        self._pitch, self._state = PitchTracker(), new_box(_STATE)
        self._samples = Overlap(MARGIN + LATENCY * HOP)

    def feed(self, hops: Samples) -> Frames:
        """Take whole hops; return the frames whose pitch is now settled."""
        f0_hz, periodicity = self._pitch.feed(hops)
        frames = np.empty((len(f0_hz), columns.WIDTH), np.float32)
        _fill(self._samples.extend(hops), f0_hz, periodicity, self._state, frames)
        return frames


def track_frames(samples: Samples) -> Frames:
    """Every frame of a 16 kHz mono recording."""
    hops, tracker = Preprocessor(RATE, 1), FrameTracker()
    return np.concatenate(
        [*map(tracker.feed, hops.feed(samples)), tracker.feed(hops.flush(LATENCY))]
    )


@kernel
def _fill(samples: Samples, f0_hz: Floats, periodicity: Floats, box: Box, frames: Frames) -> None:
    """The last frame's hop ends LATENCY hops before `samples` do."""
    state = box[0]
    for first in range(0, len(frames), LANES):
        centre = len(samples) - (LATENCY + len(frames) - first) * HOP
        count = min(len(frames) - first, LANES)
        measure_spectra(state.spectra, samples, centre, count)
        pitches = gather(f0_hz, first, 1, count)
        if total(pitches) > 0:
            measure_voice(state.spectra, pitches)
        for lane in range(count):
            row, frame = first + lane, frames[first + lane]
            for column in range(columns.SAMPLES):
                frame[column] = state.spectra.measures[column * LANES + lane]
            store(frame, columns.SAMPLES, load(samples, centre + lane * HOP, HOP))
            frame[columns.F0], frame[columns.PERIODICITY] = f0_hz[row], periodicity[row]
            frame[columns.FLOOR] = floor_under(state.floor, frame[columns.LEVEL])
            if f0_hz[row] == 0:
                for column in range(columns.HAMMARBERG, columns.RAHMONIC + 1):
                    frame[column] = 0
