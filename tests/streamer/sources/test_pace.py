"""Lateness and loss, on a made-up clock."""

import numpy as np
import pytest

from streamer.sources.pace import Pace

BLOCK_S = 0.04


def run(arrivals, **options):
    """Blocks as (arrival, timestamp). Returns the sound lost, and the lag at the end."""
    pace, due, lost_s = Pace(0, **options), BLOCK_S, 0
    for now, stamp in arrivals:
        lost_s += pace.arrive(now, BLOCK_S, stamp - due)
        due = stamp + BLOCK_S
    return lost_s, pace.lag_s


def made(seconds):
    return np.arange(1, round(seconds / BLOCK_S)) * BLOCK_S


def test_a_stream_at_quarter_speed_is_late_and_has_lost_nothing():
    assert run((4 * t, t) for t in made(15)) == (0, pytest.approx(45, abs=1))


@pytest.mark.parametrize("period_s", [0.16, 1, 4])
def test_sound_that_the_timestamps_skip_is_lost_and_not_late(period_s):
    times = [t for t in made(60 + period_s / 4) if t % period_s < period_s / 4]
    lost_s, lag_s = run((t, t) for t in times)
    assert lost_s == pytest.approx(times[-1] - len(times) * BLOCK_S, abs=1.5) and lag_s < 1


def test_a_gap_without_timestamps_is_lost_once_it_is_not_made_up():
    lost_s, lag_s = run((t + 8 * (t > 10), t) for t in made(25))
    assert lost_s == pytest.approx(8, abs=0.3) and lag_s < 0.1


def test_a_microphone_has_no_queue_so_its_shortfall_is_lost():
    lost_s, lag_s = run(((4 * t, t) for t in made(15)), queue=False)
    assert lost_s + lag_s == pytest.approx(45, abs=1) and lag_s < 5


@pytest.mark.parametrize("stamped_on_arrival", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_stalls_that_are_made_up_and_a_drifting_clock_lose_nothing(seed, stamped_on_arrival):
    random, times = np.random.default_rng(seed), made(600)
    arrivals = times * random.uniform(0.997, 1.003) + random.uniform(0, 0.2, len(times))
    arrivals[1000:9000:1000] += random.uniform(0, 10, 8)
    arrivals = np.maximum.accumulate(arrivals)
    lost_s, lag_s = run(zip(arrivals, arrivals if stamped_on_arrival else times, strict=True))
    assert lost_s == 0 and lag_s < 0.3


def test_a_camera_whose_clock_is_set_loses_nothing():
    assert run((t, t + 3600 * (t > 5)) for t in made(20))[0] == 0


def test_segments_that_come_whole_and_unevenly_lose_nothing():
    late = np.random.default_rng(0).uniform(0, 2, 101)
    assert run(((6 * (t // 6) + late[int(t // 6)], t) for t in made(600)), burst_s=6)[0] == 0
