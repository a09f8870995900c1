"""Ordinary files that are hard to read rightly. All hold the same calm speech."""

import pytest


@pytest.mark.parametrize(
    ("name", "offsets_s"),
    [
        ("bursty-timestamps.mp4", [0]),
        ("second-track.mp4", [0]),
        ("sound-starts-late.mp4", [4]),
        ("chained.ogg", [0, 15]),
        ("rate-changes.mp3", [0, 15.05]),
    ],
)
def test_each_gives_the_calm_utterances_of_the_clean_file(command, data, name, offsets_s):
    clean, result = (
        command("analyze", data / "recordings" / each, "--format", "jsonl")
        for each in ("clean.m4a", name)
    )
    starts_s = [offset + record["start_s"] for offset in offsets_s for record in clean.records]
    assert (result.status, len(clean.records)) == (0, 7)
    assert [record["start_s"] for record in result.records] == pytest.approx(starts_s, abs=0.03)
    assert not any(record["fear"]["detected"] for record in result.records)


def test_a_silent_track_points_to_the_others(command, data):
    result = command("analyze", data / "recordings/second-track.mp4", "--track", "1")
    assert "digital silence, every sample zero. It has 2 sound tracks: see --track" in result.err
