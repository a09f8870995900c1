"""Runs a task over recordings on every core. A bad file is reported, and the rest are done."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from dsp.errors import QuaverError
from streamer.batch.channels import Blocks, SoundChoice, read_channels, usable_cores
from streamer.batch.files import Recording
from streamer.batch.messages import Report, Send
from streamer.batch.silence import why_no_utterance
from streamer.batch.terminal import REFRESH_S, BatchView, ProgressBar


class Task(NamedTuple):
    """What to print for each recording."""

    header: str
    # Given its blocks and a function that takes rows; returns whether it found anything.
    list_rows: Callable[[Recording, Blocks, Callable[[str], None]], bool]
    warm_up: Callable[[], object] = lambda: None  # loads once what each worker would load
    lacking: str = "utterance"  # what a recording without rows is said to lack


def run_batch(
    task: Task, recordings: Sequence[Recording], choice: SoundChoice, *, jobs: int | None
) -> int:
    """Print the rows of each recording, in order, and return how many recordings were bad."""
    cores = jobs or usable_cores()
    jobs = min(cores, len(recordings))
    work = partial(_work, task, choice, cores > jobs)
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


def _work(
    task: Task, choice: SoundChoice, read_ahead: bool, recording: Recording, send: Send
) -> None:
    reporter, note = _Reporter(recording, send), ""
    try:
        blocks = read_channels(recording, choice, reporter.progress, read_ahead=read_ahead)
        with closing(blocks):
            if not task.list_rows(recording, blocks, reporter.add):
                cause = why_no_utterance(recording.path, track=choice.track, raw=choice.raw)
                note = f"no {task.lacking}: {cause}"
    except QuaverError as error:
        return reporter.finish(str(error), failed=True)
    reporter.finish(note)


class _Reporter:
    """Gathers one recording's rows, and sends them on a few times a second."""

    def __init__(self, recording: Recording, send: Send) -> None:
        self._recording = recording
        self._send = send
        self._rows: list[str] = []
        self._sent_bytes = 0
        self._fraction = 0.0
        self._due = time.monotonic() + REFRESH_S

    def add(self, row: str) -> None:
        self._rows.append(row)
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
