"""TextGrids and PitchTiers, as Praat reads them, and plots."""

import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from dsp.units import RATE
from streamer.batch import plot
from tests.recordings import DEMO, demo_line, write_audio
from tests.streamer.batch.interview import no_pause, rttm, two_channels

JSONL = ("--format", "jsonl")


@pytest.fixture
def praat():
    return pytest.importorskip("parselmouth").praat.call


def tiers(praat, path):
    """The intervals that have a text, by tier."""
    grid, found = praat("Read from file", str(Path(path).resolve()))[0], {}
    queries = "Get start time of interval", "Get end time of interval", "Get label of interval"
    for tier in range(1, praat(grid, "Get number of tiers") + 1):
        count = praat(grid, "Get number of intervals", tier)
        every = [tuple(praat(grid, q, tier, n + 1) for q in queries) for n in range(count)]
        assert [each[0] for each in every] == [0, *(each[1] for each in every[:-1])]
        assert every[-1][1] == praat(grid, "Get end time")
        found[praat(grid, "Get tier name", tier)] = [each for each in every if each[2]]
    return found


def test_praat_reads_the_utterances_and_decisions(command, praat):
    records = command("analyze", DEMO, "--textgrid", "a.TextGrid", *JSONL).records
    found = tiers(praat, "a.TextGrid")
    assert len(records) == len(found["utterance"]) == 8
    assert found["emotion"] == [(r["start_s"], r["end_s"], r["emotion"]["label"]) for r in records]
    assert [float(text) for *_, text in found["fear"]] == [
        r["fear"]["probability"] for r in records
    ]
    assert any(name.startswith("deception (weak") for name in found)


def test_a_textgrid_has_tiers_for_each_channel_and_names_its_speakers(command, praat):
    command("analyze", two_channels(), "--channel", "each", "--textgrid", "call.TextGrid")
    found = tiers(praat, "call.TextGrid")
    assert [found[f"fear detected {channel}"][0][2] for channel in (1, 2)] == ["no", "yes"]

    talk, _ = no_pause()
    Path("who.rttm").write_text(rttm((1, 2, '"Zoë"'), (2, 4, "ben")))
    first = command("analyze", talk, "--speakers", "who.rttm", "--textgrid", "talk.TextGrid")
    assert tiers(praat, "talk.TextGrid")["speaker"] == [(1, 2, '"Zoë"'), (2, 4, "ben")]
    assert command("analyze", talk, "--speakers", "talk.TextGrid").out == first.out
    both = command("analyze", talk, "--speakers", "talk.TextGrid", "--textgrid", "talk.TextGrid")
    assert "holds the speakers' turns" in both.errors[0]


def test_a_folder_mirrors_the_recordings_and_keeps_what_is_there(command, praat):
    for name in ("in/x/a.wav", "in/y/a.wav", "in/y/a.flac"):
        write_audio(Path(name), demo_line(0)[: 2 * RATE])  # it ends in mid-word
    write_audio(Path("in/silent.wav"), np.zeros(RATE))
    Path("in/bad.wav").write_text("not sound")
    assert "Name a folder" in command("analyze", "in", "--textgrid", "a.TextGrid").errors[0]
    assert "must be a folder" in command("analyze", "in/x", "--plot", "a.jpg").errors[0]
    command("analyze", "in", "--textgrid", "out")
    counts = {str(p): len(tiers(praat, p)["utterance"]) for p in Path("out").rglob("*.TextGrid")}
    names = {"silent": 0, "x/a": 1, "y/a.wav": 1, "y/a.flac": 1}
    assert counts == {f"out/{name}.TextGrid": count for name, count in names.items()}

    Path("out/x/a.TextGrid").write_text("corrected by hand")
    assert "is there already" in command("analyze", "in/x", "--textgrid", "out/x").errors[0]
    assert Path("out/x/a.TextGrid").read_text() == "corrected by hand"


def test_praat_reads_each_channels_voiced_frames(command, praat):
    options = "--channel", "each", "--pitchtier", "call.PitchTier", *JSONL
    records = command("pitch", two_channels(), *options).records
    for channel in (1, 2):
        (tier,) = praat("Read from file", str(Path(f"call-{channel}.PitchTier").resolve()))
        points = [
            (praat(tier, "Get time from index", n + 1), praat(tier, "Get value at index", n + 1))
            for n in range(praat(tier, "Get number of points"))
        ]
        own = [(r["time_s"], r["f0_hz"]) for r in records if r["channel"] == channel]
        assert len(points) > 50 and points == [point for point in own if point[1]]


def test_a_plot_shows_the_decisions_and_names_as_they_are(command):
    talk, change_s = no_pause("$_{talk$.wav")
    Path("who.rttm").write_text(rttm((0, change_s, "$anna^$"), (change_s, 9, "本")))
    assert command("analyze", talk, "--speakers", "who.rttm", "--plot", "a.svg").status == 0
    texts = re.findall("<!-- (.*) -->", Path("a.svg").read_text())
    assert {"$_{talk$.wav", "$anna^$", "本", "Pitch (Hz)", "Frequency (kHz)"} <= set(texts)
    assert texts.count("fear") == 2  # in the key, and on ben's utterance


def test_a_plot_is_drawn_for_silence_and_for_each_channel(command):
    write_audio(Path("silent.wav"), np.zeros(RATE))
    command("analyze", "silent.wav", two_channels(), "--channel", "each", "--plot", "plots")
    assert len(imread("plots/call.png")) > 1.7 * len(imread("plots/silent.png"))


def test_a_long_spectrogram_is_bounded_and_keeps_its_times(monkeypatch):
    monkeypatch.setattr(plot, "_MOST_COLUMNS", 100)
    sketch, samples = plot._Sketch(), np.zeros(10 * RATE, np.float32)
    samples[7 * RATE] = 1
    for block in np.array_split(samples, 37):
        sketch.feed(block)
    column_s = sketch.frames_per_column / 100
    assert 50 <= len(sketch.power) <= 100
    assert sketch.power.sum(axis=1).argmax() == 7 // column_s
