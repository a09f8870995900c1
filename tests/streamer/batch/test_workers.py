import multiprocessing
import os
import signal
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.batch import workers
from streamer.batch.files import Recording
from streamer.batch.messages import Report

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def recordings(sizes):
    return [Recording(Path(str(number)), size) for number, size in enumerate(sizes)]


def shown(work, files, jobs=2, advance=lambda _: None):
    reports = []
    workers.run_in_order(work, files, jobs=jobs, show=reports.append, advance=advance)
    return reports


def two_rows(recording, send):
    time.sleep(recording.size % 3 / 1000)
    send(Report(f"{recording.name}a"))
    send(Report(f"{recording.name}b"))


@given(
    st.lists(st.integers(0, 2 * workers.SHARE_BYTES), min_size=1, max_size=60), st.integers(1, 3)
)
def test_reports_come_once_and_in_the_order_of_the_files(sizes, jobs):
    rows = [report.rows for report in shown(two_rows, recordings(sizes), jobs)]
    assert rows == [f"{number}{part}" for number in range(len(sizes)) for part in "ab"]


def test_files_are_worked_on_at_the_same_time():
    meeting = multiprocessing.get_context("fork").Barrier(3)

    def work(_, send):
        meeting.wait(30)
        send(Report(str(os.getpid())))

    assert len({report.rows for report in shown(work, recordings([1] * 3), jobs=3)}) == 3


@pytest.mark.parametrize("fatal", [0, 5, 99])
def test_a_file_that_kills_its_worker_is_the_only_one_lost(fatal):
    def work(recording, send):
        if recording.name == str(fatal):
            os.kill(os.getpid(), signal.SIGKILL)
        send(Report(recording.name))

    reports = shown(work, recordings([1] * 100))
    assert [report.rows for report in reports] == [str(n) * (n != fatal) for n in range(100)]
    assert reports[fatal].failed
    assert reports[fatal].note == f"{fatal}: the process that read it died with status -9"


def test_rows_behind_a_slow_file_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(workers, "HELD_BYTES", 300_000)
    arrived = []

    def work(recording, send):
        if recording.name == "0":
            time.sleep(0.5)
            return send(Report("first"))
        for _ in range(50):
            send(Report("x" * 100_000))

    reports = shown(work, recordings([1, 1]), advance=lambda report: arrived.append(report.rows))
    assert arrived.index("first") <= 3
    assert len(reports) == 51


def test_no_worker_outlives_an_interruption():
    def interrupt(_):
        raise KeyboardInterrupt

    def work(_, send):
        send(Report())
        time.sleep(60)

    others = set(multiprocessing.active_children())  # joblib keeps its own for later use
    with pytest.raises(KeyboardInterrupt):
        shown(work, recordings([1, 1]), advance=interrupt)
    assert set(multiprocessing.active_children()) <= others
