import csv
import io
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.spreadsheets.annotations import read_annotations
from models.spreadsheets.tables import MOST_BYTES, TableError, read_table

CLEAN = "path,smile,gaze\na.wav,1,0.5\nb.wav,0,2\n"
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("0.5", "0,5"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title rows": "Gestures; by clip, 2026,,\n,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "capitals": CLEAN.upper(),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n").replace("path", ",path").replace("\na", "\n,a")
    .replace("\nb", "\n,b"),
    "spaces and quotes": 'File Name , "smile", gaze\n"a.wav", 1 , "0,5"\n b.wav,0,2',
    "yes and no": "path,smile,gaze\na.wav,Yes,.5\nb.wav,FALSE,2.0E0\n",
    "joined files": "path,smile,gaze\na.wav,1,0.5\npath,smile,gaze\nb.wav,0,2\n",
    "labels and notes": "id,smile,note,gaze,class\na.mp4,1,take 2,0.5,1\nb.mp4,0,,2,0\n",
}  # fmt: skip


def write(folder, text):
    path = folder / "notes.csv"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, text):
    annotations = read_annotations(write(tmp_path, text))
    assert annotations.of(Path("clips/a.wav")) == {"smile": 1, "gaze": 0.5}
    assert annotations.of(Path("b.opus")) == {"smile": 0, "gaze": 2}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", 'column named "path"'),
        ("a.wav,1\nb.wav,0\n", 'column named "path"'),
        ("path,smile\n", "no rows"),
        ("path,note\na.wav,hello\n", "no column of numbers"),
        ("path,smile,Smile\na.wav,1,0\n", 'row 1: two columns are named "smile"'),
        ("Title\n\npath,smile\na.wav,1\nb.wav,\n", "row 5: the smile is empty"),
        ("path,smile\na.wav,1\nb.wav,often\n", 'row 3: the smile "often" is not a plain number'),
        ("path,smile\na.wav,1\nb.wav,nan\n", "row 3: .* not a plain number"),
        ("path,smile\na.wav,1e999\n", "row 2: .* not a plain number"),
        ("path,smile,gaze\na.wav,1,50%\n", 'row 2: the gaze "50%"'),
        ("path,gaze\na.wav,0,5\n", "row 2: there are more cells than columns"),
        ("path,gaze,\na.wav,0,5\n", "row 2: there are more cells than columns"),
        ('path,gaze\na.wav,"1,234"\n', "row 2: .*thousands separator"),
        ("path;gaze\na.wav;1.234\nb.wav;0,5\n", "row 2: .*thousands separator"),
        ("path,smile\na.wav,1\nA.mp4,0\n", "row 3: A.mp4 has other values in .*row 2"),
        ('path,smile,note\na.wav,1,"oops\nb.wav,0,\n', "row 2: .*quotation mark"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("path," + ",".join(f"c{n}" for n in range(2000)), "too many columns"),
    ],
)
def test_a_mistake_is_named_with_its_row(tmp_path, text, complaint):
    with pytest.raises(TableError, match=complaint):
        read_annotations(write(tmp_path, text))


def test_the_files_other_numbers_settle_its_decimal_mark(tmp_path):
    annotations = read_annotations(write(tmp_path, "path;gaze\na.wav;1.234\nb.wav;0.5\n"))
    assert annotations.of(Path("a.wav")) == {"gaze": 1.234}


def test_folders_tell_clips_of_one_name_apart(tmp_path):
    annotations = read_annotations(write(tmp_path, "path,smile\nDC\\a01.wav,1\n./JE/a01,0\n"))
    assert annotations.of(Path("savee/DC/a01.wav")) == {"smile": 1}
    assert annotations.of(Path("savee/JE/a01.wav")) == {"smile": 0}
    with pytest.raises(TableError, match="no row for savee/KL"):
        annotations.of(Path("savee/KL/a01.wav"))


def test_one_row_may_not_serve_two_clips(tmp_path):
    with pytest.raises(TableError, match="row 2: it fits both"):
        read_annotations(write(tmp_path, CLEAN)).check([Path("x/a.wav"), Path("y/a.wav")])


def test_a_column_that_a_model_needs_must_be_there(tmp_path):
    assert read_annotations(write(tmp_path, CLEAN), ["gaze"]).columns == ("gaze",)
    with pytest.raises(TableError, match='column named "frown"'):
        read_annotations(write(tmp_path, CLEAN), ["gaze", "frown"])


def test_an_oversized_file_is_refused(tmp_path):
    os.truncate(path := write(tmp_path, CLEAN), 100 * MOST_BYTES)
    with pytest.raises(TableError, match="too large"):
        read_annotations(path)


CELLS = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), max_size=8).map(str.strip)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path_factory, rows, separator):
    rows = [(f"{name}.wav", note) for name, note in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("path", "note"), *rows])
    table = read_table(write(tmp_path_factory.getbasetemp(), text.getvalue()), ["path"])
    assert [tuple(row.cells.values()) for row in table.rows] == rows


PIECES = [*',;\t"\r\n \0.-eE019\ufeff²٣', "path", "a.wav", "yes", "smile", "1,000", "x" * 140_000]


@settings(max_examples=300)
@given(
    st.integers(0, len(CLEAN)),
    st.lists(st.sampled_from(PIECES), max_size=12),
    st.binary(max_size=1),
)
def test_no_file_gets_anything_but_numbers_or_a_message(tmp_path_factory, place, pieces, junk):
    content = (CLEAN[:place] + "".join(pieces)).encode() + junk + CLEAN[place:].encode()
    path = write(tmp_path_factory.getbasetemp(), content)
    try:
        values = read_annotations(path).of(Path("b.wav"))
    except TableError as error:
        assert str(path) in str(error)
        assert len(str(error)) < 600
    else:
        assert values
        assert all(abs(value) < float("inf") for value in values.values())
