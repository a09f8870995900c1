"""A head trained on a user's own labels is in every form of the results."""

import csv
import dataclasses
import io
from pathlib import Path

import quaver
from models.bundle import save_bundle
from tests.fixed import fixed_model
from tests.recordings import demo_line, write_audio

CLASSES = ("cross", "agitated", "v. glad", "settled", "withdrawn")  # the emotions, renamed


def test_table_csv_json_textgrid_and_dataframe_report_it(command):
    bundle = fixed_model().bundle
    mood = dataclasses.replace(bundle.heads["emotion"], classes=CLASSES)
    save_bundle(dataclasses.replace(bundle, heads={**bundle.heads, "mood": mood}), "own")
    words = "analyze", write_audio(Path("a.wav"), demo_line(7)), "--model", "own"

    (record,) = command(*words, "--format", "jsonl", "--textgrid", "a.TextGrid").records
    joy = record["emotion"]["probabilities"]["joy"]
    assert (record["emotion"]["label"], record["heads"]["mood"]["label"]) == ("fear", "agitated")
    assert 'name = "mood"' in Path("a.TextGrid").read_text()
    header, line = command(*words).out.splitlines()
    assert line[header.index("mood") :].startswith("agitated")
    (row,) = csv.DictReader(io.StringIO(command(*words, "--format", "csv").out))
    frame = quaver.analyze("a.wav", model="own")
    assert row["heads.mood.label"] == frame["heads.mood.label"][0] == "agitated"
    column = "heads.mood.probabilities.v. glad"
    assert float(row[column]) == frame[column][0] == joy
