import os
import subprocess
import sys

import pytest

from tests.recordings import ROOT

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to lock past the real limit")

SCRIPT = """
import pathlib, resource, sys
from streamer.swap import keep_out_of_swap

resource.getrlimit = lambda _: (int(sys.argv[1]),) * 2  # raising the real one takes a privilege
keep_out_of_swap()
sound = bytearray(50_000_000)
print(pathlib.Path("/proc/self/status").read_text().split("VmLck:")[1].split()[0])
"""


def locked_kb(limit):
    command = [sys.executable, "-c", SCRIPT, str(limit)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    if "cannot keep" in result.stderr:
        pytest.skip("needs the right to lock memory")
    return int(result.stdout)


def test_later_memory_is_locked_where_any_amount_may_be():
    assert "LimitMEMLOCK=infinity" in (ROOT / "configs/quaver.service").read_text()
    assert locked_kb(-1) > 50_000


def test_nothing_is_locked_under_a_limit():
    assert locked_kb(8_000_000) == 0
