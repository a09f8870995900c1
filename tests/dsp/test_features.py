import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsp import columns
from dsp.decoder import read_audio
from dsp.features import NAMES, pitch72
from dsp.features.accumulator import Accumulator
from dsp.features.contour import Contour
from dsp.frames import track_frames
from dsp.segmenter import Segment
from dsp.units import RATE
from tests.dsp.signals import features_of, hiss, silence, voice
from tests.recordings import DEMO


def pitch_features(contour):
    values = pitch72.pitch72(Contour(np.array(contour, float)))
    return dict(zip(pitch72.NAMES, values, strict=True))


def test_the_families_have_the_sizes_that_the_paper_states():
    assert [len(names) for names in pitch72.FAMILIES.values()] == [12, 14, 28, 18]
    assert len(NAMES["voice24"]) == 24
    every = [name for names in NAMES.values() for name in names]
    assert len(set(every)) == len(every)


def test_pitch72_of_a_contour_worked_by_hand():
    found = pitch_features([0, 100, 120, 110, 130, 0, 0, 200, 240, 0])
    expected = {
        "f0_mean": 150, "f0_median": 125, "f0_variance": 16000 / 6, "f0_max": 240, "f0_min": 100,
        "region_means_variance": 52.5**2, "region_means_max": 220, "region_means_min": 115,
        "region_variances_mean": 262.5, "region_mins_mean": 150, "region_maxes_mean": 185,
        "voiced_share": 0.6, "unvoiced_share": 0.4, "voiced_to_unvoiced": 1.5,
        "voiced_to_unvoiced_regions": 2 / 3, "voiced_region_share": 0.4,
        "unvoiced_region_share": 0.6, "longest_region_share": 0.4,
        "first_last_mean": 0.7, "first_last_max": 110 / 150, "first_last_variance": 275 / 150,
        "d1_mean": 1750, "d1_abs_mean": 2250, "d1_max": 4000, "d1_min": -1000, "d1_abs_min": 1000,
        "d1_median": 2000, "d1_max_position": 1, "d1_min_position": 1 / 3,
        "d2_mean": 0, "d2_abs_mean": 300_000, "d2_variance": 9e10, "d2_min_position": 0,
        "f0_max_position": 1, "f0_min_position": 0, "f0_first": 100, "f0_second": 120,
        "f0_middle": 130, "f0_penultimate": 200, "f0_last_norm": 1.6, "platitude": 0.625,
        "vehemence": 1.5, "peak_share": 0.1, "trough_share": 0.1,
        "region_platitudes_mean": (115 / 130 + 220 / 240) / 2, "region_vehemences_mean": 1.125,
    }  # fmt: skip
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@given(st.lists(st.one_of(st.just(0), st.floats(50, 1000)), min_size=1).filter(any))
def test_every_contour_has_finite_features(contour):
    assert np.isfinite(list(pitch_features(contour).values())).all()


def test_a_glide():
    found = features_of(voice(np.linspace(150, 250, RATE)))
    assert found["pm"] == pytest.approx(200, rel=0.02)
    assert found["pv"] == pytest.approx(100**2 / 12, rel=0.1)
    assert found["pr"] == pytest.approx(100, rel=0.1)
    assert found["d1_median"] == pytest.approx(100, rel=0.1)
    assert found["fin"] == pytest.approx(1.25, rel=0.03)
    assert found["enm"] == pytest.approx(-20, abs=0.5)


