import subprocess
import sys

SCRIPT = """
import gc, numba, numpy as np
from models.room.room_analyzer import warm_up
from tests.fixed import fixed_model
from tests.models.room import bedroom

def loaded():
    kernels = (one for one in gc.get_objects() if type(one) is numba.core.registry.CPUDispatcher)
    return {(one.__name__, signature) for one in kernels for signature in one.signatures}

warm_up(fixed_model())
before, room = loaded(), bedroom.analyzer()
scream = np.sin(np.arange(16_000, dtype=np.float32) / 3)
found = bedroom.hear(room, bedroom.frightened(), bedroom.spaced([bedroom.word()] * 5 + [scream]))
assert {"fear", "calling"} <= bedroom.reasons(found)
room.feed(np.frombuffer(bytes(64_000), np.float32))  # read-only, as from a ring
assert loaded() == before, loaded() - before
"""


def test_no_kernel_is_loaded_once_a_room_is_being_heard():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
