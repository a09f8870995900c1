from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsp import columns
from dsp.segmenter import Segment
from streamer.batch.praat import Interval
from streamer.batch.turns import Turns
from tests.streamer.batch.interview import no_pause, rttm

JSONL = ("--format", "jsonl")
TEXTGRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n0 5 <exists> 1\n"IntervalTier" "a" '
)


def spans(result):
    return [(each["speaker"], each["start_s"], each["end_s"]) for each in result.records]


def test_an_utterance_is_cut_where_the_speaker_changes(command):
    talk, change_s = no_pause()
    (mixed,) = command("analyze", talk, *JSONL).records
    Path("who.rttm").write_text(rttm((0, change_s, "anna"), (change_s, 9, "ben")))
    result = command("analyze", talk, "--speakers", "who.rttm", *JSONL)
    assert spans(result) == [
        ("anna", mixed["start_s"], change_s),
        ("ben", change_s, mixed["end_s"]),
    ]
    assert [each["fear"]["detected"] for each in result.records] == [False, True]
    assert spans(command("features", talk, "--speakers", "who.rttm", *JSONL)) == spans(result)


def test_whole_gives_a_row_a_speaker_and_overlap_is_nobodys(command):
    talk, _ = no_pause()
    turns = (1, 2, "anna"), (1.6, 3, "ben"), (3.5, 4, "anna"), (0, 0.2, "=cough")
    Path("who.rttm").write_text(rttm(*turns))
    result = command("analyze", talk, "--speakers", "who.rttm", "--whole", *JSONL)
    assert spans(result) == [("=cough", None, None), ("anna", 1, 4), ("ben", 2, 3)]
    table = command("features", talk, "--speakers", "who.rttm", "--whole").out
    assert table.splitlines()[1].startswith("talk.wav,'=cough,,")


def test_each_recording_takes_the_turns_of_its_name(command):
    for name in ("clips/Day one.wav", "clips/b.flac", "clips/c.wav"):
        no_pause(name)
    one, two = rttm((1, 2, "anna"), recording="Day_one"), rttm((3, 4, "ben"), recording="b")
    Path("all.rttm").write_text(";; a comment\n" + one + "\n" + two)
    Path("clips/Day one.rttm").write_text(rttm((1, 2, "anna"), recording="waveform"))
    Path("clips/b.rttm").write_text(two)
    for speakers in ("all.rttm", "clips"):
        result = command("analyze", "clips", "--speakers", speakers, *JSONL)
        assert spans(result) == [("anna", 1, 2), ("ben", 3, 4)]
        assert result.errors == ['error: clips/c.wav: no speakers are given for a recording "c"']

    no_pause("clips/other/b.wav")
    assert "fits 2 recordings" in command("analyze", "clips", "--speakers", "all.rttm").errors[0]


@pytest.mark.parametrize("save", ["Save as text file", "Save as short text file"])
@pytest.mark.parametrize("one_tier", [True, False], ids=["a tier of names", "a tier a speaker"])
def test_a_textgrid_from_praat_gives_the_speakers(command, save, one_tier):
    call = pytest.importorskip("parselmouth").praat.call
    grid = call("Create TextGrid", 0, 5, "who bell" if one_tier else "Zoë ben bell", "bell")
    for tier, (start_s, end_s, who) in enumerate([(1, 2, "Zoë"), (3, 4, "ben")], 1):
        tier, text = (1, who) if one_tier else (tier, 'she said "5 ! no"\nand left')
        for time_s in (start_s, end_s):
            call(grid, "Insert boundary", tier, time_s)
        call(
            grid, "Set interval text", tier, call(grid, "Get interval at time", tier, start_s), text
        )
    call(grid, "Insert point", 2 if one_tier else 3, 2.5, "ding")
    call(grid, save, str(Path("who.TextGrid").resolve()))
    result = command("analyze", no_pause()[0], "--speakers", "who.TextGrid", *JSONL)
    assert spans(result) == [("Zoë", 1, 2), ("ben", 3, 4)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("start,end,speaker\n1,2,anna\n", "line 1 is neither"),
        (
            rttm((1, 2, "anna")) + rttm((3, 4, "ben")).replace("3.0", "3,0"),
            'line 2: "3,000" is not',
        ),
        (rttm((2, 1, "anna")), '"-1.000" is not seconds'),
        (rttm((1, 2, "anna")).replace("1.000", "nan"), '"nan" is not seconds'),
        (rttm((1, 2, "<NA>")), "must name the speaker"),
        (rttm((1, 2, "anna b")).replace(" <NA>\n", "\n"), "in one word"),
        (TEXTGRID + '0 5 2\n0 1 "anna"\n', "ends too soon"),
        (TEXTGRID + '0 5 1\n0 1,5 "anna"\n', "line 5: expected a number, found 1,5"),
        (TEXTGRID + '0 5 1\n0 1 "anna"\n1 5 "ben"\n', "line 6: expected the end"),
        (TEXTGRID.replace('"TextGrid', '"PitchTier'), "no TextGrid"),
        ("", "holds no speaker's turn"),
        ("ooBinaryFile\bTextGrid", "Save as text file"),
    ],
)
def test_a_wrong_file_is_refused_with_its_line(command, content, cause):
    Path("who.txt").write_text(content)
    result = command("features", no_pause()[0], "--speakers", "who.txt")
    assert (result.status, result.out) == (1, "")
    assert result.errors[0].startswith("error: who.txt") and cause in result.errors[0]


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 200), st.sampled_from("abc"))))
def test_a_part_holds_no_other_speakers_frame_and_its_own_frames(turns):
    frames = np.zeros((300, columns.WIDTH), np.float32)
    frames[:, columns.F0] = np.arange(100, 400)
    split = Turns(Interval(a / 100, (a + n) / 100, who) for a, n, who in turns).split
    for speaker, part in split(Segment(100, frames)):
        own = range(part.first_frame, part.first_frame + len(part.frames))
        assert part.frames[:, columns.F0].tolist() == list(own)
        assert {who for a, n, who in turns if set(own) & set(range(a, a + n))} == {speaker}
