import csv
import io
import os
import pty
import select
import subprocess
import sys
import time
import wave
from pathlib import Path

import numpy as np
import pytest

from dsp.decoder import read_audio
from dsp.units import RATE
from streamer.events import Utterance
from tests.recordings import DEMO, DEMO_LINES, demo_line, write_audio

JSONL = ("--format", "jsonl")
FORMATS = {
    "16k.wav": {},
    "8k-mulaw.wav": {"rate": 8_000, "codec": "pcm_mulaw"},
    "24-bit.wav": {"rate": 96_000, "channels": 2, "codec": "pcm_s24le"},
    "float.WAV": {"rate": 44_100, "codec": "pcm_f32le"},
    "surround.wav": {"rate": 48_000, "channels": 6},
    "clip.flac": {"rate": 22_050, "channels": 2},
    "clip.mp3": {"rate": 44_100, "channels": 2},
    "clip.m4a": {"rate": 44_100},
    "vorbis.ogg": {"rate": 44_100, "channels": 2, "codec": "vorbis"},
    "opus.ogg": {"rate": 48_000},
    "browser.webm": {"rate": 48_000},
    "video.mp4": {"rate": 48_000, "channels": 2, "picture": True},
}


def test_each_line_of_the_demo_is_an_event_with_a_file_for_its_origin(quaver):
    result = quaver("analyze", DEMO, *JSONL)
    assert result.status == 0
    times = [(record["start_s"], record["end_s"]) for record in result.records]
    assert np.array(times) == pytest.approx(np.array(DEMO_LINES), abs=0.35)
    fields = {*Utterance.__struct_fields__, "type", "file"} - {"node", "source", "seq", "time"}
    fields -= {"origin", "heads"}  # only a node knows the one, and this model lacks the other
    assert all(set(record) == fields for record in result.records)
    assert result.err.count("weak evidence of lying") == 1


def test_the_demo_goes_from_calm_to_fear(quaver):
    records = quaver("analyze", DEMO, *JSONL).records
    verdicts = [(record["emotion"]["label"], record["fear"]["detected"]) for record in records]
    assert verdicts[:3] == [("neutral", False)] * 3
    assert verdicts[-3:].count(("fear", True)) >= 2


def test_every_format_gives_the_same_utterance_on_any_number_of_cores(quaver):
    for name, coding in FORMATS.items():
        write_audio(Path("clips", name), demo_line(1), **coding)
    Path("clips/really-mp3.wav").write_bytes(Path("clips/clip.mp3").read_bytes())
    Path("clips/really-wav.m4a").write_bytes(Path("clips/16k.wav").read_bytes())

    result = quaver("analyze", "clips", "--jobs", "3", *JSONL)
    assert result.status == 0
    assert [record["file"] for record in result.records] == sorted(map(str, Path().glob("clips/*")))
    for record in result.records:
        assert (record["start_s"], record["end_s"]) == pytest.approx((0.5, 3.3), abs=0.25), record
        assert record["voice"]["f0_hz"] == pytest.approx(180, rel=0.04), record
        assert ("narrowband" in record["voice"]["flags"]) == ("8k" in record["file"]), record
    assert quaver("analyze", "clips", "--jobs", "1", *JSONL).out == result.out


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_bad_files_are_named_and_the_others_are_done(quaver, jobs):
    write_audio(Path("good.wav"), demo_line(0))
    Path("empty.wav").touch()
    Path("text.mp3").write_text("Dear diary,\n" * 100)
    Path("header.wav").write_bytes(Path("good.wav").read_bytes()[:20])
    Path("cut.m4a").write_bytes(write_audio(Path("whole.m4a"), demo_line(0)).read_bytes()[:9000])
    bad = ["empty.wav", "text.mp3", "typo.wav", "header.wav", "cut.m4a"]

    result = quaver("analyze", *bad[:3], "good.wav", *bad[3:], "--jobs", jobs, "--whole", *JSONL)
    assert result.status == 1
    assert [record["file"] for record in result.records] == ["good.wav"]
    assert [line.split(": ")[1] for line in result.errors] == bad
    assert "empty" in result.errors[0].split(": ")[2]
    assert "no such file" in result.errors[2]


