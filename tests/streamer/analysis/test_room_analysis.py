"""What steers a room's analyzer, and what becomes of its results, in a real node."""

import json

import numpy as np
import pytest

from dsp.decoder import read_audio
from dsp.units import RATE
from models.alert_policy import RULES
from models.room.room_analyzer import Call, Heard, RoomAnalyzer
from streamer.analysis import memory_file
from streamer.analysis.room_analysis import RoomAnalysis
from streamer.datadir import memory_path, write_private
from streamer.monitor.source_state import SourceState
from streamer.settings.source import SourceSettings
from tests.fixed import fixed_model
from tests.recordings import DEMO, demo_line, write_audio
from tests.streamer.listening import ALWAYS, alerts, follow, node_of, play, spoken
from tests.streamer.rig import eventually, expect

BLANK = RoomAnalyzer(fixed_model()).memory.to_bytes()


def analysis_of(folder):
    return RoomAnalysis(SourceState(SourceSettings(name="a")), fixed_model(), folder)


def talk(analysis):
    analysis.feed(read_audio(DEMO)[:, None], RATE, 0)
    analysis.cut()
    analysis.tend_memory()
    return analysis.analyzer.memory.to_bytes()


def test_a_fast_file_publishes_all_that_the_analyzer_finds(folder, tmp_path, monkeypatch):
    monkeypatch.setitem(RULES, "fear", ALWAYS)
    write_audio(path := tmp_path / "long.wav", np.pad(read_audio(DEMO), 5 * RATE), repeats=5)
    analyzer = RoomAnalyzer(fixed_model())
    analyzer.start(RATE, 1, 0)
    found = analyzer.feed(read_audio(path)) + analyzer.flush()
    events = play(folder, SourceSettings(name="a", file=path))
    calls = [(e.reason, e.at_s) for e in events if e.type == "alert" and e.cause != "reminder"]
    assert calls == [each for each in found if isinstance(each, Call)] and len(calls) >= 40
    assert [(e.start_s, e.origin) for e in spoken(events)] == [
        (each.reading.start_s, each.origin) for each in found if isinstance(each, Heard)
    ]


def test_a_kind_of_call_can_be_switched_off(folder, monkeypatch):
    monkeypatch.setitem(RULES, "fear", ALWAYS)
    source = SourceSettings(name="a", file=DEMO, calls=("scream",))
    assert "fear" not in alerts(play(folder, source))


def test_many_fast_files_raise_no_fault_however_long_they_wait(folder, tmp_path, monkeypatch):
    for name in ("LOST_AFTER_S", "START_WITHIN_S", "WAKE_S"):
        monkeypatch.setattr(f"streamer.analysis.input_health.{name}", 1e-4)
    monkeypatch.setattr("streamer.analysis.listener.WAKE_S", 1e-4)
    write_audio(path := tmp_path / "clip.wav", demo_line(4))
    events = play(folder, *(SourceSettings(name=f"r{n}", file=path) for n in range(20)))
    assert len(spoken(events)) == 20
    assert {e.state for e in events if e.type != "utterance"} == {"listening", "stopped"}


def test_staff_steer_the_analyzer(folder, tmp_path, monkeypatch):
    lessons = []
    monkeypatch.setattr(
        RoomAnalyzer, "teach_loudspeaker", lambda _, at_s: lessons.append("teach") or True
    )
    monkeypatch.setattr(RoomAnalyzer, "forget_loudspeaker", lambda _: lessons.append("forget"))
    source = SourceSettings(name="a", file=DEMO, loop=True, sensitivity="high")
    with node_of(folder, source) as node, follow(node) as events:
        expect(events, state="listening")
        analyzer = node.listeners[0]._analysis.analyzer
        assert analyzer.sensitivity == "high"
        node.monitor.set_sensitivity("a", "low", "Ann")
        node.monitor.teach_loudspeaker("a", "Ann")
        node.monitor.teach_loudspeaker("a", "Ann", forget=True)
        eventually(lambda: (analyzer.sensitivity, lessons) == ("low", ["teach", "forget"]))


def test_the_memory_is_private_and_survives_a_restart(folder):
    first = analysis_of(folder)
    talk(first)
    learned = talk(first)
    first.close()
    assert json.loads(analysis_of(folder).analyzer.memory.to_bytes()) == json.loads(learned)
    assert learned != BLANK
    assert not memory_path(folder, "a").stat().st_mode & 0o077


@pytest.mark.parametrize("noticed", [True, False])
def test_an_erased_memory_does_not_come_back(folder, monkeypatch, noticed):
    monkeypatch.setattr(memory_file, "CHECK_EVERY_S", 0 if noticed else 999)
    analysis = analysis_of(folder)
    talk(analysis)
    talk(analysis)
    memory_path(folder, "a").unlink()
    analysis.tend_memory()
    assert (analysis.analyzer.memory.to_bytes() == BLANK) == noticed
    analysis.close()
    assert not memory_path(folder, "a").exists()


@pytest.mark.parametrize("content", [b"", b"{", bytes(99), b"[]"])
def test_a_damaged_memory_is_learned_afresh(folder, caplog, content):
    write_private(memory_path(folder, "a"), content)
    assert talk(analysis_of(folder)) == memory_path(folder, "a").read_bytes() != BLANK
    assert "learned afresh" in caplog.text


def test_a_memory_that_may_break_analysis_is_set_aside_but_not_overwritten(folder):
    analysis = analysis_of(folder)
    learned = talk(analysis)
    analysis.recover()
    assert analysis.analyzer.memory.to_bytes() == learned
    analysis.recover()
    assert analysis.analyzer.memory.to_bytes() == BLANK
    analysis.close()
    assert memory_path(folder, "a").read_bytes() == learned
