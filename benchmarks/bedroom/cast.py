"""The voices and sounds of the benchmark. None of them trained the detectors or fear's head."""

import zlib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from dsp.decoder import read_audio
from models.training import data_folder

sound = cache(read_audio)
CALM = ("neutral", "calm")
_HUMAN_VOICES = ("crowd", "baby_cry", "cry")


@dataclass(frozen=True)
class Actor:
    name: str
    lines: dict[str, list[Path]]  # by emotion

    @property
    def calm(self) -> list[Path]:
        return [path for emotion in CALM for path in self.lines.get(emotion, [])]

    @property
    def every_line(self) -> list[Path]:
        return [path for paths in self.lines.values() for path in paths]


class Cast:
    """With `last_look`, the actors, callers and screams are those that steered no choice."""

    def __init__(self, data: Path, *, last_look: bool = False) -> None:
        self.data, self._last_look = data, last_look

    @cached_property
    def actors(self) -> list[Actor]:
        return [actor for actor in self.players if _is_kept_back(actor.name) == self._last_look]

    @cached_property
    def players(self) -> list[Actor]:
        """Who may appear on television."""
        everyone = [
            Actor(f"{corpus}/{speaker}", rows.groupby("emotion").path.agg(list).to_dict())
            for corpus in ("ravdess", "emovo", "spanish")
            for speaker, rows in self._manifest(corpus).groupby("speaker")
        ]
        return [one for one in everyone if self._last_look or not _is_kept_back(one.name)]

    @cached_property
    def talkers(self) -> list[list[Path]]:
        """Each one's ordinary talk: old readers, witnesses in court, and actors being calm."""
        archive = self._manifest("everyday").query("source == 'accent_archive'")
        people = [*archive.groupby("speaker"), *self._manifest("trial").groupby("speaker")]
        return [list(rows.path) for _, rows in people] + [actor.calm for actor in self.players]

    def broadcast(self, category: str) -> list[Path]:
        return list(self._manifest("broadcast").query("category == @category").path)

    @cached_property
    def household(self) -> dict[Path, str]:
        """Each sound with its category."""
        noise = self._manifest("noise").query("source in ('hu', 'kitchen20')")
        rows = pd.concat([noise, self._manifest("home").query("may_train == 0")])
        rows = rows[~rows.category.isin(_HUMAN_VOICES)]
        return dict(zip(rows.path, rows.category, strict=True))

    @cached_property
    def screams(self) -> list[Path]:
        """Neighbours may be cuts of one recording, so each source is split in the middle."""
        real = self._manifest("cries").query("category == 'scream' and may_train == 0")
        halves = [np.array_split(sorted(rows.path), 2) for _, rows in real.groupby("source")]
        return [path for pair in halves for path in pair[int(self._last_look)]]

    @cached_property
    def moans(self) -> list[Path]:
        """By the actors whom no network heard."""
        clips = data_folder.cry_clips(self.data, ("agony", "pain", "sob"))
        return [clip.path for clip in clips if data_folder.is_reserved(clip)]

    @cached_property
    def callers(self) -> list[list[Path]]:
        """Each one's five sayings of one word."""
        return [
            list(rows.path)
            for speaker, rows in self._manifest("repeats").groupby("speaker")
            if zlib.crc32(speaker.encode()) % 2 == self._last_look
        ]

    def _manifest(self, folder: str) -> pd.DataFrame:
        rows = pd.read_csv(self.data / folder / "manifest.csv", dtype={"speaker": str})
        return rows.assign(path=[self.data / folder / path for path in rows.path])


def _is_kept_back(actor: str) -> bool:
    return actor.startswith("spanish/") and int(actor[-1]) % 2 == 1
