"""The whole chain, on the faults of sound that users meet."""

import json
import subprocess
import sys

import msgspec
import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from dsp.decoder import read_audio
from dsp.units import RATE
from models.analyzer import Analyzer, analyze_file
from models.extractor import measure_samples
from models.training.augmentation.signals import bins_hz, filtered, sped_up
from tests.dsp.signals import chunks, hiss, silence
from tests.fixed import fixed_model
from tests.recordings import DEMO


@pytest.fixture(scope="module")
def model():
    return fixed_model()


@pytest.fixture(scope="module")
def speech():
    return read_audio(DEMO)


@pytest.fixture(scope="module")
def expected(model, speech):
    return hear(model, speech)


def hear(model, *parts, **format):
    analyzer = Analyzer(model, **format)
    return [reading for part in parts for reading in analyzer.feed(part)] + analyzer.flush()


def assert_alike(found, expected, *, later_s=0, probability=0.1):
    assert len(found) == len(expected) == 8
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.start_s - later_s == pytest.approx(theirs.start_s, abs=0.12)
        assert ours.end_s - later_s == pytest.approx(theirs.end_s, abs=0.12)
        assert ours.voice.f0_hz == pytest.approx(theirs.voice.f0_hz, rel=0.015)
        assert ours.fear.probability == pytest.approx(theirs.fear.probability, abs=probability)


@settings(max_examples=12)
@given(
    st.lists(st.one_of(st.integers(0, 400), st.integers(400, 99_000)), min_size=1).filter(
        lambda s: sum(s) > 200 * len(s)
    )
)
def test_any_chunking_gives_the_same_readings(model, speech, expected, sizes):
    assert hear(model, *chunks(speech, sizes)) == expected


def test_a_file_gives_what_its_samples_give(model, expected):
    assert list(analyze_file(DEMO, model)) == expected


def test_whole_spans_all_the_speech(model, expected):
    (whole,) = analyze_file(DEMO, model, whole=True)
    assert (whole.start_s, whole.end_s) == (expected[0].start_s, expected[-1].end_s)


def test_an_utterance_is_ready_within_0_4_s_of_its_end(model, speech):
    analyzer, waits = Analyzer(model), []
    for hops, hop in enumerate(chunks(speech, [160]), 1):
        waits += [hops / 100 - reading.end_s for reading in analyzer.feed(hop)]
    assert len(waits) == 8 and max(waits) < 0.4


@pytest.mark.parametrize("gain_db", [0, -20, -40])
@pytest.mark.parametrize("as_integers", [False, True])
def test_gain_changes_no_decision(model, speech, expected, gain_db, as_integers):
    samples = speech * 10 ** (gain_db / 20)
    samples = (samples * 32767).round().astype(np.int16) if as_integers else samples
    found = hear(model, samples)
    assert_alike(found, expected, probability=0.1 if as_integers else 0.01)
    assert [each.fear.detected for each in found] == [each.fear.detected for each in expected]


@pytest.mark.parametrize("rate", [44100, 48000])
def test_the_sample_rate_changes_no_decision(model, speech, expected, rate):
    found = hear(model, soxr.resample(speech, RATE, rate), rate=rate)
    assert_alike(found, expected, probability=0.03)
    assert not any(reading.voice.flags for reading in found)


def test_telephone_sound_works_and_is_marked(model, speech):
    found = hear(model, soxr.resample(speech, RATE, 8000), rate=8000)
    assert [reading.voice.flags for reading in found] == [["narrowband"]] * 8


def test_overload_is_marked(model, speech):
    assert all("clipped" in each.voice.flags for each in hear(model, (speech * 20).clip(-1, 1)))


@pytest.mark.parametrize("gains", [(1, -1), (0, 1), (0, 1, -1, 0)])
def test_dead_and_reversed_channels_are_as_mono(model, speech, expected, gains):
    found = hear(model, np.outer(speech, gains), channels=len(gains))
    assert_alike(found, expected, probability=0.001)


