import numpy as np
import pytest

from dsp import columns
from dsp.frames import track_frames
from dsp.pitch import LATENCY
from dsp.segmenter import Segmenter
from dsp.units import FRAME_S
from tests.dsp.signals import hiss, silence, voice, voicing_as_speech


def inputs(*parts):
    samples = np.concatenate(parts)
    frames = track_frames(samples + hiss(60, -70)[: len(samples)])
    ahead = np.pad(frames[:, columns.SAMPLES :], [(0, LATENCY), (0, 0)])[LATENCY:]
    return frames, voicing_as_speech(frames), ahead


def spans(*parts):
    segmenter = Segmenter()
    found = [*segmenter.feed(*inputs(*parts)), *segmenter.flush()]
    return np.array([(each.start_s, each.end_s) for each in found])


def test_a_short_pause_stays_inside_and_a_long_one_divides():
    word = voice(200, 0.5)
    found = spans(silence(1), word, silence(0.2), word, silence(0.6), word, silence(1))
    assert found == pytest.approx(np.array([[1, 2.2], [2.8, 3.3]]), abs=0.07)


def test_an_utterance_closes_soon_if_no_new_sound_is_on_its_way():
    def closes_s(*after):
        rows, segmenter = inputs(silence(1), voice(200, 0.5), *after, silence(1)), Segmenter()
        for now in range(len(rows[0])):
            if segmenter.feed(*(each[now : now + 1] for each in rows)):
                return now * FRAME_S - 1.5

    assert closes_s() == pytest.approx(0.18, abs=0.02)
    assert closes_s(silence(0.2), hiss(0.1, -40)) == pytest.approx(0.26, abs=0.03)
    assert closes_s(*[silence(0.05), hiss(0.02, -40)] * 20) == pytest.approx(0.34, abs=0.02)


def test_speech_that_is_on_its_way_keeps_an_utterance_open():
    word = voice(200, 0.5)
    assert len(spans(silence(1), word, silence(0.25), word, silence(1))) == 1
    assert len(spans(silence(1), word, silence(0.2), hiss(0.05, -40), silence(0.07), word)) == 1


def test_long_speech_is_split_in_its_deepest_pause():
    word, gap = voice(200, 0.45), silence(0.05)
    found = spans(silence(1), *[word, gap] * 10, silence(0.15), *[word, gap] * 12, silence(1))
    assert len(found) == 2
    assert 5.95 <= found[0, 1] == found[1, 0] <= 6.16


def test_no_utterance_is_longer_than_eight_seconds_and_no_speech_is_lost():
    found = spans(voice(200, 30))
    assert np.diff(found).max() < 8
    assert np.diff(found).sum() == pytest.approx(30, abs=0.1)


@pytest.mark.parametrize("seconds", [0.01, 0.09])
def test_a_blip_is_no_utterance(seconds):
    assert not len(spans(voice(200, seconds)))
    assert not len(spans(silence(1), voice(200, seconds), silence(1)))


def test_the_floor_follows_a_noise_that_starts():
    floor_db = track_frames(np.r_[hiss(2, -70), hiss(3, -30)])[:, columns.FLOOR]
    assert floor_db[[150, 450]] == pytest.approx([-70, -30], abs=2)
