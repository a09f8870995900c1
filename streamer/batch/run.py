"""Runs a task over recordings on every core. A bad file is reported, and the rest are done."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from dsp.errors import QuaverError
from streamer.batch.files import Recording
from streamer.batch.messages import Report, Send
from streamer.batch.silence import why_no_utterance
from streamer.batch.terminal import REFRESH_S, BatchView, ProgressBar

OnProgress = Callable[[float], None]


class Task(NamedTuple):
    """What to print for each recording."""

    header: str
    rows: Callable[[Recording, OnProgress], Iterator[str]]
    warm_up: Callable[[], object] = lambda: None  # loads once what each worker would load
    stand_in: Callable[[Recording], str] = lambda _: ""  # for a recording that gave no rows
    lacking: str = "utterance"  # what such a recording is said to lack


def run_batch(task: Task, recordings: Sequence[Recording], *, jobs: int | None = 1) -> int:
    """Print the rows of each recording, in order, and return how many recordings were bad."""
    jobs = min(jobs or _usable_cores(), len(recordings))
    work = partial(_work, task)
    if jobs > 1:
        task.warm_up()
    total_bytes = sum(recording.size for recording in recordings)
    with threadpool_limits(1), ProgressBar(total_bytes) as bar:
        view = BatchView(bar, len(recordings), task.header)
        if jobs > 1:
            from streamer.batch.workers import run_in_order

            run_in_order(work, recordings, jobs=jobs, show=view.show, advance=view.advance)
        else:

            def send(report: Report) -> None:
                view.show(report)
                view.advance(report)

            for recording in recordings:
                work(recording, send)
    return view.failures


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _work(task: Task, recording: Recording, send: Send) -> None:
    reporter = _Reporter(recording, send)
    if recording.fault:
        return reporter.finish(recording.fault, failed=True)
    try:
        for row in task.rows(recording, reporter.progress):
            reporter.add(row)
        note = ""
        if not reporter.any_rows:
            note = f"no {task.lacking}: {why_no_utterance(recording.path)}"
            reporter.add(task.stand_in(recording))
    except QuaverError as error:
        return reporter.finish(str(error), failed=True)
    reporter.finish(note)


class _Reporter:
    """Gathers one recording's rows, and sends them on a few times a second."""

    def __init__(self, recording: Recording, send: Send) -> None:
        self.any_rows = False
        self._recording = recording
        self._send = send
        self._rows: list[str] = []
        self._sent_bytes = 0
        self._fraction = 0.0
        self._due = time.monotonic() + REFRESH_S

    def add(self, row: str) -> None:
        self._rows.append(row)
        self.any_rows |= bool(row)
        self.progress(self._fraction)  # a pipe, whose length is unknown, reports none

    def progress(self, fraction: float) -> None:
        self._fraction = fraction
        if time.monotonic() >= self._due:
            self._send(self._report(fraction))
            self._due = time.monotonic() + REFRESH_S

    def finish(self, note: str, *, failed: bool = False) -> None:
        note = note and f"{self._recording.name}: {note}"
        self._send(self._report(1)._replace(done_files=1, note=note, failed=failed))

    def _report(self, fraction: float) -> Report:
        done_bytes = int(self._recording.size * fraction)
        report = Report("".join(self._rows), done_bytes - self._sent_bytes)
        self._rows, self._sent_bytes = [], done_bytes
        return report
