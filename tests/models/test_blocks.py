import numpy as np
import pytest
import soxr

from dsp.pitch import LATENCY
from dsp.units import HOP, RATE
from models.utterances import TICK, UtteranceFinder
from tests.dsp.signals import chunks, hiss
from tests.fixed import fixed_model
from tests.models.room.bedroom import calm, spaced, word


@pytest.fixture(scope="module")
def sound():
    """Short words, and talk long enough to be split."""
    talk = np.tile(word(0.4), 25)
    samples = spaced([calm(), word(), word(0.15), talk, word()], gap_s=0.6)
    return samples + hiss(len(samples) / RATE + 1, -70)[: len(samples)]


def finder(*format):
    return UtteranceFinder(*format, gate_weights=fixed_model().measurer.gate_weights)


@pytest.mark.parametrize("size", [HOP, 777, 1600])
def test_waiting_for_a_batch_delays_nothing(sound, size):
    prompt, batching = finder(), finder()
    came, ticks = 0, 0
    for part in chunks(sound, [size]):
        blocks = list(batching.feed_blocks(part))
        came, ticks = came + len(part), ticks + sum(block.ends_tick for block in blocks)
        ends = [segment.end_frame for block in blocks for segment in block.segments]
        assert ends == [segment.end_frame for segment in prompt.feed(part)]
        assert ticks == max(came // HOP - LATENCY, 0) // TICK


@pytest.mark.parametrize(("rate", "channels"), [(RATE, 1), (44_100, 2), (8000, 1)])
def test_no_block_comes_before_the_sound_that_was_said_to_be_missing(sound, rate, channels):
    samples = soxr.resample(sound, RATE, rate)[:, None].repeat(channels, axis=1)
    one, came_s, due_s = finder(rate, channels), 0, 0
    for part in chunks(samples, [rate // 150]):
        due_s, came_s = max(due_s, came_s + one.missing_s), came_s + len(part) / rate
        if list(one.feed_blocks(part)):
            assert came_s >= due_s - 1e-6


def test_blocks_hold_every_frame_once(sound):
    one = finder()
    blocks = [block for part in chunks(sound, [1600]) for block in one.feed_blocks(part)]
    blocks += one.flush_blocks()
    assert [block.first_frame for block in blocks] == [0] + [b.end_frame for b in blocks[:-1]]
    assert blocks[-1].end_frame == -(-len(sound) // HOP)
    assert all(block.ends_tick or block.segments or block.scraps for block in blocks[:-1])
