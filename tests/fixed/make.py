"""Writes the recording and the model on which the plumbing is tested: python -m tests.fixed.make

Both are those of release 0.1.0, so they stay as they are when the shipped ones are rebuilt. The
recording is synthetic: that release's tools/make_demo.py made it.
"""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import safetensors.numpy

from models.bundle import ARRAYS, DESCRIPTION, load_bundle, save_bundle
from tests.fixed import FIXED_MODEL
from tests.recordings import DEMO, ROOT

RELEASE = "50ffa32"


def released(path):
    return subprocess.check_output(["git", "show", f"{RELEASE}:{path}"], cwd=ROOT)


def main():
    DEMO.write_bytes(released("streamer/demo.opus"))
    with tempfile.TemporaryDirectory() as folder:
        for name in (ARRAYS, DESCRIPTION):
            Path(folder, name).write_bytes(released(f"models/pretrained/default/{name}"))
        bundle = load_bundle(folder)
    gate = safetensors.numpy.load(released("models/pretrained/gate.safetensors"))
    gate["embed"] = gate.pop("hear")
    networks = bundle.networks | {"gate": gate}
    save_bundle(replace(bundle, name="fixed", networks=networks), FIXED_MODEL)


if __name__ == "__main__":
    main()
