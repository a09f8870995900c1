"""What a bundle records of the code and clips that built it."""

import hashlib
import subprocess
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from models.training.clips import Clip

_ROOT = Path(__file__).parents[2]


def code_version() -> dict[str, str]:
    """The release and, in a git checkout, the commit."""
    code = {"quaver": version("quaver")}
    if (_ROOT / ".git").exists():
        command = ["git", "-C", str(_ROOT), "describe", "--always", "--dirty", "--exclude=*"]
        code["commit"] = subprocess.check_output([*command, "--abbrev=40"], text=True).strip()
    return code


def clips_checksum(clips: Iterable[Clip]) -> str:
    """The SHA-256 of each clip's label, speaker and file, in order."""
    digest = hashlib.sha256()
    for clip in clips:
        with clip.path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        digest.update(f"{clip.label} {clip.speaker} {content}\n".encode())
    return digest.hexdigest()
