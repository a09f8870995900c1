"""Activation functions for kernels, in forms that vectorise."""

import numpy as np

from dsp.jit import inline


@inline
def tanh(x: np.float32) -> np.float32:
    """A Padé approximation, good to 1e-4."""
    x = min(max(x, np.float32(-4.97)), np.float32(4.97))
    s = x * x
    above = np.float32(135135) + s * (np.float32(17325) + s * (np.float32(378) + s))
    below = np.float32(62370) + s * (np.float32(3150) + s * np.float32(28))
    return x * above / (np.float32(135135) + s * below)


@inline
def sigmoid(x: np.float32) -> np.float32:
    return np.float32(0.5) + np.float32(0.5) * tanh(np.float32(0.5) * x)
