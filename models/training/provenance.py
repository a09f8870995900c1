"""What a bundle records of the code and clips that built it."""

import hashlib
import subprocess
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from models.training.clips import Clip

_ROOT = Path(__file__).parents[2]


def code_version() -> dict[str, str]:
    """The commit of a git checkout, or else the release."""
    if not (_ROOT / ".git").exists():
        return {"release": version("quaver")}
    command = ["git", "-C", str(_ROOT), "describe", "--always", "--dirty", "--exclude=*"]
    return {"commit": subprocess.check_output([*command, "--abbrev=40"], text=True).strip()}


def clips_checksum(clips: Iterable[Clip]) -> str:
    """The SHA-256 of each clip's label, speaker and file, in order."""
    digest = hashlib.sha256()
    for clip in clips:
        with clip.path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        digest.update(f"{clip.label} {clip.speaker} {content}\n".encode())
    return digest.hexdigest()
