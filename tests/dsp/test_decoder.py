import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsp.decoder import Decoder
from dsp.resample import Resampler
from dsp.units import RATE
from tests.dsp.signals import chunks, hiss, voice


def write(path, codec, channels):
    layout = {1: "mono", 2: "stereo"}[len(channels)]
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, RATE, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.array(channels), format="fltp", layout=layout)
        frame.sample_rate, frame.pts = RATE, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize("codec", ["u8", "s16le", "s24le", "s32le", "f32le", "f64le"])
def test_every_sample_type_keeps_its_scale_and_channels(tmp_path, codec):
    channels = [voice(200), voice(300)]
    with Decoder(write(tmp_path / "a.wav", f"pcm_{codec}", channels)) as decoder:
        assert np.abs(np.concatenate(list(decoder)).T - channels).max() < 0.005


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (0, 1), (1, 0, -1, 0), (-1, 1, 1, 0, 0, 0)])
def test_dead_and_reversed_channels_mix_to_the_mono_sound(gains):
    mono, resampler = voice(200), Resampler(RATE, len(gains))
    mixed = np.r_[resampler.feed(np.outer(mono, gains)), resampler.flush()]
    assert min(np.abs(mixed - mono).max(), np.abs(mixed + mono).max()) < 1e-6


@given(st.sampled_from([8000, 44100, 48000]), st.lists(st.integers(30, 9000), min_size=1))
def test_mixing_and_resampling_ignore_the_chunking(rate, sizes):
    samples = np.column_stack([hiss(1, -20), -hiss(1, -26)])

    def convert(parts):
        resampler = Resampler(rate, 2)
        return np.concatenate([*map(resampler.feed, parts), resampler.flush()])

    assert np.array_equal(convert(chunks(samples, sizes)), convert([samples]))
