"""Context carried from one chunk to the next."""

import numpy as np

from dsp.units import Samples


class Overlap:
    """Puts the last `length` values, at first zeros, in front of each new chunk."""

    def __init__(self, length: int) -> None:
        self._tail: Samples = np.zeros(length, np.float32)

    def extend(self, chunk: Samples) -> Samples:
        """The result must be left as it is: its end is the next one's start."""
        joined = np.concatenate([self._tail, chunk])
        self._tail = joined[len(chunk) :]
        return joined
