"""Rows on standard output; notes and a progress bar on standard error. Cheap to import."""

import logging
import sys
import time
from typing import TYPE_CHECKING, Self

from streamer.batch.messages import Report

if TYPE_CHECKING:
    from rich.progress import Progress

logger = logging.getLogger(__name__)

BAR_AFTER_S = 0.5  # a quick command never loads Rich
REFRESH_S = 0.1


def announce_compilation() -> None:
    """Explain the wait, should numba have to compile."""
    from dsp.jit import on_compile

    on_compile(
        lambda: logger.info(
            "compiling the signal processing for this machine; it takes some seconds, and is kept"
        )
    )


class ProgressBar:
    """Appears once a job has taken a while, and only in a terminal. It starts no thread."""

    def __init__(self, total: float) -> None:
        self._total = total
        self._due = time.monotonic() + BAR_AFTER_S if sys.stderr.isatty() else float("inf")
        self._progress: Progress | None = None

    def update(self, done: float, description: str) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + REFRESH_S
        if self._progress is None:
            from rich.console import Console
            from rich.progress import Progress

            self._progress = Progress(
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
            )
            self._progress.add_task(description, total=self._total or None)
            self._progress.start()
        task = self._progress.task_ids[0]
        self._progress.update(task, completed=done, description=description, refresh=True)

    def print(self, text: str) -> None:
        """Write to standard output, above the bar if they share the screen."""
        if self._progress and sys.stdout.isatty():
            self._progress.console.out(text, end="", highlight=False)
        else:
            sys.stdout.write(text)
            sys.stdout.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._progress:
            self._progress.stop()


class BatchView:
    """Shows a batch's reports, and counts the files that failed."""

    def __init__(self, bar: ProgressBar, files: int, header: str) -> None:
        self.failures = 0
        self._bar = bar
        self._files = files
        self._header = header
        self._done_bytes = self._done_files = 0

    def advance(self, report: Report) -> None:
        self._done_bytes += report.done_bytes
        self._done_files += report.done_files
        self._bar.update(self._done_bytes, f"{self._done_files:,} of {self._files:,} files")

    def show(self, report: Report) -> None:
        # The header waits for a readable file, so that a mistyped name gives only its error.
        if report.rows or (self._header and report.done_files and not report.failed):
            self._bar.print(self._header + report.rows)
            self._header = ""
        if report.note:
            logger.log(logging.ERROR if report.failed else logging.INFO, "%s", report.note)
        self.failures += report.failed
