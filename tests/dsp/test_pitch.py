import numpy as np
import pytest

from dsp.decibels import decibels
from dsp.pitch import track_pitch
from dsp.units import RATE
from tests.dsp.pitch_cases import coloured, frame_error, in_steady_noise, load_cases, with_noise
from tests.dsp.signals import hiss, silence, voice


@pytest.mark.parametrize("hz", [52, 60, 85, 100, 120, 220, 333, 440, 610, 780, 900, 990])
def test_a_held_note_has_its_pitch_throughout(hz):
    assert track_pitch(voice(hz, 3)).f0_hz[8:-8] == pytest.approx(hz, rel=0.01)


@pytest.mark.parametrize("hz", [100, 220, 700])
def test_a_sine_has_its_pitch(hz):
    sine = np.sin(2 * np.pi * hz * np.arange(RATE) / RATE) / 2
    assert track_pitch(sine).f0_hz[8:-8] == pytest.approx(hz, rel=0.01)


@pytest.mark.parametrize("ends", [(60, 900), (900, 60)])
@pytest.mark.parametrize("seconds", [2, 8])
@pytest.mark.parametrize("tilt", [0, 1, 2])
def test_a_sweep_stays_in_the_right_octave(ends, seconds, tilt):
    hz = np.geomspace(*ends, seconds * RATE)
    pitch = track_pitch(voice(hz, tilt=tilt))
    expected = hz[(pitch.time_s * RATE).astype(int)]
    # Bare clicks, as a flat spectrum makes below 90 Hz, may be called unvoiced.
    judged = (pitch.f0_hz > 0) | (expected > 90) | (tilt > 0)
    assert pitch.f0_hz[judged][6:-6] == pytest.approx(expected[judged][6:-6], rel=0.04)


def test_a_missing_fundamental_is_still_the_pitch():
    phase = 2 * np.pi * 110 * np.arange(RATE) / RATE
    tone = sum(np.sin(k * phase) for k in range(3, 20)) / 20
    assert track_pitch(tone).f0_hz[8:-8] == pytest.approx(110, rel=0.01)


@pytest.mark.parametrize("gain_db", [0, -20, -40])
@pytest.mark.parametrize("as_integers", [False, True])
def test_pitch_does_not_depend_on_loudness(gain_db, as_integers):
    samples = voice(220) * 10 ** (gain_db / 20)
    samples = (samples * 32768).astype(np.int16) if as_integers else samples
    assert track_pitch(samples).f0_hz[8:-8] == pytest.approx(220, rel=0.005)


@pytest.mark.parametrize("rate", [8000, 44100, 48000])
def test_voicing_starts_and_stops_on_time_at_any_rate(rate):
    gap = np.zeros(rate // 2, np.float32)
    pitch = track_pitch(np.r_[gap, voice(200, 0.5, rate, tilt=3), gap], rate=rate)
    assert len(pitch.time_s) == 150
    assert pitch.time_s[pitch.f0_hz > 0][[0, -1]] == pytest.approx([0.5, 1.0], abs=0.021)


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_hum_and_offset_are_not_a_voice(mains_hz):
    hum = 0.05 * np.sin(2 * np.pi * mains_hz * np.arange(3 * RATE) / RATE) + 0.3
    f0_hz = track_pitch(hum + hiss(3, -70) + np.r_[silence(1), voice(180), silence(1)]).f0_hz
    assert not f0_hz[10:95].any() and not f0_hz[205:].any()
    assert f0_hz[105:195] == pytest.approx(180, rel=0.01)


def test_noise_and_silence_are_unvoiced():
    assert not track_pitch(np.r_[silence(1), hiss(3, -20), silence(1)]).f0_hz.any()


@pytest.mark.parametrize("length", [0, 1, 159, 160, 161])
def test_there_is_one_frame_for_each_started_hop(length):
    assert len(track_pitch(np.zeros(length)).f0_hz) == -(-length // 160)


def test_error_against_the_laryngograph(data):
    clean = load_cases(data)
    for cases, most in ((clean, 0.047), (in_steady_noise(data, clean), 0.13)):
        assert frame_error(cases, [track_pitch(case.samples) for case in cases]) <= most


def test_hiss_that_is_the_rooms_does_not_unvoice_speech(data):
    white = coloured(0, np.random.default_rng(0))
    cases = [with_noise(case, white) for case in load_cases(data)[::4]]
    assert frame_error(cases, [track_pitch(case.samples) for case in cases]) <= 0.075


def test_decibels_match_the_logarithm():
    power = np.geomspace(1e-20, 1e12, 5000, dtype=np.float32)
    assert decibels(power.copy()) == pytest.approx(10 * np.log10(power, dtype=float), abs=1e-3)
