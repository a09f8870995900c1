"""The real capture path, through tools/virtual-mic, and a fake for the faults that it lacks."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soxr

from dsp.units import RATE
from models.analyzer import Analyzer
from streamer import subscribe
from tests.fixed import fixed_model
from tests.recordings import demo_line, write_audio
from tests.streamer.rig import (
    Command,
    children,
    eventually,
    expect,
    free_port,
    quaver,
    refusal,
    until,
    virtual_microphone,
)

ANY_PORT = ("--publish", "tcp://127.0.0.1:*")


@pytest.fixture
def clip(tmp_path):
    write_audio(tmp_path / "clip.wav", demo_line(4))
    return tmp_path / "clip.wav"


@pytest.fixture
def microphone():
    """Gives this test's commands a virtual microphone, and returns its switch."""
    if not shutil.which("pulseaudio"):
        pytest.skip("needs pulseaudio")
    with virtual_microphone() as switch:
        yield switch


@pytest.fixture
def cards(tmp_path, monkeypatch):
    """Gives this test's commands the fake sound card, and returns what plugs cards in."""
    (tmp_path / "sound").write_bytes(soxr.resample(demo_line(4), RATE, 48000).tobytes())
    monkeypatch.setenv("FAKE_SOUND", str(tmp_path / "sound"))
    monkeypatch.setenv("FAKE_CARDS", str(tmp_path / "cards"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("fake_sound_card")), prepend=":")

    def plug(*names):
        (tmp_path / "draft").write_text("\n".join(names))
        (tmp_path / "draft").replace(tmp_path / "cards")

    return plug


def has_ended(process):
    try:
        return ") Z " in (process / "stat").read_text()
    except OSError:
        return True


def test_speech_reaches_a_subscriber_through_unplugging_and_stalls(microphone, clip):
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    with subscribe(endpoint) as events, Command("listen", "--publish", endpoint) as node:
        expect(events, state="listening")
        for fault, remedy in (("--unplug", "--plug"), ("--stall", "--resume")):
            microphone(fault)
            assert expect(events, state="input_lost").detail
            microphone(remedy)
            expect(events, state="listening")
        subprocess.run(["paplay", clip], check=True)
        event = expect(events, type="utterance")
        assert event.source == "microphone"
        (sent,) = Analyzer(fixed_model()).feed(np.pad(demo_line(4), 2 * RATE))
        assert event.end_s - event.start_s == pytest.approx(sent.end_s - sent.start_s, abs=0.2)
        assert event.voice.f0_hz == pytest.approx(sent.voice.f0_hz, rel=0.02)
        assert expect(node, type="utterance")["seq"] == event.seq


def test_sigterm_with_a_stalled_device_flushes_the_last_utterance(microphone, tmp_path):
    write_audio(path := tmp_path / "cut.wav", demo_line(1)[: 2 * RATE])
    with Command("listen", *ANY_PORT) as node:
        expect(node, state="listening")
        (capture,) = children(node.process.pid)
        subprocess.run(["paplay", path], check=True)
        microphone("--stall")
        last = node.end()
    assert node.process.returncode == 0 and last[-1]["state"] == "stopped"
    assert "utterance" in [event["type"] for event in last]
    eventually(lambda: has_ended(capture))


def test_devices_and_doctor_see_the_microphone(microphone):
    listed = [
        json.loads(line) for line in quaver("devices", "--format", "jsonl").stdout.splitlines()
    ]
    assert [device["name"] for device in listed if device["default"]] == ["default"]
    assert 'Found: "default"' in refusal(quaver("listen", "--device", "USB Mic", *ANY_PORT))


def test_without_a_microphone_listen_points_to_demo_and_input(cards):
    cards()
    line = refusal(quaver("listen", *ANY_PORT))
    assert "no microphone" in line and "`quaver demo`" in line and "--input" in line


def test_a_missing_portaudio_is_named(tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    assert "libportaudio2" in refusal(quaver("devices"))


def test_an_interface_is_opened_as_it_is_and_returns_under_another_index(cards, tmp_path):
    cards("Desk (hw:0,0)", "Rack (hw:1,0)")
    rooms = [("desk", "Desk", ""), ("dead", "Rack", "channel = 1"), ("live", "Rack", "channel = 3")]
    (config := tmp_path / "rooms.toml").write_text(
        "".join(f'[[sources]]\nname = "{n}"\ndevice = "{d}"\n{more}\n' for n, d, more in rooms)
    )
    with Command("listen", "--config", config, *ANY_PORT) as node:
        seen = until(node, source="live", type="utterance")
        captures = children(node.process.pid)
        cards("Desk (hw:0,0)")
        seen += until(node, source="live", state="input_lost")
        cards("Camera (hw:1,0)", "Rack (hw:2,0)", "Desk (hw:0,0)")
        seen += until(node, source="live", state="listening")
        seen += until(node, source="live", type="utterance")
        captures = [*captures[:2], *children(node.process.pid)]
        node.end(signal.SIGKILL)
    desk = [event for event in seen if event["source"] == "desk" and event["type"] == "status"]
    assert {(event["state"], event["lost_samples"]) for event in desk} == {("listening", 0)}
    assert {event["source"] for event in seen if event["type"] == "utterance"} == {"desk", "live"}
    eventually(lambda: all(map(has_ended, captures)))


def test_an_overflow_in_the_driver_is_counted(cards, tmp_path):
    cards("Desk")
    with Command("listen", *ANY_PORT) as node:
        expect(node, state="listening")
        (tmp_path / "overflow").touch()
        lost = eventually(lambda: expect(node, type="status")["lost_samples"])
    assert 0.2 < lost / 48000 < 2


def test_a_capture_process_that_crashes_is_replaced(cards):
    cards("Desk")
    with Command("listen", *ANY_PORT) as node:
        expect(node, state="listening")
        os.kill(int(children(node.process.pid)[0].name), signal.SIGKILL)
        assert "driver failed" in expect(node, state="input_lost")["detail"]
        expect(node, state="listening")