def test_syllables_and_silences_are_counted():
    syllable = voice(200, 0.2) * np.hanning(RATE // 5).astype(np.float32) ** 0.5
    word = np.tile(syllable, 3)
    found = features_of(np.r_[word, silence(0.2), word, silence(0.4), word] + hiss(2.4, -70))
    assert found["ns"] == 2
    assert found["sdm"] == pytest.approx(0.3, abs=0.03)
    assert found["sdt"] == pytest.approx(0.1, abs=0.02)
    assert found["sdv"] == pytest.approx(found["sdt"] ** 2)
    assert found["sprate"] == pytest.approx(9 / 2.4)
    assert found["arate"] == pytest.approx(9 / 1.8, rel=0.03)


def test_the_spectral_balance_of_two_partials():
    phase = 2 * np.pi * 250 * np.arange(RATE) / RATE
    found = features_of(0.1 * np.sin(2 * phase) + 0.01 * np.sin(12 * phase) + hiss(1, -80))
    assert found["ham"] == pytest.approx(20, abs=0.5)
    assert found["hilow"] == pytest.approx(-20 - 10 * np.log10(3 / 2), abs=0.5)


def test_slope_is_that_of_the_harmonics():
    phase = 2 * np.pi * 200 * np.arange(RATE) / RATE
    tone = sum(np.sin(k * phase + k * k) * 10 ** (-6 * 0.2 * k / 20) for k in range(1, 35))
    assert features_of(tone / 20)["slope"] == pytest.approx(-6, abs=0.5)


def test_breath_lowers_the_cepstral_peak_and_tremor_raises_jitter():
    clear, breathy = (features_of(voice(220) + hiss(1, level)) for level in (-60, -28))
    for name in ("cppm", "cppsm", "rbrm"):
        assert clear[name] > breathy[name] + 4
    assert breathy["cppsv"] < breathy["cppv"]
    # 4% of vibrato at 5 Hz moves by 1.26% a frame at most, and |cos| has a deviation of 0.308.
    shaky = voice(220 * (1 + 0.04 * np.sin(2 * np.pi * 5 * np.arange(4 * RATE) / RATE)))
    assert features_of(shaky)["jittastd"] == pytest.approx(1.26 * 0.308, rel=0.15)


@pytest.mark.parametrize("span_s", [(0.4, 2.9), (8.0, 10.7), (18.1, 19.9)])
def test_speech_measures_agree_with_praat(span_s):
    parselmouth = pytest.importorskip("parselmouth", reason="Praat has no wheel for this machine")
    samples = read_audio(DEMO)[slice(*(int(s * RATE) for s in span_s))]
    sound, found = parselmouth.Sound(samples, RATE), features_of(samples)
    hz = sound.to_pitch(0.01, 100, 700).selected_array["frequency"]
    assert found["f0_median"] == pytest.approx(np.median(hz[hz > 0]), rel=0.02)
    assert found["pm"] == pytest.approx(hz[hz > 0].mean(), rel=0.04)
    assert found["voiced_share"] == pytest.approx((hz > 0).mean(), abs=0.1)
    spectrum = sound.to_spectrum()
    balance_db = spectrum.get_band_density_difference(0, 2000, 2000, 5000)
    assert found["hilow"] == pytest.approx(balance_db, abs=0.5)
    overall_db = sound.get_intensity() + 20 * np.log10(2e-5)
    assert found["enm"] == pytest.approx(overall_db + 1, abs=1)  # enm leaves the silences out


def test_cepstral_peak_falls_with_breath_as_praats_does():
    parselmouth = pytest.importorskip("parselmouth", reason="Praat has no wheel for this machine")
    ours, theirs = [], []
    for level_db in (-55, -45, -38, -32, -26):
        samples = voice(220) + hiss(1, level_db)
        call = parselmouth.praat.call
        cepstrogram = call(
            parselmouth.Sound(samples, RATE), "To PowerCepstrogram", 130, 0.01, 8000, 50
        )
        settings = (
            "no",
            0.01,
            0.0001,
            130,
            330,
            0.05,
            "Parabolic",
            0.001,
            0,
            "Straight",
            "Least squares",
        )
        theirs.append(call(cepstrogram, "Get CPPS", *settings))
        ours.append(features_of(samples)["cppsm"])
    assert np.corrcoef(ours, theirs)[0, 1] > 0.97


def test_hours_of_speech_keep_a_bounded_sample_of_their_contour():
    frames, tally = track_frames(voice(200, 4)), Accumulator()
    for index in range(2000):
        frames[:, columns.F0] = 100 + index / 10
        tally.add(Segment(index * len(frames), frames))
    contour = tally.contour()
    assert len(contour) < 125_000
    assert [contour[0], np.median(contour), contour[-1]] == pytest.approx([100, 200, 299.9], abs=1)
