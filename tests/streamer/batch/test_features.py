import csv
import io
from pathlib import Path

import numpy as np
import pytest

from dsp.decoder import read_audio
from dsp.features import NAMES
from dsp.units import RATE
from models.extractor import measure_samples
from models.measurement import Measurer
from tests.fixed import fixed_model
from tests.recordings import DEMO, demo_line, write_audio


def test_the_command_gives_the_96_values_of_the_library(quaver):
    header, *rows = csv.reader(io.StringIO(quaver("features", DEMO).out))
    assert header == ["file", "start_s", "end_s", *NAMES["pitch72"], *NAMES["voice24"]]
    assert len(set(header)) == 3 + 96
    measurer = Measurer(["pitch72", "voice24"], {}, fixed_model().network("gate"))
    expected = [
        [each.start_s, each.end_s, *each.features["pitch72"], *each.features["voice24"]]
        for each in measure_samples(read_audio(DEMO), measurer)
    ]
    assert len(rows) == 8
    assert np.array([row[1:] for row in rows], float) == pytest.approx(np.array(expected))


def test_all_sets_together_keep_every_column(quaver):
    sets = [word for name in NAMES for word in ("--set", name.upper())]
    record = quaver("features", DEMO, *sets, "--whole", "--format", "jsonl").records[0]
    assert len(record) == 3 + sum(map(len, NAMES.values()))


def test_whole_gives_a_row_for_each_readable_file(quaver):
    write_audio(Path("a.flac"), np.concatenate([demo_line(0), demo_line(1)]))
    write_audio(Path("b.wav"), np.zeros(RATE))
    Path("c.wav").write_text("not sound")
    twice = ["--set", "voice24"] * 2
    result = quaver("features", ".", *twice, "--whole", "--format", "jsonl", "--jobs", "2")
    spoken, silent = result.records
    assert list(spoken) == list(silent) == ["file", "start_s", "end_s", *NAMES["voice24"]]
    assert None not in spoken.values()
    assert set(silent.values()) == {"b.wav", None}
    assert result.status == 1 and result.errors[0].startswith("error: c.wav")
