"""Works through recordings in several processes, and shows their reports in the files' order.

The workers are forked, so they start with the model loaded and the kernels compiled. The standard
pools and joblib would not do: they return a result only whole, and lose the batch to one crash.
"""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait

from streamer.batch.files import Recording
from streamer.batch.messages import Report, Send, Work

SHARE_BYTES = 2_000_000  # small files go out together, to save messages
SHARE_FILES = 32
HELD_BYTES = 64_000_000  # of rows that wait their turn; past this, their workers wait too


@dataclass(eq=False)
class _Share:
    recordings: list[Recording]
    reports: list[Report] = field(default_factory=list)
    done: bool = False


def run_in_order(
    work: Work, recordings: Sequence[Recording], *, jobs: int, show: Send, advance: Send
) -> None:
    """Each report goes to `advance` as soon as it is made, and to `show` in its turn."""
    pool = _Pool(work, _share_out(recordings, jobs), jobs)
    try:
        while pool.unshown:
            for report in pool.receive():
                advance(report)
            for report in pool.release():
                show(report)
    finally:
        pool.close()


def _share_out(recordings: Sequence[Recording], jobs: int) -> Iterator[_Share]:
    share: list[Recording] = []
    for index, recording in enumerate(recordings):
        # Shares shrink towards the end, so that the workers finish together.
        most = min(SHARE_FILES, (len(recordings) - index) // (4 * jobs))
        size = recording.size + sum(other.size for other in share)
        if share and (len(share) >= most or size > SHARE_BYTES):
            yield _Share(share)
            share = []
        share.append(recording)
    yield _Share(share)


class _Pool:
    def __init__(self, work: Work, shares: Iterable[_Share], jobs: int) -> None:
        self.unshown = deque(shares)
        self._unsent = deque(self.unshown)
        self._work = work
        self._jobs = jobs
        self._held_bytes = 0
        self._processes: dict[Connection, multiprocessing.process.BaseProcess] = {}
        self._busy: dict[Connection, _Share] = {}

    def receive(self) -> Iterator[Report]:
        """Keep the workers busy, and wait for the next reports."""
        self._hand_out()
        heard = [worker for worker, share in self._busy.items() if self._may_report(share)]
        for worker in wait(heard):
            assert isinstance(worker, Connection)
            share = self._busy[worker]
            try:
                reports, share.done = worker.recv()
            except (EOFError, OSError):
                reports = self._bury(worker, share)
            share.reports += reports
            self._held_bytes += sum(len(report.rows) for report in reports)
            if share.done:
                del self._busy[worker]
            yield from reports

    def release(self) -> Iterator[Report]:
        """The reports whose turn has come."""
        self._hand_out()
        while self.unshown:
            share = self.unshown[0]
            reports, share.reports = share.reports, []
            self._held_bytes -= sum(len(report.rows) for report in reports)
            yield from reports
            if not share.done:
                break
            self.unshown.popleft()

    def close(self) -> None:
        for worker, process in self._processes.items():
            process.kill()
            process.join()
            worker.close()

    def _may_report(self, share: _Share) -> bool:
        return share is self.unshown[0] or self._held_bytes < HELD_BYTES

    def _hand_out(self) -> None:
        while self._unsent and len(self._busy) < self._jobs:
            idle = self._processes.keys() - self._busy.keys()
            worker = idle.pop() if idle else self._start_worker()
            self._busy[worker] = self._unsent.popleft()
            with suppress(OSError):  # `receive` finds it dead
                worker.send(self._busy[worker].recordings)

    def _start_worker(self) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        inherited = [ours, *self._processes]
        process = multiprocessing.get_context("fork").Process(
            target=_serve, args=(self._work, theirs, inherited), daemon=True
        )
        process.start()
        theirs.close()
        self._processes[ours] = process
        return ours

    def _bury(self, worker: Connection, share: _Share) -> list[Report]:
        """Find the file that killed a worker, by giving out its share again one at a time."""
        process = self._processes.pop(worker)
        process.join()
        worker.close()
        share.done = True
        if len(share.recordings) == 1:
            cause = f"the process that read it died with status {process.exitcode}"
            return [Report(done_files=1, note=f"{share.recordings[0].name}: {cause}", failed=True)]
        place = self.unshown.index(share) + 1
        for recording in reversed(share.recordings):
            self._unsent.appendleft(_Share([recording]))
            self.unshown.insert(place, self._unsent[0])
        return []


def _serve(work: Work, parent: Connection, inherited: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    for connection in inherited:  # or no worker would notice the parent's death
        connection.close()
    try:
        while True:
            recordings = parent.recv()
            reports: list[Report] = []
            if len(recordings) == 1:  # it may be hours long
                work(recordings[0], lambda report: parent.send(([report], False)))
            else:
                for recording in recordings:
                    work(recording, reports.append)
            parent.send((reports, True))
    except (EOFError, ConnectionError):
        os._exit(0)
