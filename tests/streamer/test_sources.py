"""Files, channels and streams, through the real analyzer of a node in this process."""

import os
import threading
import time
from itertools import takewhile

import msgspec
import numpy as np
import pytest

from dsp.units import RATE
from models.alert_policy import RULES
from models.analyzer import analyze_file
from models.baseline import enroll
from models.extractor import measure_file
from models.room.room_analyzer import RoomAnalyzer
from streamer.client import Client
from streamer.datadir import baseline_path, write_private
from streamer.net.urls import host_of
from streamer.settings import AlertSettings, ModelSettings
from streamer.settings.source import SourceSettings
from streamer.sources import media, pump
from streamer.sources.ring import Ring
from tests.fixed import fixed_model
from tests.recordings import DEMO, DEMO_LINES, demo_line, write_audio
from tests.streamer.listening import ALWAYS, follow, node_of, play, spoken, states
from tests.streamer.rig import eventually, expect, matches, quaver, until
from tests.streamer.streams import StreamServer, pcm, wav_header

SHORT = 4  # a line of the demo that lasts 1.6 s


@pytest.fixture
def clip(tmp_path):
    write_audio(tmp_path / "clip.wav", demo_line(SHORT))
    return tmp_path / "clip.wav"


def test_a_node_decides_what_analyze_decides(folder):
    events = play(folder, SourceSettings(name="a", file=DEMO))
    readings = msgspec.to_builtins(list(analyze_file(DEMO, fixed_model())))
    published = msgspec.to_builtins(spoken(events))
    assert [{key: event[key] for key in readings[0]} for event in published] == readings
    assert len(readings) == len(DEMO_LINES) and states(events) == ["listening", "stopped"]


def test_a_file_plays_in_real_time_and_time_is_when_the_speech_began(folder, clip):
    with node_of(folder, SourceSettings(name="a", file=clip)) as node, follow(node) as events:
        began = expect(events, state="listening").time
        event = expect(events, type="utterance")
        assert time.time() - began.timestamp() > event.end_s - 0.5
    assert (event.time - began).total_seconds() == pytest.approx(event.start_s, abs=0.8)


def test_fear_raises_one_alert_and_deception_can_be_switched_off(folder, monkeypatch):
    monkeypatch.setitem(RULES, "fear", ALWAYS)
    model = ModelSettings(deception=False)
    events = play(folder, SourceSettings(name="a", file=DEMO), model=model)
    alerts = [event for event in events if event.type == "alert"]
    assert len({(alert.id, alert.reason) for alert in alerts}) == 1
    assert alerts[-1].utterance_seq in [event.seq for event in spoken(events)]
    assert {(event.deception, event.fused) for event in spoken(events)} == {(None, None)}


def test_deception_never_alerts(folder, tmp_path):
    write_audio(calm := tmp_path / "calm.wav", np.concatenate([*map(demo_line, range(3))]))
    model = ModelSettings(deception_base_rate=0.999999)
    events = play(folder, SourceSettings(name="a", file=calm), model=model)
    assert any(event.deception.detected for event in spoken(events))
    assert "alert" not in {event.type for event in events}


def test_a_baseline_takes_effect_without_a_restart_and_a_damaged_one_stops_nothing(
    folder, clip, tmp_path, caplog
):
    write_audio(
        calm := tmp_path / "calm.wav", np.tile(np.concatenate([*map(demo_line, range(3))]), 3)
    )
    model, path = fixed_model(), baseline_path(folder, "a")
    baseline = enroll(list(measure_file(calm, model.measurer)), model)
    write_private(path, b"{")
    with (
        node_of(folder, SourceSettings(name="a", file=clip, loop=True)) as node,
        follow(node) as events,
    ):
        assert expect(events, type="utterance").baseline is None
        baseline.save(path)
        assert eventually(lambda: expect(events, type="utterance").baseline).z_scores
    assert "listening without a baseline" in caplog.text


def test_each_channel_is_its_own_room(folder, tmp_path):
    speech = demo_line(SHORT)
    header = wav_header().replace(b"\x01\x00\x01\x00", b"\x01\x00\x02\x00", 1)
    header = header[:32] + b"\x04" + header[33:]
    (path := tmp_path / "two.wav").write_bytes(header + pcm(np.stack([0 * speech, speech], 1)))
    events = play(folder, *(SourceSettings(name=f"c{n}", file=path, channel=n) for n in (1, 2)))
    assert [event.source for event in spoken(events)] == ["c2"]


