"""`listen`, `demo` and `doctor` as commands."""

import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import jsonschema
import numpy as np
import pytest
import zmq

from dsp.units import RATE
from streamer.datadir import default_data_dir
from streamer.doctor import swap
from streamer.doctor.machine import check_clock, check_disk
from streamer.doctor.sound_checks import check_sources, judge_sound
from streamer.events import json_schema
from streamer.settings import Settings
from streamer.settings.source import SourceSettings
from tests.fixed import FIXED_MODEL
from tests.recordings import DEMO, DEMO_LINES, ROOT, demo_line, write_audio
from tests.streamer.rig import (
    QUAVER,
    Command,
    Station,
    eventually,
    expect,
    free_port,
    quaver,
    refusal,
)
from tests.streamer.streams import pcm, wav_header

LISTEN = ("listen", "--publish", "tcp://127.0.0.1:*")


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_the_demo_shows_talk_and_a_call_and_leaves_a_real_node_alone(station, shipped):
    before = station.settle()
    result = quaver("demo", "--fast")
    assert result.returncode == 0 and "synthetic" in result.stderr
    assert result.stdout.count(" Hz ") == result.stdout.count("weak evidence") > 0
    assert "ALERT" in result.stdout and not (station.settings.data_dir / "rooms").exists()
    assert station.settle() == before and "leaked" not in result.stderr


def test_short_files_played_at_once_reach_a_bare_subscriber_that_was_waiting(tmp_path):
    formats = {"a.mp3": 44100, "b.m4a": 48000, "other/a.flac": 8000}
    for name, rate in formats.items():
        write_audio(tmp_path / name, demo_line(4), rate=rate, channels=2)
    inputs = [word for name in formats for word in ("--input", tmp_path / name)]
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    with zmq.Context.instance().socket(zmq.SUB) as waiting:
        waiting.subscribe("utterance/")
        waiting.connect(endpoint)
        result = quaver("listen", *inputs, "--fast", "--publish", endpoint, "--format", "jsonl")
        received = list(iter(lambda: waiting.poll(300) and waiting.recv_multipart()[1], 0))
    assert result.returncode == 0
    assert sorted(json.loads(body)["source"] for body in received) == ["a", "a-2", "b"]
    for event in (printed := records(result)):
        jsonschema.validate(event, json_schema())
    numbered = [event["seq"] for event in printed if "seq" in event]
    assert numbered == list(range(1, len(numbered) + 1)) and len(numbered) >= 9


def test_standard_input_is_decided_as_it_comes_and_sigterm_flushes_the_rest():
    with Command(*LISTEN, "--input", "-", stdin=subprocess.PIPE) as node:
        pipe = node.process.stdin
        pipe.write(wav_header() + pcm(np.tile(demo_line(4), 2)[: -RATE // 2]))
        pipe.flush()
        assert expect(node, type="utterance")["source"] == "stdin"
        rest = node.end()
    assert node.process.returncode == 0 and rest[-1]["state"] == "stopped"
    assert [event["type"] for event in rest].count("utterance") == 1


def test_a_piped_recording_ends_the_command_and_csv_has_its_rows():
    result = quaver(*LISTEN, "--input", "-", "--format", "csv", input=DEMO.read_bytes(), text=False)
    rows = list(csv.DictReader(result.stdout.decode().splitlines()))
    starts = [float(row["start_s"]) for row in rows if row["type"] == "utterance"]
    assert result.returncode == 0
    assert starts == pytest.approx([start for start, _ in DEMO_LINES], abs=0.3)


def test_raw_sound_is_read_from_a_pipe_in_the_format_given():
    sound = pcm(demo_line(4).repeat(2))
    result = quaver(*LISTEN, "--input", "-", "--raw", "S16_LE:16000:2", input=sound, text=False)
    assert result.returncode == 0 and result.stdout.count(b" Hz ") == 1


def test_a_live_stream_goes_on_when_its_rate_changes(tmp_path):
    parts = [write_audio(tmp_path / f"{n}.mp3", demo_line(4), rate=n) for n in (44100, 22050)]
    sound = b"".join(part.read_bytes() for part in parts)
    result = quaver(*LISTEN, "--input", "-", input=sound, text=False)
    assert result.returncode == 0 and result.stdout.count(b" Hz ") == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--input", DEMO, "--track", 2], "track"),
        (["--input", "-", "--raw", "16000"], "ENCODING:RATE"),
        (["--raw", "s16le:16000"], "go with --input"),
    ],
)
def test_a_wrong_track_or_raw_format_is_one_clear_error(options, cause):
    assert cause in refusal(quaver(*LISTEN, *options))


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), (b"", "is empty"), (b"text" * 99, "not audio")]
)
def test_a_bad_file_is_one_clear_error(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "x.wav").write_bytes(content)
    assert cause in refusal(quaver(*LISTEN, "--input", tmp_path / "x.wav"))


