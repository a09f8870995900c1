"""The public recordings whose terms let them train shipped weights, and those kept for measuring.

docs/training.md says how the data folder is laid out.
"""

import hashlib
import zlib
from collections.abc import Collection
from functools import cache
from pathlib import Path

from dsp.decoder import read_audio
from dsp.units import Samples
from models.spreadsheets.tables import read_table
from models.training.clips import Clip
from models.training.corpora import load_corpus

# Categories of `cries`: those that call for someone, and those that do not.
CRIES, BODILY = ("agony", "pain", "scream", "shout", "sob"), ("cough", "laugh", "sneeze")
_FREE_MUSIC = ("Kevin_MacLeod", "sorohanro")


@cache
def sound(path: Path) -> Samples:
    return read_audio(path)


@cache
def _checksum(folder: Path) -> str:
    """The SHA-256 of a corpus: the name and content of each of its files."""
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        digest.update(path.relative_to(folder).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()


def checksums(data: Path, corpora: Collection[str]) -> dict[str, str]:
    return {name: _checksum(data / name) for name in sorted(corpora)}


def acted_clips(data: Path) -> list[Clip]:
    return load_corpus(data / "cremad") + load_corpus(data / "emodb")


def calm_clips(data: Path, *, trainable: bool = True) -> list[Clip]:
    clips = load_corpus(data / "everyday", label="calm")
    return [clip for clip in clips if (clip.details["source"] == "librispeech") == trainable]


def word_clips(data: Path, *, trainable: bool = True) -> list[Clip]:
    """Calm single words. A third of the speakers, and those of `repeats`, train nothing."""
    repeaters = {row["speaker"] for row in manifest(data / "repeats")}
    return [
        clip
        for clip in load_corpus(data / "words", label="calm")
        if (zlib.crc32(clip.speaker.encode()) % 4 > 1 and clip.speaker not in repeaters)
        == trainable
    ]


def cry_clips(data: Path, categories: Collection[str], *, trainable: bool = True) -> list[Clip]:
    """Clips of `cries`, each labelled with its category."""
    return [
        Clip(data / "cries" / row["path"], "cries", row["speaker"], row["category"])
        for row in manifest(data / "cries")
        if row["category"] in categories and (row["may_train"] == "1") == trainable
    ]


def speaker_hash(clip: Clip) -> int:
    return zlib.crc32(clip.person.encode())


def is_reserved(clip: Clip) -> bool:
    """Whether the student never hears this speaker, who can then calibrate and measure it."""
    return speaker_hash(clip) % 100 < (35 if clip.label == "calm" else 17)


def noise_files(data: Path, *, trainable: bool = True) -> dict[Path, str]:
    """Each recording of `noise`, with its category."""
    return {
        data / "noise" / row["path"]: row["category"]
        for row in manifest(data / "noise")
        if (row["source"] == "esc10" or any(name in row["path"] for name in _FREE_MUSIC))
        == trainable
    }


def home_files(data: Path, *, trainable: bool = True) -> dict[Path, str]:
    """Each recording of `home`, with its category."""
    return {
        data / "home" / row["path"]: row["category"]
        for row in manifest(data / "home")
        if (row["may_train"] == "1") == trainable
    }


def room_files(data: Path, *, trainable: bool = True) -> list[Path]:
    rows = manifest(data / "rooms")
    return [data / "rooms" / row["path"] for row in rows if (row["source"] == "mit") == trainable]


def manifest(folder: Path) -> list[dict[str, str]]:
    return [row.cells for row in read_table(folder / "manifest.csv", ["path"]).rows]
