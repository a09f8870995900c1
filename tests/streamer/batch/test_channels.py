import threading
from pathlib import Path

import numpy as np
import pytest

from dsp.errors import AudioError
from dsp.units import RATE
from streamer.batch.channels import SoundChoice, read_channels
from streamer.batch.files import find_recordings
from tests.recordings import demo_line, write_audio
from tests.streamer.batch.interview import two_channels

JSONL = ("--format", "jsonl")


def without(records, *fields):
    return [{key: each[key] for key in each if key not in fields} for each in records]


@pytest.mark.parametrize(
    "words", [["analyze"], ["analyze", "--whole"], ["features"], ["pitch"]], ids=" ".join
)
def test_a_channel_gives_the_rows_of_that_voice_alone(command, words):
    call = two_channels()
    each = command(*words, call, "--channel", "each", *JSONL).records
    times = [record.get("start_s", record.get("time_s")) for record in each]
    assert "--whole" in words or times == sorted(times)
    for channel in (1, 2):
        alone = without(command(*words, f"{channel}.wav", *JSONL).records, "file")
        chosen = command(*words, call, "--channel", channel, *JSONL).records
        own = [record for record in each if record["channel"] == channel]
        assert alone and alone == without(chosen, "file") == without(own, "file", "channel")


def test_a_channel_without_speech_has_a_row_of_nulls(command):
    samples = np.column_stack([np.zeros_like(demo_line(0)), demo_line(0)])
    Path("call.raw").write_bytes(samples.astype("<f4").tobytes())
    options = "--raw", "FLOAT_LE:16000:2", "--channel", "each", "--whole", *JSONL
    dead, live = command("analyze", ".", *options).records
    assert (dead["channel"], dead["fear"]) == (1, None)
    assert (live["channel"], live["start_s"]) == (2, pytest.approx(0.5, abs=0.1))


@pytest.mark.parametrize(
    ("channel", "cause"),
    [("3", "call.wav: it has 2 channel(s), so no channel 3"), ("0", "from 1"), ("left", "from 1")],
)
def test_a_channel_that_is_not_there_is_refused(command, channel, cause):
    result = command("pitch", two_channels(), "--channel", channel)
    assert (result.status, result.out) == (1, "") and cause in result.errors[0]


@pytest.mark.parametrize("format", ["csv", "jsonl", "table"])
def test_the_pitch_of_a_folder_names_each_file(command, format):
    for name in ('=100%,"a".wav', "b.flac"):
        write_audio(Path(name), demo_line(0)[:RATE])
    lines = command("pitch", ".", "--format", format).out.splitlines()
    first, last = lines[format != "jsonl"], lines[-1]
    assert len(lines) == 200 + (format != "jsonl")
    assert (first, last[: last.index("0.990")]) == {
        "csv": ('"\'=100%,""a"".wav",0.000,0.00', "b.flac,"),
        "jsonl": (
            '{"file":"=100%,\\"a\\".wav","time_s":0.000,"f0_hz":0.00}',
            '{"file":"b.flac","time_s":',
        ),
        "table": ('=100%,"a".wav      0.000     0.00', "b.flac             "),
    }[format]


def test_reading_ahead_gives_the_same_sound_and_damage_and_leaves_no_thread(tmp_path):
    path = write_audio(tmp_path / "a.mp3", demo_line(0), rate=48_000, channels=2, repeats=4)
    path.write_bytes(path.read_bytes()[:-20_000])
    (recording,), threads = find_recordings([path]), threading.active_count()
    read = {False: [], True: []}
    for ahead, blocks in read.items():
        with pytest.raises(AudioError, match="cut short"):
            blocks.extend(read_channels(recording, SoundChoice(), read_ahead=ahead))
    assert np.array_equal(np.hstack(read[True]), np.hstack(read[False]))

    unfinished = read_channels(recording, SoundChoice(), read_ahead=True)
    next(unfinished)
    assert threading.active_count() == threads + 1
    unfinished.close()
    assert threading.active_count() == threads


def test_a_file_cut_short_ends_with_its_error_alone(quaver):
    path = write_audio(Path("a.mp3"), demo_line(0), rate=44_100, repeats=2)
    path.write_bytes(path.read_bytes()[:-10_000])
    for words in (["analyze"], ["features", "--whole"], ["pitch"]):
        (line,) = [
            line for line in quaver(*words, path).err.splitlines() if "compiling" not in line
        ]
        assert line.startswith("error: a.mp3: it is cut short")