def test_junk_on_standard_input_is_one_clear_error():
    assert "not audio in a known format" in refusal(
        quaver(*LISTEN, "--input", "-", input="junk" * 99)
    )


def test_an_m4a_is_read_from_standard_input_redirected_or_piped(tmp_path):
    write_audio(path := tmp_path / "x.m4a", demo_line(4), rate=48000, repeats=8)
    with path.open("rb") as file:
        assert quaver(*LISTEN, "--input", "-", "--fast", stdin=file).stdout.count(" Hz ") == 8
    piped = quaver(*LISTEN, "--input", "-", input=path.read_bytes(), text=False)
    assert piped.returncode == 0 and piped.stdout.count(b" Hz ") == 8


def test_a_clip_too_short_for_speech_says_why(tmp_path):
    write_audio(path := tmp_path / "x.wav", demo_line(4)[RATE : RATE + 1440])
    result = quaver(*LISTEN, "--input", path)
    assert result.returncode == 0 and "only 90 ms" in result.stderr


def test_sigterm_ends_it_though_its_output_and_a_subscriber_are_stalled(tmp_path, folder):
    (config := tmp_path / "loop.toml").write_text(
        f"[[sources]]\nname = 'a'\nfile = '{DEMO}'\nloop = true"
    )
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    command = [*QUAVER, "listen", "--config", config, "--publish", endpoint, "--fast"]
    with (
        zmq.Context.instance().socket(zmq.SUB) as stalled,
        subprocess.Popen(
            [*command, "--format", "jsonl"], stdout=subprocess.PIPE, pipesize=4096
        ) as node,
    ):
        stalled.rcvhwm, stalled.rcvbuf = 1, 1024
        stalled.subscribe("")
        stalled.connect(endpoint)
        marker = folder / "events.lock"
        try:
            eventually(lambda: marker.exists() and marker.read_bytes()[19:34] > b"%015d" % 100)
        finally:
            node.terminate()
        assert node.wait(30) == 0


