"""Writes the recording and the model on which the plumbing is tested: python -m tests.fixed.make

They are the shipped ones of two commits, so they stay as they are when those are rebuilt. The
recording is synthetic: its commit's tools/make_demo.py made it. Move the model's commit only when a
network changes its shape, or there is a new one.
"""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from models.bundle import ARRAYS, DESCRIPTION, load_bundle, save_bundle
from tests.fixed import FIXED_MODEL
from tests.recordings import DEMO, ROOT

RECORDING_COMMIT = "4cf0592"  # and the gate's, which decides where the recording's lines are cut
MODEL_COMMIT = "3fb67c5"


def as_committed(commit, path):
    return subprocess.check_output(["git", "show", f"{commit}:{path}"], cwd=ROOT)


def default_at(commit):
    with tempfile.TemporaryDirectory() as folder:
        for name in (ARRAYS, DESCRIPTION):
            content = as_committed(commit, f"models/pretrained/default/{name}")
            Path(folder, name).write_bytes(content)
        return load_bundle(folder)


def main():
    DEMO.write_bytes(as_committed(RECORDING_COMMIT, "streamer/demo.opus"))
    model, gate = default_at(MODEL_COMMIT), default_at(RECORDING_COMMIT).networks["gate"]
    save_bundle(replace(model, name="fixed", networks=model.networks | {"gate": gate}), FIXED_MODEL)


if __name__ == "__main__":
    main()
