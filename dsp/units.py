"""The sample rate, frame rate and array types that the whole analysis shares."""

import numpy as np
from numpy.typing import NDArray

RATE = 16_000
HOP = 160
FRAME_S = HOP / RATE  # frame i is centred on sample i * HOP
MARGIN = 2 * HOP  # how far the windows around a frame reach past its own hop

Samples = NDArray[np.float32]  # audio, with full scale at 1
Frames = NDArray[np.float32]  # (frames, columns.WIDTH): see `dsp.columns`
Layer = NDArray[np.float32]  # the weights of one layer of a network
Floats = NDArray[np.float32]  # any other values
Vector = NDArray[np.float64]
