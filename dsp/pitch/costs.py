"""The constants of the pitch tracker's costs. `python -m tools.fit_pitch_costs` writes them.

Names in capitals are those of Talkin (1995).
"""

from typing import NamedTuple

import numpy as np

from dsp.records import layout


class Costs(NamedTuple):
    # Of a candidate
    octave_weight: float = 0.081  # LAG_WT, by octave so that it separates high pitches too
    first_pass_share: float = 0.22
    noise_db: float = 7.64  # frames this near the floor teach what the noise is like
    noise_weight: float = 1.42  # of the noise's own correlation, which is taken off
    noise_allowance: float = 0.16
    # Of no pitch at all
    unvoiced_bias: float = 0.15  # VO_BIAS
    unvoiced_weight: float = 0.59  # of the best candidate
    floor_db: float = 3.51  # less than this above the floor
    floor_weight: float = 1.99
    faint_db: float = 13.8  # more than this under the loudest voiced sound
    faint_weight: float = 0.023
    peak_decay_db: float = 0.086  # a frame
    fading_db: float = 26.9  # up to this far under the latest loud sound
    fading_weight: float = 0.013
    recent_decay_db: float = 0.48  # a frame
    hiss_db: float = 10.1  # the whole band's level, against the low band's
    hiss_weight: float = 0.041
    hiss_excuse: float = 0.25  # in noise
    clear_db: float = 34.0  # up to this far above the floor
    clear_weight: float = 0.097
    deep_octave: float = 12.1  # a lower voice correlates less well
    deep_weight: float = 0.052
    # Of going from frame to frame
    frequency_weight: float = 0.75  # FREQ_WT, by octave
    doubling: float = 1.23  # DOUBL_C, in octaves
    transition: float = 0.68  # VTRAN_C
    onset_steady: float = 0.24  # VTR_S_C
    offset_steady: float = 0.21
    onset_rise: float = 0.064  # VTR_A_C, by dB
    offset_rise: float = 0.0087
    range_octaves: float = 0.41  # straying from the speaker's recent pitch
    range_weight: float = 0.06
    unsteady_weight: float = 0.082  # a window sees a voice before its centre does
    rising_weight: float = 0.049


FITTED = Costs()
COSTS = layout(**dict.fromkeys(Costs._fields, np.float64))
