import csv
import datetime as dt
import io
import re
import subprocess
import sys

import pytest

from streamer.events import Status, utc
from streamer.log.journal import Journal
from tests.streamer.web.ward import store_months
from tests.streamer.wellbeing.simulation import Story

TODAY = dt.date.today()
SCRIPT = "<script>alert(1)"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    stories = {
        "room-10": Story(),
        "room-2": Story(outages=True),
        "withdrawn": Story(talk=0.25, onset=140),
        "unplugged": Story(deaf_hours=tuple(range(24)), onset=150),
        SCRIPT: Story(),
        "=1+1": Story(spread=0.8, rate=0.85, sadness=0.1, onset=140),
    }
    store_months(folder, stories)
    store_months(folder, {"new": Story()}, count=10)
    sound = {"state": "stopped", "level_db": None, "lag_s": 0, "lost_samples": 0}
    with Journal(folder) as journal:
        journal.append([Status(node="east wing", source="new", seq=1, time=utc(0), **sound)])
    return folder


def report(folder, *arguments):
    command = [sys.executable, "-m", "streamer", "report", "--data-dir", folder, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_page_puts_flagged_rooms_first_and_says_what_it_cannot_know(folder):
    page = report(folder).stdout
    overview = [
        re.sub(r"<[^>]+>", "", row) for row in re.findall("<article.*?</article>", page, re.S)
    ]
    expected = [
        ("=1+1", "Signs of low mood"),
        ("withdrawn", "Much less talk"),
        ("new", "Too early to say"),
        ("unplugged", "Cannot say"),
        ("&lt;script&gt;", "No lasting change"),
        ("room-2", "No lasting change"),
        ("room-10", "No lasting change"),
    ]
    for text, (name, finding) in zip(overview, expected, strict=True):
        assert name in text and finding in text
    assert "Worth a visit: 2 of 7 rooms" in page
    assert all(words in page for words in ("prompt to visit", "not a diagnosis", "television"))
    assert not re.search(r"<script|<link|src=|https?:|@import", page)


def test_csv_has_every_day_with_missing_data_left_empty_and_names_kept_as_text(folder):
    rows = list(csv.DictReader(io.StringIO(report(folder, "--format", "CSV").stdout)))
    assert {row["source"] for row in rows} >= {"'=1+1", SCRIPT}
    assert {row["node"] for row in rows} == {"east wing"}
    unplugged = [row for row in rows if row["source"] == "unplugged"]
    assert len(unplugged) == 183
    assert float(unplugged[149]["speech_min"]) > 0
    assert {(row["speech_min"], row["utterances"], row["flags"]) for row in unplugged[150:]} == {
        ("", "", "")
    }
    flags = [row["flags"] for row in rows if row["source"] == "withdrawn"]
    assert set(flags[:138]) == {""} and set(flags[142:]) == {"isolation"}


def test_options_choose_the_file_the_rooms_and_the_days(folder, tmp_path):
    path, last = tmp_path / "Days.CSV", TODAY - dt.timedelta(60)
    report(folder, "-o", path, "--source", "withdrawn", "--weeks", "2", "--until", str(last))
    rows = list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))
    assert [(row["source"], row["date"], row["flags"]) for row in rows] == [
        ("withdrawn", str(last - dt.timedelta(back)), "") for back in reversed(range(14))
    ]
    assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--source", "withdrwan"], 'Did you mean "withdrawn"'),
        (["--until", "0001-01-01"], "holds no days"),
        (["--until", "01/02/2026"], "--until"),
        (["--until", "2 january 1999"], "no days up to 1999-01-02"),
        (["--weeks", "0"], "--weeks"),
        (["-o", "/no/such/folder/report.pdf"], "cannot tell a format"),
        (["-o", "/no/such/folder/report.html"], "No such file"),
    ],
)
def test_a_mistake_gets_one_message(folder, arguments, cause):
    result = report(folder, *arguments)
    assert result.returncode and cause in result.stderr and "Traceback" not in result.stderr


def test_an_unused_folder_is_explained_and_left_empty(tmp_path):
    assert "quaver listen" in report(tmp_path).stderr
    assert not list(tmp_path.iterdir())
