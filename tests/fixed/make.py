"""Writes the recording and the model on which the plumbing is tested: python -m tests.fixed.make

Both are `default` and the demo as they were at one commit, so they stay as they are when the
shipped ones are rebuilt. The recording is synthetic: that commit's tools/make_demo.py made it.
Move the commit only when a network changes its shape, or there is a new one.
"""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from models.bundle import ARRAYS, DESCRIPTION, load_bundle, save_bundle
from tests.fixed import FIXED_MODEL
from tests.recordings import DEMO, ROOT

COMMIT = "4cf0592"  # release 0.1.0's weights and recording, with the first detectors' networks


def as_committed(path):
    return subprocess.check_output(["git", "show", f"{COMMIT}:{path}"], cwd=ROOT)


def main():
    DEMO.write_bytes(as_committed("streamer/demo.opus"))
    with tempfile.TemporaryDirectory() as folder:
        for name in (ARRAYS, DESCRIPTION):
            Path(folder, name).write_bytes(as_committed(f"models/pretrained/default/{name}"))
        save_bundle(replace(load_bundle(folder), name="fixed"), FIXED_MODEL)


if __name__ == "__main__":
    main()
