"""The recordings whose terms let them train shipped weights, and those kept for measuring."""

import csv
import zlib
from functools import cache
from pathlib import Path

from dsp.decoder import read_audio
from dsp.units import Samples
from models.training.clips import Clip
from models.training.corpora import load_corpus

_FREE_MUSIC = ("Kevin_MacLeod", "sorohanro")


@cache
def sound(path: Path) -> Samples:
    return read_audio(path)


def acted_clips(data: Path) -> list[Clip]:
    return load_corpus(data / "cremad") + load_corpus(data / "emodb")


def calm_clips(data: Path, *, trainable: bool = True) -> list[Clip]:
    clips = load_corpus(data / "everyday", label="calm")
    return [clip for clip in clips if (clip.details["source"] == "librispeech") == trainable]


def lot(clip: Clip) -> int:
    """A number drawn once for each speaker."""
    return zlib.crc32(clip.person.encode())


def is_reserved(clip: Clip) -> bool:
    """Whether the student never hears this speaker, who can then calibrate and measure it."""
    return lot(clip) % 100 < (35 if clip.label == "calm" else 17)


def noise_files(data: Path, *, trainable: bool = True) -> dict[Path, str]:
    """Each recording with its category."""
    return {
        data / "noise" / row["path"]: row["category"]
        for row in _manifest(data / "noise")
        if (row["source"] == "esc10" or any(name in row["path"] for name in _FREE_MUSIC))
        == trainable
    }


def room_files(data: Path, *, trainable: bool = True) -> list[Path]:
    rows = _manifest(data / "rooms")
    return [data / "rooms" / row["path"] for row in rows if (row["source"] == "mit") == trainable]


def _manifest(folder: Path) -> list[dict[str, str]]:
    with (folder / "manifest.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))