def test_a_minute_of_zeros_is_silent_and_alerts_until_sound_returns(folder):
    stream = threading.Event()

    class Gated(media.Sound):
        rate, channels, recorded = RATE, 1, True

        def __iter__(self):
            for seconds in (55, 70):
                yield np.zeros((seconds * RATE, 1), np.float32)
                stream.wait()
                stream.clear()
            yield demo_line(SHORT)[:, None]
            stream.wait()

        def close(self):
            pass

    source = SourceSettings(name="a", file=DEMO, silent_alert_minutes=2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pump, "open_input", lambda *_: Gated())
        patch.setattr("streamer.analysis.input_health.LOST_AFTER_S", 600)
        with node_of(folder, source, fast=True) as node, follow(node) as events:
            eventually(lambda: node.rooms["a"].dead_s > 54.9)
            assert states(until(events, seq=node.journal.last_seq or 1)) == ["listening"]
            stream.set()
            assert states(until(events, reason="silent", state="raised")) == ["silent"]
            stream.set()
            assert states(until(events, reason="silent", state="cleared")) == ["listening"]
            stream.set()


def test_a_pause_does_not_make_a_dead_microphone_look_well(folder, tmp_path):
    write_audio(path := tmp_path / "zeros.wav", np.zeros(RATE, np.float32))
    source = SourceSettings(name="a", file=path, loop=True, silent_alert_minutes=2)
    with node_of(folder, source) as node, follow(node) as events:
        expect(events, state="listening")
        node.listeners[0]._health._signal.seconds = 120
        expect(events, reason="silent", state="raised")
        node.monitor.pause("a", 1)
        assert states(until(events, state="listening")) == ["paused", "listening"]
        assert [alert.reason for alert in node.monitor.state.alerts] == ["silent"]


