import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.reading import Score
from streamer.formatting import Column, Format, RowWriter

COLUMNS = [Column("room", width=6), Column("fear.probability", "fear", spec=".2f")]
RECORD = {"room": "hall", "fear": Score(0.875, True, 0.8), "flags": ["noisy", "clipped"]}


def written(format, *records, **options):
    stream = io.StringIO()
    writer = RowWriter(format, COLUMNS, stream=stream, **options)
    for record in records:
        writer.write(record)
    return stream.getvalue()


def test_table_aligns_text_left_and_numbers_right():
    lines = written(Format.table, RECORD, {"room": "attic", "fear": None}).splitlines()
    assert lines == ["room    fear", "hall    0.88", "attic      -"]


def test_csv_follows_dotted_fields_and_leaves_null_empty():
    fields = ["fear.detected", "deception.probability", "flags"]
    assert written(Format.csv, RECORD, fields=fields) == (
        "fear.detected,deception.probability,flags\ntrue,,noisy clipped\n"
    )


def test_json_is_strict_and_takes_numpy_values():
    line = written(Format.jsonl, {"a": float("nan"), "b": np.float32(0.5), "c": np.arange(2)})
    assert json.loads(line) == {"a": None, "b": 0.5, "c": [0, 1]}


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_text_is_no_formula_but_a_negative_number_stays_a_number(name):
    text = written(Format.csv, {"room": name, "fear": {"probability": -1.5}})
    assert list(csv.reader(io.StringIO(text)))[1] == ["'" + name, "-1.5"]


@given(st.text(st.sampled_from('a,;"\r\n é')))
def test_any_text_survives_csv(tail):
    text = written(Format.csv, {"room": "a" + tail})
    assert list(csv.reader(io.StringIO(text, newline="")))[1:] == [["a" + tail, ""]]


def test_a_name_cannot_steer_the_terminal():
    assert written(Format.table, {"room": "\x1b[2J\n"}).splitlines()[1].startswith(r"\x1b[2J\n")
