"""The hand-written inner loops, against SciPy's."""

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.signal

from dsp import columns, echoes
from dsp.features.accumulator import mel_power
from dsp.frames import track_frames
from dsp.hum import HumFilter
from dsp.jit import kernel
from dsp.units import HOP, RATE
from dsp.vectors import levinson
from tests.dsp.signals import hiss, voice


def test_the_hum_filter_is_the_one_with_its_poles_and_zeros():
    zeros = np.exp(2j * np.pi * np.array([0, 50, -50, 60, -60]) / RATE)
    hz, bandwidths_hz = np.array([0, 45, -45, 62, -62]), np.array([60, 60, 60, 30, 30])
    poles = np.exp((2j * hz - bandwidths_hz) * np.pi / RATE)
    samples = voice(70) + hiss(1, -30)
    expected = scipy.signal.sosfilt(scipy.signal.zpk2sos(zeros, poles, 1), samples - samples[0])
    assert HumFilter().feed(samples) == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("hz", [80, 210, 640])
def test_level_slope_and_rahmonic_are_those_of_a_library_transform(hz):
    frames = track_frames(voice(hz, 0.43) + hiss(0.43, -50))
    samples, taper = frames[:, columns.SAMPLES :].ravel(), np.hanning(373)[1:-1]
    for row in range(8, len(frames) - 8):
        window = samples[row * HOP - 185 : row * HOP + 186] * taper / np.linalg.norm(taper)
        power = np.abs(scipy.fft.rfft(window, 512)) ** 2 / 256
        spectrum_db = 10 * np.log10(power)
        cepstrum_db = 20 * np.log10(np.abs(scipy.fft.dct(spectrum_db, type=1)))
        period = RATE / frames[row, columns.F0]
        peak_db = cepstrum_db[int(0.8 * period) : int(1.2 * period) + 1].max()
        expected = [
            10 * np.log10(power[3:].sum()),
            np.polyfit(np.arange(3, 160) * RATE / 512_000, spectrum_db[3:160], 1)[0],
            peak_db - cepstrum_db[16:].mean(),
        ]
        measured = frames[row, [columns.LEVEL, columns.SLOPE, columns.RAHMONIC]]
        assert measured == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_levinson_solves_the_normal_equations_at_any_level(scale):
    @kernel
    def solve(autocorrelation, predictor):
        return levinson(autocorrelation, predictor)

    autocorrelation, predictor = scale * 0.8 ** np.arange(7) * np.cos(np.arange(7)), np.empty(7)
    residual = solve(autocorrelation, predictor)
    expected = scipy.linalg.solve_toeplitz(autocorrelation[:-1], -autocorrelation[1:])
    assert predictor[1:] == pytest.approx(expected)
    assert residual == pytest.approx(predictor @ autocorrelation)


def test_mel_power_undoes_decibels_over_their_whole_range():
    frames = np.random.default_rng(0).uniform(-200, 120, (100, columns.WIDTH)).astype(np.float32)
    levels_db = frames[:, columns.MEL : columns.SAMPLES].astype(float)
    assert mel_power(frames) / 10 ** (levels_db / 10) == pytest.approx(1, rel=1e-5)


def test_a_moment_is_a_long_spectrum_less_its_trend():
    frames = track_frames(voice(150) + hiss(1, -30))
    moments = echoes.find_moments(frames, np.zeros(echoes.BANDS, np.float32))
    samples = frames[3 * echoes.STEP :, columns.SAMPLES :].ravel()[:4096]
    levels_db = 20 * np.log10(np.abs(scipy.fft.rfft(samples * np.hanning(4096))))
    expected = levels_db - np.convolve(levels_db, np.ones(49) / 49, "same")
    assert moments.fine_db[3].ravel() == pytest.approx(expected[52:1252], abs=0.01)
