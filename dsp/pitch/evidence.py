"""RAPT's first half: what each frame says about its pitch, before any cost is weighed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dsp.jit import kernel
from dsp.lanes import LANES
from dsp.overlap import Overlap
from dsp.pitch.low_band import LOW_BAND, low_band
from dsp.pitch.nccf import LAGS, SEARCH, find_candidates
from dsp.pitch.stationarity import STATIONARITY, measure_stationarity
from dsp.records import Box, floats, layout, new_box
from dsp.units import HOP, MARGIN, Samples

EVIDENCE = layout(
    first_pass=floats(LAGS),  # the correlation at each lag of COARSE_RATE
    hz=floats(LANES),  # the candidates, best first, then zeros
    octaves=floats(LANES),  # above 1 Hz
    correlation=floats(LANES),  # of each, from the second pass
    level_db=np.float32,  # of the low band
    bright_db=np.float32,  # of the whole sound, pre-emphasised
    steadiness=np.float32,  # of the spectrum, from 1 down to 0
)
Evidence = NDArray[Any]  # one EVIDENCE record for each frame
_STATE = layout(search=SEARCH, band=LOW_BAND, stationarity=STATIONARITY)


class EvidenceFinder:
    def __init__(self) -> None:
        self._samples, self._state = Overlap(2 * MARGIN), new_box(_STATE)

    def feed(self, hops: Samples) -> Evidence:
        """For each whole hop, the evidence of the frame that lies a MARGIN before it."""
        evidence = np.empty(len(hops) // HOP, EVIDENCE)
        _find(self._samples.extend(hops), self._state, evidence)
        return evidence


@kernel
def _find(samples: Samples, box: Box, evidence: Evidence) -> None:
    state = box[0]
    for row in range(len(evidence)):
        centre = MARGIN + row * HOP
        band = low_band(state.band, samples, centre + MARGIN)
        measure_stationarity(state.stationarity, samples, centre, evidence[row])
        find_candidates(state.search, band, evidence[row])