def test_a_recording_that_was_cut_off_keeps_what_came_before(quaver):
    suffixes = (".wav", ".flac", ".mp3", ".opus")
    for suffix in suffixes:
        path = write_audio(Path("cut" + suffix), read_audio(DEMO)[: 15 * RATE])
        os.truncate(path, path.stat().st_size * 2 // 3)
    result = quaver("analyze", *(f"cut{suffix}" for suffix in suffixes), *JSONL)
    assert result.status == 1
    for suffix, error in zip(suffixes, result.errors, strict=True):
        starts = [record["start_s"] for record in result.records if record["file"].endswith(suffix)]
        assert starts == pytest.approx([0.5, 4.1, 8.1], abs=0.25), suffix
        assert error.startswith(f"error: cut{suffix}: it is cut short at ")
    as_one = quaver("analyze", "cut.wav", "--whole", *JSONL)
    assert (as_one.status, as_one.errors) == (1, result.errors[:1])
    assert as_one.records[0]["end_s"] == pytest.approx(10, abs=0.25)


def test_a_hole_in_a_recording_is_reported_and_moves_nothing_after_it(quaver):
    names = ["hole.m4a", "hole.opus", "hole.mp3", "hole.flac"]
    for name in names:
        whole = write_audio(Path(name), read_audio(DEMO)[: 15 * RATE], rate=48_000).read_bytes()
        middle = len(whole) // 3
        Path(name).write_bytes(whole[:middle] + bytes(512) + whole[middle + 512 :])
    result = quaver("analyze", *names, *JSONL)
    last_starts = {record["file"]: record["start_s"] for record in result.records}
    assert last_starts == pytest.approx(dict.fromkeys(names, DEMO_LINES[3][0]), abs=0.1)
    assert (result.status, len(result.errors)) == (1, 4)


def test_a_file_without_speech_is_not_bad_and_says_why(quaver):
    with wave.open("0.wav", "wb") as header_only:
        header_only.setparams((1, 2, RATE, 0, "NONE", ""))
    write_audio(Path("1.wav"), demo_line(1)[RATE : RATE + 160])
    write_audio(Path("2.wav"), demo_line(1)[RATE : RATE + 1440])
    write_audio(Path("3.wav"), np.zeros(2 * RATE))
    write_audio(Path("4.wav"), np.random.default_rng(0).normal(0, 0.05, 2 * RATE))
    reasons = ["no samples", "only 10 ms", "only 90 ms", "digital silence", "no speech"]

    result = quaver("analyze", ".", "--whole", *JSONL)
    assert (result.status, len(result.records)) == (0, 5)
    notes = [line for line in result.err.splitlines() if "no utterance" in line]
    for record, note, reason in zip(result.records, notes, reasons, strict=True):
        assert [record[key] for key in ("fear", "deception", "fused", "emotion")] == [None] * 4
        assert note.startswith(record["file"]) and reason in note
    assert quaver("analyze", ".", *JSONL)[:2] == (0, "")


def test_whole_gives_one_csv_row_a_file_with_names_kept_as_text(quaver):
    write_audio(Path("=1+1,a.wav"), np.concatenate([demo_line(0), demo_line(1)]))
    write_audio(Path("silent.wav"), np.zeros(RATE))
    result = quaver("analyze", "silent.wav", "=1+1,a.wav", "--whole", "--format", "CSV")
    silent, spoken = csv.DictReader(io.StringIO(result.out))
    assert silent["fear.probability"] == ""
    assert spoken["file"] == "'=1+1,a.wav"
    assert float(spoken["end_s"]) - float(spoken["start_s"]) == pytest.approx(6.1, abs=0.4)
    assert [name for name, cell in spoken.items() if not cell] in ([], ["voice.flags"])


def test_settings_reach_the_model_and_switch_deception_off(quaver):
    Path("home.toml").write_text("[model]\ndeception = false\nfear_base_rate = 0.999999\n")
    result = quaver("analyze", DEMO, "--config", "home.toml")
    header, *rows = result.out.splitlines()
    assert "deception" not in header + result.err
    assert len(rows) == 8 and " yes" in rows[-1]
    assert "deception (weak)" in quaver("analyze", DEMO, "--model", "paper").out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "acurate"], "acurate"),
        (["--baseline", "nobody"], "neither a baseline file nor a source"),
        (["--baseline", DEMO], "demo.opus"),
        (["--config", "missing.toml"], "missing.toml"),
        (["--annotations", "a.csv"], "needs --whole"),
        (["--annotations", "a.csv", "--whole"], "uses no annotations"),
    ],
)
def test_a_mistaken_option_gives_one_message_and_no_rows(quaver, options, cause):
    result = quaver("analyze", DEMO, *options)
    assert (result.status, result.out, len(result.errors)) == (1, "", 1)
    assert cause in result.errors[0]


