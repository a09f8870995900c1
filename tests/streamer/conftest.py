import os
import shutil
import subprocess

import pytest

from tests.streamer.certificates import make_certificates
from tests.streamer.rig import Station


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The data folder, which is also the default one for any command."""
    monkeypatch.setenv("QUAVER_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def station(folder):
    with Station(folder, rooms=("a", "b")) as node:
        yield node


@pytest.fixture
def small_disk(tmp_path):
    """A file system of its own, to be filled for real."""
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk]
    if os.geteuid() or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    return make_certificates(tmp_path_factory.mktemp("certificates"))
