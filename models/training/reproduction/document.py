"""The report: Markdown, with its figures in files beside it."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from models.training.reproduction.experiment import COLUMNS

NOT_GIVEN = "-"


class Document:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.blocks: list[str] = []
        self.headlines: list[Sequence[str]] = []  # rows for the table that opens the report

    def heading(self, level: int, title: str) -> None:
        self.blocks.append(f"{'#' * level} {title}")

    def text(self, paragraphs: str) -> None:
        """Prose from an indented string, with blank lines between its paragraphs."""
        for paragraph in re.split(r"\n\s*\n", paragraphs.strip()):
            words = " ".join(paragraph.split())
            self.blocks.append(textwrap.fill(words, 100, break_on_hyphens=False))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        lines = [header, ["---"] * len(header), *rows]
        self.blocks.append("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines))

    def comparison(self, subjects: str | Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """A table whose last three columns are the published result and our two."""
        self.table([*([subjects] if isinstance(subjects, str) else subjects), *COLUMNS], rows)

    def figure(self, name: str, description: str, figure: Figure) -> None:
        figure.savefig(self._folder / f"{name}.png", dpi=100, metadata={"Software": None})
        self.blocks.append(f"![{description}]({name}.png)")


def percent(share: float | None) -> str:
    return NOT_GIVEN if share is None else f"{share:.0%}"
