import numpy as np
import pytest
import soxr

from dsp.units import RATE
from streamer.analysis.dead_signal import FLAT, REPEATED, DeadSignal
from tests.recordings import demo_line

STEP = 1 / 32768
LENGTH = 20 * RATE


def noise(db, length=LENGTH):
    return np.random.default_rng(0).normal(0, 10 ** (db / 20), length)


def last_bit(*levels):
    return np.random.default_rng(0).choice(levels, LENGTH) * STEP


def heard(samples, chunk_s=0.2, rate=RATE):
    signal, samples = DeadSignal(), np.asarray(samples, np.float32).reshape(len(samples), -1)
    for start in range(0, len(samples), step := round(chunk_s * rate)):
        signal.feed(samples[start : start + step], rate)
    return signal


DEAD = {
    "zeros": (np.zeros(LENGTH), FLAT),
    "a constant": (np.full(LENGTH, -0.4), FLAT),
    "not numbers": (np.full(LENGTH, np.nan), FLAT),
    "the last bit": (last_bit(-1, 0, 1), FLAT),
    "the last bit on an offset": (last_bit(900, 901), FLAT),
    "the last bit of A-law": (last_bit(-8, 8), FLAT),
    "the last bit, resampled": (soxr.resample(last_bit(-1, 0, 1), 3, 4)[:LENGTH], FLAT),
    **{
        f"{size} samples over and over": (np.resize(noise(-40, size), LENGTH), REPEATED)
        for size in (17, 480, 1024, RATE, 2 * RATE)
    },
    "a word over and over": (np.resize(demo_line(4)[RATE:][:4096], LENGTH), REPEATED),
}
hum = 0.01 * np.sin(2 * np.pi * 50 * np.arange(LENGTH) / RATE)
LIVE = {
    "a quiet room": np.round(noise(-85) / STEP) * STEP,
    "hum in a quiet room": np.round((hum + noise(-85)) / STEP) * STEP,
    "one live channel": np.stack([np.zeros(LENGTH), noise(-70)], 1),
    "channels wired in reverse": np.stack([noise(-70), -noise(-70)], 1),
    "clipping": np.clip(300 * hum + noise(-30), -1, 1),
    "a looped recording": np.resize(demo_line(1), LENGTH),
}


@pytest.mark.parametrize("chunk_s", [0.04, 0.27, 8])
@pytest.mark.parametrize("name", DEAD)
def test_a_dead_signal_is_known_within_seconds(name, chunk_s):
    samples, kind = DEAD[name]
    signal = heard(samples, chunk_s)
    assert (signal.kind, signal.has_sounded) == (kind, False) and signal.seconds > 17


@pytest.mark.parametrize("chunk_s", [0.04, 8])
@pytest.mark.parametrize("name", LIVE)
def test_a_live_microphone_is_not_dead(name, chunk_s):
    signal = heard(LIVE[name], chunk_s)
    assert signal.seconds == 0 and signal.has_sounded and not signal.gates


@pytest.mark.parametrize("name", DEAD)
def test_a_microphone_may_die_and_come_back(name):
    assert heard(np.r_[noise(-60), DEAD[name][0]]).seconds > 15
    assert heard(np.r_[DEAD[name][0], noise(-60, 3 * RATE)]).seconds == 0


@pytest.mark.parametrize(("sentences", "gates"), [(3, False), (12, True)])
def test_a_noise_gate_is_known_by_closing_after_every_sound(sentences, gates):
    sounds = noise(-30, sentences * RATE).reshape(sentences, RATE)
    assert heard(np.pad(sounds, [(0, 0), (RATE, 0)]).ravel()).gates == gates
