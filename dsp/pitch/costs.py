"""The constants of the pitch tracker's costs. `python -m tools.fit_pitch_costs` writes them.

Each has a value for quiet and one for noise, and the tracker moves between the two as the noise
comes nearer to the voice. Names in capitals are those of Talkin (1995).
"""

import numpy as np

from dsp.records import layout

COSTS = {
    # Of a candidate
    "octave_weight": (0.081, 0.122),  # LAG_WT, by octave so that it separates high pitches too
    "first_pass_share": (0.22, 0.223),
    "noise_db": (7.64, 7.84),  # frames this near the floor teach what the noise is like
    "noise_weight": (1.42, 1.89),  # of the noise's own correlation, which is taken off
    "noise_allowance": (0.16, 0.114),
    # Of no pitch at all
    "unvoiced_bias": (0.15, 0.258),  # VO_BIAS
    "unvoiced_weight": (0.59, 0.617),  # of the best candidate
    "floor_db": (3.51, 3.7),  # less than this above the floor
    "floor_weight": (1.99, 0.367),
    "faint_db": (13.8, 19.5),  # more than this under the loudest voiced sound
    "faint_weight": (0.023, 0.0222),
    "peak_decay_db": (0.086, 0.0723),  # a frame
    "fading_db": (26.9, 20.5),  # up to this far under the latest loud sound
    "fading_weight": (0.013, 0.0113),
    "recent_decay_db": (0.48, 0.339),  # a frame
    "hiss_db": (10.1, 12),  # the whole band's level, against the low band's
    "hiss_weight": (0.041, 0.0599),
    "hiss_excuse": (0.25, 0.221),  # in noise
    "masked_db": (10, 10.2),  # hiss less than this above its own floor may be the noise's
    "masked_excuse": (0, 1.52),
    "lasting_db": (6, 4.34),  # up to this far above the floor, over the last few frames
    "lasting_weight": (0, 0.105),
    "clear_db": (34, 67.1),  # up to this far above the floor
    "clear_weight": (0.097, 0.126),
    "deep_octave": (12.1, 10.9),  # a lower voice correlates less well
    "deep_weight": (0.052, 0.0599),
    # Of going from frame to frame
    "frequency_weight": (0.75, 1.63),  # FREQ_WT, by octave
    "doubling": (1.23, 0.789),  # DOUBL_C, in octaves
    "transition": (0.68, 0.799),  # VTRAN_C
    "onset_steady": (0.24, 0.25),  # VTR_S_C
    "offset_steady": (0.21, 0.199),
    "onset_rise": (0.064, 0.0977),  # VTR_A_C, by dB
    "offset_rise": (0.0087, 0.0105),
    "range_octaves": (0.41, 0.529),  # straying from the speaker's recent pitch
    "range_weight": (0.06, 0.117),
    "unsteady_weight": (0.082, 0.139),  # a window sees a voice before its centre does
    "rising_weight": (0.049, 0.0694),
}
FITTED = np.array([*zip(*COSTS.values(), strict=True)], np.float32)  # (quiet and noise, costs)
NAMED = layout(**dict.fromkeys(COSTS, np.float32))  # one row of it, as a record