def test_it_ends_quietly_when_its_reader_does():
    command = [*QUAVER, *LISTEN, "--input", DEMO, "--format", "jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as node:
        node.stdout.readline()
        node.stdout.close()
        assert b"Traceback" not in node.stderr.read() and node.wait() == 0


@pytest.mark.parametrize("afterwards", ["time.sleep(60)", "raise RuntimeError('no compiled code')"])
def test_ctrl_c_inside_a_callback_of_the_compiler_is_one_quiet_interrupt(afterwards):
    script = (
        "import ctypes, signal, sys, time\n"
        "from streamer.terminal.interrupts import interruptible\n"
        "try:\n"
        "  with interruptible():\n"
        "    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()\n"
        f"    {afterwards}\n"
        "except KeyboardInterrupt: sys.exit(7)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=30)
    assert (result.returncode, result.stderr) == (7, b"")


def test_systemd_hears_that_it_is_ready_and_alive(tmp_path, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := f"\0quaver-test-{os.getpid()}")
        systemd.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{address[1:]}")
        with Command(*LISTEN, "--input", DEMO, "--quiet") as node:
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
            assert node.end(signal.SIGINT) == [] and node.process.returncode == 0


def test_without_a_home_the_data_goes_to_a_private_temporary_folder(tmp_path, monkeypatch, caplog):
    for name in ("QUAVER_DATA_DIR", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", "/dev/null")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    folder = default_data_dir()
    assert folder.parent == tmp_path and not folder.stat().st_mode & 0o077
    assert "--data-dir" in caplog.text


def test_it_starts_read_only_without_a_home_or_scikit_learn_and_mends_its_cache(tmp_path):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("needs the right to mount")
    (tmp_path / "sklearn.py").write_text("raise SystemExit('an upgrade broke scikit-learn')")
    bare = {"PATH": os.environ["PATH"], "HOME": "/dev/null", "NUMBA_CACHE_DIR": tmp_path / "cache"}
    bare |= {"TMPDIR": tmp_path, "PYTHONPATH": f"{tmp_path}:{ROOT}", "QUAVER_MODEL": FIXED_MODEL}
    read_only = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        'mount --bind -o ro "$0" "$0" && exec "$@"',
        ROOT,
    ]
    arguments = [*LISTEN, "--input", DEMO, "--fast", "--format", "jsonl"]

    def decisions(result):
        assert result.returncode == 0, result.stderr
        return [(event["end_s"], event["fear"]) for event in records(result) if "fear" in event]

    def confined():
        command = [*read_only, *QUAVER, *arguments]
        return subprocess.run(command, env=bare, capture_output=True, text=True)

    expected = decisions(quaver(*arguments))
    assert decisions(confined()) == expected != []
    victim = min((tmp_path / "cache").rglob("*.nbc"), key=lambda path: path.stat().st_size)
    victim.write_bytes(bytes(victim.stat().st_size))
    assert decisions(confined()) == expected and any(victim.read_bytes())


def test_help_and_subscribe_load_nothing_heavy():
    script = (
        "import sys, streamer.cli, streamer.subscriber, streamer.settings\n"
        "import streamer.terminal.lines\n"
        "print({'numpy', 'numba', 'av', 'rich', 'asyncio', 'sqlite3'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_a_terminal_shows_a_meter_the_pitch_and_the_latest_utterances(tmp_path):
    shutil.copy(DEMO, path := tmp_path / "[red]x.opus")

    def tmux(*arguments):
        command = ["tmux", "-u", "-S", tmp_path / "tmux", *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout

    tmux("new-session", "-d", "-x80", "-y24", *QUAVER, *LISTEN, "--input", path)
    try:
        eventually(lambda: "Hz" in next(iter(_lines(tmux, "listening")), "") or time.sleep(0.1))
        eventually(lambda: _lines(tmux, "weak evidence") or time.sleep(0.1))
        meter, spoken, *_ = _lines(tmux, "[red]x ")
    finally:
        tmux("kill-server")
    assert "listening" in meter and "·" in meter and " s " in spoken


def _lines(tmux, text):
    return [line for line in tmux("capture-pane", "-p").splitlines() if text in line]


def test_doctor_checks_everything_and_fails_for_what_is_wrong(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        (config := tmp_path / "node.toml").write_text(
            f"publish = 'tcp://127.0.0.1:{free_port()}'\ncontrol_port = {taken.getsockname()[1]}\n"
            f"keys = true\n[[sources]]\nname = 'a'\nfile = '{DEMO}'\n"
            "[[sources]]\nname = 'b'\nfile = 'absent.wav'\n"
            f"[webhook]\nurl = 'http://127.0.0.1:{free_port()}'\ntoken_file = 'absent'"
        )
        result = quaver("doctor", "--config", config, "--format", "jsonl")
    results = {finding["check"]: finding["result"] for finding in records(result)}
    assert result.returncode == 1
    failed = {check for check, result in results.items() if result == "FAILED"}
    assert failed == {"input b", "port control", "keys", "webhook", "webhook.token_file"}
    assert {"input a", "level a", "noise a", "model", "port publish", "disk", "clock"} <= set(
        results
    )


@pytest.mark.parametrize(
    ("gain", "noise", "advice"),
    [
        (0, 0, "Unmute"),
        (1e-5, 0, "last bit of noise"),
        (0, 6e-5, "Raise the gain"),
        (99, 0, "clips"),
        (1, 0.05, "away from fans"),
    ],
)
def test_doctor_says_how_to_mend_the_sound(gain, noise, advice):
    speech = demo_line(4)
    samples = np.clip(gain * speech + np.random.default_rng(0).normal(0, noise, len(speech)), -1, 1)
    findings = judge_sound("a", samples[:, None], RATE)
    assert any(f.result == "warning" and advice in f.detail for f in findings)


def test_doctor_leaves_a_pipe_unread_and_notices_two_rooms_on_one_input(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    url = f"http://127.0.0.1:{free_port()}"
    sources = [SourceSettings(name=name, url=url) for name in "ab"]
    sources.append(SourceSettings(name="c", file=tmp_path / "pipe"))
    findings = check_sources(Settings(sources=sources), None)
    assert [finding.check for finding in findings] == ["input a", "room b", "input b"]


@pytest.mark.parametrize(
    ("swaps", "locked_kb", "controllers", "warnings"),
    [
        ("", 0, "cpu memory pids", set()),
        ("/dev/zram99 partition 9 0 100", 0, "cpu pids", {"memory limit"}),
        ("/var/swap file 9 0 -2", 0, "cpu memory", {"swap"}),
        ("/var/swap file 9 0 -2", 190000, "cpu memory", set()),
    ],
)
def test_doctor_tells_when_sound_could_reach_swap(
    station, tmp_path, monkeypatch, swaps, locked_kb, controllers, warnings
):
    for name in ("PROC", "CGROUPS"):
        monkeypatch.setattr(swap, name, tmp_path)
    (tmp_path / "swaps").write_text(f"Filename Type Size Used Priority\n{swaps}")
    (tmp_path / "cgroup.controllers").write_text(controllers)
    (tmp_path / str(os.getpid())).mkdir()
    (tmp_path / str(os.getpid()) / "status").write_text(f"Name: quaver\nVmLck:\t{locked_kb} kB\n")
    findings = swap.check_memory(station.settings)
    assert {finding.check for finding in findings if finding.result == "warning"} == warnings


def test_doctor_finds_exposed_files_damage_and_a_clock_in_the_past(folder, monkeypatch):
    with Station(folder) as node:
        node.say(50)
    settings = Settings(data_dir=folder)
    assert "FAILED" not in {f.result for f in (*check_disk(settings), check_clock(settings))}
    monkeypatch.setattr(time, "time", lambda: 1e9)
    assert check_clock(settings).result == "FAILED"
    (folder / "events.db").chmod(0o644)
    os.truncate(folder / "events.db", 30_000)
    assert {f.check for f in check_disk(settings) if f.result == "FAILED"} == {"privacy", "log"}
