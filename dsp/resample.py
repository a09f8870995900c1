"""Turns whatever a device or file delivers into finite 16 kHz mono samples."""

import numpy as np
import soxr
from numpy.typing import NDArray

from dsp.errors import AudioError
from dsp.jit import kernel
from dsp.units import RATE, Samples, Vector

MIN_RATE, MAX_RATE = 4_000, 768_000
MAX_CHANNELS = 64
_LARGEST_SAMPLE = np.float32(1e5)  # lets through floats that were left in 16-bit units

_MIX_STEP_S = 0.01
_MIX_MEMORY = 0.998  # per step: about five seconds
_DEAD_CHANNEL = 0.01  # power relative to the strongest channel
_REVERSED = 0.3  # correlation past which a channel's polarity is taken as known


def check_format(rate: int, channels: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(f"its sample rate, {rate} Hz, is outside {MIN_RATE} to {MAX_RATE} Hz")
    if not 1 <= channels <= MAX_CHANNELS:
        raise AudioError(f"it has {channels} channels, outside 1 to {MAX_CHANNELS}")


def to_float(samples: NDArray[np.number]) -> Samples:
    """Float32 samples, with an integer type's full scale at 1."""
    floats = samples.astype(np.float32, order="C", copy=False)
    if samples.dtype.kind == "f":
        return floats
    floats *= np.float32(2.0 ** (1 - 8 * samples.itemsize))
    return floats - np.float32(1) if samples.dtype.kind == "u" else floats


class Resampler:
    """Mixes channels, drops non-finite samples and resamples, chunk by chunk."""

    def __init__(self, rate: int, channels: int) -> None:
        check_format(rate, channels)
        self._channels = channels
        self._mixer = _Mixer(rate, channels) if channels > 1 else None
        self._soxr = soxr.ResampleStream(rate, RATE, 1) if rate != RATE else None

    @property
    def held_s(self) -> float:
        """At most this much has gone in and not come out. It comes out in bursts."""
        resampling_s = self._soxr.delay() / RATE if self._soxr else 0
        return resampling_s + (_MIX_STEP_S if self._mixer else 0)

    def feed(self, samples: NDArray[np.number]) -> Samples:
        """Take samples of shape (n,) or (n, channels), as floats or integers."""
        if samples.shape[1:] != (self._channels,) and (samples.ndim, self._channels) != (1, 1):
            raise AudioError(f"expected {self._channels} channel(s), got shape {samples.shape}")
        mono = np.empty(samples.size, np.float32)
        _copy_finite(to_float(samples).reshape(-1), mono)
        if self._mixer:
            mono = self._mixer.feed(mono.reshape(-1, self._channels))
        return self._soxr.resample_chunk(mono) if self._soxr else mono

    def flush(self) -> Samples:
        mono = self._mixer.flush() if self._mixer else np.empty(0, np.float32)
        return self._soxr.resample_chunk(mono, last=True) if self._soxr else mono


@kernel
def _copy_finite(samples: Samples, out: Samples) -> None:
    for i in range(len(samples)):
        out[i] = samples[i] if abs(samples[i]) < _LARGEST_SAMPLE else np.float32(0)


class _Mixer:
    """Averages the live channels, turning round any that is wired in reverse."""

    def __init__(self, rate: int, channels: int) -> None:
        self._step = round(rate * _MIX_STEP_S)
        self._pending = np.empty((0, channels), np.float32)
        self._power = np.zeros(channels)
        self._agreement = np.zeros((channels, channels))
        self._polarity = np.ones(channels)

    def feed(self, samples: Samples) -> Samples:
        samples = np.concatenate([self._pending, samples])
        ready = len(samples) - len(samples) % self._step
        self._pending = samples[ready:].copy()
        return self._mix(samples[:ready])

    def flush(self) -> Samples:
        return self._mix(self._pending)

    def _mix(self, samples: Samples) -> Samples:
        mono = np.zeros(len(samples), np.float32)
        rows = np.ascontiguousarray(samples.T)
        _mix(rows, self._step, self._power, self._agreement, self._polarity, mono)
        return mono


@kernel
def _covariance(left: Samples, right: Samples) -> float:
    """Covariance of the first differences, which an offset or hum hardly touches."""
    total = np.float32(0)
    for i in range(len(left) - 1):
        total += (left[i + 1] - left[i]) * (right[i + 1] - right[i])
    return float(total)


@kernel
def _mix(
    rows: Samples, step: int, power: Vector, agreement: Vector, polarity: Vector, mono: Samples
) -> None:
    for start in range(0, len(mono), step):
        stop = start + step
        lead = 0
        for channel in range(len(rows)):
            own = rows[channel][start:stop]
            power[channel] = _MIX_MEMORY * power[channel] + _covariance(own, own)
            if power[channel] > power[lead]:
                lead = channel
        live = 0
        for channel in range(len(rows)):
            shared = _covariance(rows[channel][start:stop], rows[lead][start:stop])
            shared += _MIX_MEMORY * agreement[lead, channel]
            agreement[lead, channel] = agreement[channel, lead] = shared
            if shared**2 > _REVERSED**2 * power[lead] * power[channel]:
                polarity[channel] = polarity[lead] if shared > 0 else -polarity[lead]
            live += power[channel] >= _DEAD_CHANNEL * power[lead]
        mixed = mono[start:stop]
        for channel in range(len(rows)):
            weight, own = np.float32(polarity[channel] / live), rows[channel][start:stop]
            for i in range(len(mixed)):
                mixed[i] += weight * own[i]