def test_a_rooms_named_pipe_is_lost_when_its_writer_goes_and_back_with_the_next(folder, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    source, alerts = SourceSettings(name="a", file=pipe), AlertSettings(input_lost_s=0)
    raised = {"reason": "input_lost", "state": "raised"}
    with node_of(folder, source, alerts=alerts) as node, follow(node) as events:
        for _ in range(2):
            pipe.write_bytes(wav_header() + pcm(demo_line(SHORT)))
            seen = until(events, type="utterance")
            seen += until(events, state="input_lost")
            assert states(seen)[-2:] == ["listening", "input_lost"]
            # The alert does not wait for the last utterance, so it may come before the status.
            since = takewhile(lambda event: not matches(event, {"state": "listening"}), seen[::-1])
            if not any(matches(event, raised) for event in since):
                until(events, **raised)


def test_when_analysis_falls_behind_it_says_so_and_no_utterance_spans_the_gap(
    folder, tmp_path, monkeypatch
):
    write_audio(path := tmp_path / "talk.wav", np.tile(demo_line(1)[9000:-9000], 3))
    monkeypatch.setattr(pump, "Ring", lambda: Ring(capacity_s=1))
    feed, fed_s, go_on = RoomAnalyzer.feed, [0], threading.Event()

    def stall(analyzer, samples):
        readings = feed(analyzer, samples)
        if threading.current_thread().name.startswith("listener") and not go_on.is_set():
            fed_s[0] += len(samples) / RATE
            if fed_s[0] > 1:
                go_on.wait()
        return readings

    monkeypatch.setattr(RoomAnalyzer, "feed", stall)
    with node_of(folder, SourceSettings(name="a", file=path)) as node, follow(node) as events:
        eventually(lambda: any(status.lag_s > 1.5 for status in node.monitor.state.sources))
        assert node.pumps[0].rings["a"].backlog_s <= 1
        go_on.set()
        *seen, stopped = until(events, state="stopped")
    gap_start, gap_end = fed_s[0], fed_s[0] + stopped.lost_samples / RATE
    assert gap_end - gap_start > 0.4
    sides = [(e.end_s <= gap_start + 0.02, e.start_s >= gap_end - 0.02) for e in spoken(seen)]
    assert set(sides) == {(True, False), (False, True)}


def test_a_failing_analyzer_is_replaced(folder, clip, monkeypatch):
    feed, failures = RoomAnalyzer.feed, [ZeroDivisionError("oh")]

    def fail_once(analyzer, samples):
        if threading.current_thread().name.startswith("listener") and failures:
            raise failures.pop()
        return feed(analyzer, samples)

    monkeypatch.setattr(RoomAnalyzer, "feed", fail_once)
    seen = play(folder, SourceSettings(name="a", file=DEMO))
    assert states(seen) == ["input_lost", "listening", "stopped"]
    failed = [e for e in seen if e.type == "alert" and e.reason == "analysis_failed"]
    assert [alert.state for alert in failed] == ["raised", "cleared"] and "oh" in failed[0].detail
    assert spoken(seen)[-1].start_s == pytest.approx(DEMO_LINES[-1][0], abs=0.3)


def test_nothing_is_analysed_while_paused_even_after_a_restart(folder, tmp_path, monkeypatch):
    write_audio(path := tmp_path / "talk.wav", demo_line(SHORT))
    source, fed, feed = SourceSettings(name="a", file=path, loop=True), [], RoomAnalyzer.feed
    monkeypatch.setattr(RoomAnalyzer, "feed", lambda *args: fed.append(1) or feed(*args))
    with node_of(folder, source) as node, follow(node) as events:
        eventually(lambda: node.rooms["a"].f0_hz)
        Client(node.endpoint).pause("a")
        expect(events, state="paused")
    with node_of(folder, source) as node, follow(node) as events:
        fed.clear()
        expect(events, state="stopped")
        assert next(events).state == "paused"
        client = Client(node.endpoint)
        client.pause("a", 1)
        assert client.state().sources[0].level_db is None and not fed
        assert states(until(events, type="utterance")) == ["paused", "listening"]


@pytest.mark.parametrize(("scheme", "fault"), [("http", "down"), ("rtsp", "hung")])
def test_a_stream_reconnects_alone_and_keeps_its_password(
    folder, clip, caplog, monkeypatch, scheme, fault
):
    monkeypatch.setattr(media, "STALL_S", 1.0)
    monkeypatch.setattr(pump, "RETRY_S", 0.2)
    with StreamServer(demo_line(SHORT)) as server:
        sources = (
            SourceSettings(name="net", url=server.url(scheme)),
            SourceSettings(name="wrong", url=server.url(scheme, "me:hunter3")),
            SourceSettings(name="steady", file=clip, loop=True),
        )
        alerts = AlertSettings(input_lost_s=0)
        with node_of(folder, *sources, alerts=alerts) as node, follow(node) as events:
            seen = until(events, source="net", type="utterance")
            server.mode = fault
            seen += until(events, source="net", reason="input_lost", state="raised")
            eventually(lambda: node.pumps[0].problem)
            server.mode = "up"
            seen += until(events, source="net", reason="input_lost", state="cleared")
            seen += until(events, source="net", type="utterance")
    first, *_, last = spoken(seen, "net")
    elapsed_s = (last.time - first.time).total_seconds()
    assert last.start_s - first.start_s == pytest.approx(elapsed_s, abs=1)
    assert states(e for e in seen if e.source == "steady") == ["listening"]
    assert states(e for e in seen if e.source == "wrong") == ["input_lost"] and "401" in caplog.text
    assert "hunter" not in caplog.text + repr(seen)


def test_a_recording_on_a_web_server_ends_the_command_but_never_a_room(folder):
    with StreamServer(demo_line(SHORT)) as server:
        url = server.url("http", path="file.wav")
        result = quaver("listen", "--input", url, "--fast", "--publish", "tcp://127.0.0.1:*")
        assert (result.returncode, result.stdout.count(" Hz ")) == (0, 1)
        assert "hunter" not in result.stdout + result.stderr
        with node_of(folder, SourceSettings(name="a", url=url), fast=True) as node:
            eventually(lambda: node.rooms["a"].utterances > 1)


def test_a_jump_of_the_wall_clock_mid_utterance_changes_only_the_time(folder, clip, monkeypatch):
    with node_of(folder, SourceSettings(name="a", file=clip)) as node, follow(node) as events:
        began = expect(events, state="listening").time
        eventually(lambda: node.rooms["a"].f0_hz)
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + 86400)
        event, stopped = until(events, state="stopped")
    (reading,) = analyze_file(clip, fixed_model())
    assert (event.start_s, event.end_s, stopped.lost_samples) == (reading.start_s, reading.end_s, 0)
    assert (event.time - began).days == 1


@pytest.mark.parametrize(
    "url", ["rtsp://me:hunter2@cam/a", "http://cam/hunter2?key=hunter2", "http://me:12/hunter2@cam"]
)
def test_only_the_host_of_a_url_is_shown(url):
    assert host_of(url) in ("cam", "stream")