def test_a_terminal_shows_progress_while_the_rows_go_to_a_file(quaver):
    write_audio(Path("a.wav"), demo_line(0))
    screen, stderr = pty.openpty()
    script = "from streamer.batch import terminal; terminal.BAR_AFTER_S = 0\n"
    script += "from streamer.cli import main; main()"
    command = [sys.executable, "-c", script, "analyze", "a.wav", "a.wav", *JSONL]
    environment = os.environ | {"TERM": "xterm"}
    out = subprocess.check_output(command, stderr=stderr, env=environment, text=True)
    os.close(stderr)
    shown = b""
    with os.fdopen(screen, "rb", 0) as terminal:
        while b"weak evidence" not in shown:
            shown += terminal.read(4096)
    assert b"of 2 files" in shown
    assert [line[:10] for line in out.splitlines()] == ['{"schema":'] * 2


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_pipe_gives_the_rows_of_the_file(quaver, jobs):
    piped = ("bash", "-c", 'cat "$0" | "$@"', DEMO)
    records = quaver("analyze", DEMO, "-", "--jobs", jobs, *JSONL, under=piped).records
    assert [record.pop("file") for record in records] == [str(DEMO)] * 8 + ["/dev/stdin"] * 8
    assert records[:8] == records[8:]


def test_rows_come_while_a_pipe_is_still_open(quaver):
    command = [sys.executable, "-m", "streamer", "analyze", "-", *JSONL]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        deadline = time.monotonic() + 120
        while not select.select([process.stdout], [], [], 0.2)[0]:
            assert time.monotonic() < deadline
            process.stdin.write(DEMO.read_bytes())
            process.stdin.flush()
        assert process.communicate()[0].startswith(b'{"schema":')


def test_a_reader_that_leaves_early_ends_the_batch_quietly(quaver):
    first_line = ("bash", "-c", '"$@" | head -n 1', "-")
    result = quaver("analyze", *[DEMO] * 200, "--jobs", "2", *JSONL, under=first_line)
    assert len(result.records) == 1
    assert not result.errors and "Exception" not in result.err


def test_no_damage_to_a_file_stops_the_batch(quaver):
    random = np.random.default_rng(0)
    names = []
    for name, coding in FORMATS.items():
        whole = write_audio(Path(name), demo_line(4)[RATE // 2 : RATE], **coding).read_bytes()
        for number in range(20):
            damaged = np.frombuffer(whole, np.uint8).copy()
            reach = random.choice([64, 512, len(damaged)])  # headers are at either end
            damaged[random.integers(-reach, reach, 8)] = random.integers(256, size=8)
            names.append(f"{number}-{name}")
            Path(names[-1]).write_bytes(damaged)
    result = quaver("analyze", *names, "--whole", "--jobs", "1", *JSONL)
    refused = [line.split(": ")[1] for line in result.errors]
    judged = [record["file"] for record in result.records]
    assert {*refused, *judged} == set(names)  # one that could be read in part is in both
    assert len(set(refused)) == len(refused) and len(set(judged)) == len(judged)
    assert refused and "Warning" not in result.err
