import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from streamer.sources.ring import Ring
from tests.streamer.rig import PATIENCE_S


def frames(first, count, channels=1):
    return np.repeat(np.arange(first, first + count, dtype=np.float32), channels).tobytes()


def ring_of(capacity, channels=1):
    ring = Ring(capacity_s=1)
    ring.allocate(capacity, channels)
    return ring


@settings(max_examples=200)
@given(
    st.lists(st.tuples(st.sampled_from(["write", "write", "skip", "read"]), st.integers(1, 25))),
    st.integers(1, 3),
)
def test_every_frame_is_read_in_its_place_or_counted_as_lost(steps, channels):
    ring, made, position = ring_of(10, channels), 0, 0

    def read():
        nonlocal position
        if chunk := ring.read(0):
            position += chunk.lost
            count = round(chunk.seconds * 10)
            assert chunk.data == frames(position, count, channels)
            position += count
        return chunk

    for action, count in [*steps, ("write", 1)]:
        if action == "read":
            read()
        else:
            ring.write(frames(made, count, channels)) if action == "write" else ring.skip(count)
            made += count
        assert ring.backlog_s <= 1
    while read():
        pass
    assert position == made


def test_an_overrun_keeps_the_newest_frames():
    ring = ring_of(10)
    ring.write(frames(0, 8))
    ring.write(frames(8, 8))
    assert ring.read(0)[:2] == (frames(6, 10), 6)


def test_a_patient_writer_loses_nothing():
    ring = ring_of(10)

    def write():
        for first in range(0, 700, 7):
            ring.write(frames(first, 7), patience_s=None)
        ring.close()

    threading.Thread(target=write).start()
    chunks = list(iter(lambda: ring.read(None), None))
    assert b"".join(chunk.data for chunk in chunks) == frames(0, 700)


def test_a_reader_is_woken_by_its_batch_or_by_asking_for_less():
    ring = ring_of(10)
    ring.ask_for(0.5)
    ring.write(frames(0, 2))
    assert ring.missing_s == 0.3
    with ThreadPoolExecutor(1) as reader:
        chunk = reader.submit(ring.read, PATIENCE_S)
        ring.write(frames(2, 3))
        assert chunk.result(PATIENCE_S / 2).data == frames(0, 5)
        chunk = reader.submit(ring.read, PATIENCE_S)
        ring.write(frames(5, 2))
        ring.ask_for(0.1)
        assert chunk.result(PATIENCE_S / 2).data == frames(5, 2)


def test_a_new_format_counts_unread_sound_as_lost_time():
    ring = ring_of(10)
    ring.write(frames(0, 5))
    ring.allocate(20, 2)
    ring.write(frames(0, 3, 2))
    assert ring.read(0) == (frames(0, 3, 2), 10, 20, 2)