@pytest.mark.parametrize("stray", [np.nan, np.inf, -3e38])
def test_a_stray_sample_spoils_nothing(model, speech, expected, stray):
    samples = speech.copy()
    samples[[0, RATE, 9 * RATE]] = stray
    assert_alike(hear(model, samples), expected)


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_offset_and_hum_change_no_utterance(model, speech, expected, mains_hz):
    hum = 0.2 + 0.05 * np.sin(2 * np.pi * mains_hz * np.arange(len(speech)) / RATE)
    assert_alike(hear(model, speech + hum), expected)


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_a_buzz_is_not_a_voice(model, speech, mains_hz):
    phase = 2 * np.pi * mains_hz * np.arange(len(speech)) / RATE
    buzz = sum(0.01 / k * np.sin(k * phase) for k in range(1, 12))
    assert hear(model, buzz) == []
    assert len(hear(model, speech + buzz)) == 8


def test_digital_silence_gives_strict_json(model, speech, expected):
    gapped = speech.copy()
    gapped[RATE : RATE + 1600] = 0
    found = hear(model, silence(4.8), gapped)  # a whole number of the noise floor's 0.3 s spans
    assert_alike(found, expected, later_s=4.8, probability=0.01)
    assert "null" not in json.dumps(
        msgspec.to_builtins([each.voice for each in found]), allow_nan=False
    )


@pytest.mark.parametrize("seconds", [0, 0.01, 0.09])
def test_a_scrap_is_no_utterance(model, speech, seconds):
    assert hear(model, speech[RATE : RATE + int(seconds * RATE)]) == []


def test_an_utterance_ends_though_a_fan_has_started(model, speech, expected):
    fan = filtered(hiss(10, -24), 1 / (1 + bins_hz(10 * RATE) / 600))
    (reading,) = hear(model, np.r_[speech[: 3 * RATE], silence(8.5)] + np.r_[silence(1.5), fan])
    assert reading.end_s == pytest.approx(expected[0].end_s, abs=0.4)


def test_a_sentence_in_loud_noise_stays_whole(model, speech, expected):
    sentence = speech[: int(3.5 * RATE)]
    (reading,) = hear(model, sentence + hiss(3.5, expected[0].voice.level_db - 5))
    assert reading.end_s - reading.start_s > 2
    assert "noisy" in reading.voice.flags


def test_a_short_shriek_is_an_utterance(model, speech, expected):
    start = int((expected[-2].start_s + 0.05) * RATE)
    shriek = sped_up(speech[start : start + int(0.7 * RATE)], 1.6)
    (reading,) = hear(model, np.r_[silence(1), shriek, silence(1)])
    assert reading.voice.f0_hz > 550


def test_no_utterance_spans_a_gap_and_the_clock_moves_on(model, speech, expected):
    analyzer, cut = Analyzer(model), int(1.5 * RATE)
    (before,) = analyzer.feed(speech[:cut]) + analyzer.skip(60)
    after = analyzer.feed(speech[cut:])
    assert before.end_s <= 1.5 and after[0].start_s >= 61.5
    assert after[1].start_s == pytest.approx(expected[1].start_s + 60, abs=0.05)


def test_no_setting_moves_the_log_odds_that_alerts_rest_on(model, speech, expected):
    eager = fixed_model(fear_base_rate=0.9)
    odds = [eager.fear_log_odds(one) for one in measure_samples(speech, model.measurer)]
    assert expit(odds) == pytest.approx([each.fear.probability for each in expected], rel=1e-3)


def test_deception_can_be_switched_off(speech):
    reading = hear(fixed_model(deception=False), speech[: 4 * RATE])[0]
    assert reading.deception is None and reading.fused is None


def test_the_default_model_runs_without_the_training_libraries():
    script = (
        "import sys; from models.analyzer import analyze_file; from models.model import load_model;"
        f"assert list(analyze_file({str(DEMO)!r}, load_model()));"
        "assert not {'sklearn', 'torch', 'huggingface_hub', 'models.training'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
