import json
from pathlib import Path

import numpy as np
import pytest

from tests.recordings import DEMO, ROOT, demo_line, write_audio

TWO_ROOMS = '[[sources]]\nname = "room-1"\n[[sources]]\nname = "room-2"\nfile = "calm.wav"\n'


@pytest.fixture(autouse=True)
def calm(quaver):
    write_audio(Path("calm.wav"), np.concatenate([demo_line(n) for n in range(3)]), repeats=3)


def test_a_baseline_from_a_file_is_private_and_analyze_judges_against_it(quaver):
    result = quaver("enroll", "room-1", "--input", "calm.wav")
    saved = Path("data/baselines/room-1.json").absolute()
    assert (result.status, result.out) == (0, f"{saved}\n")
    assert (saved.stat().st_mode & 0o777, saved.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert [path for path in Path("data").rglob("*") if path.is_file()] == [Path(*saved.parts[-3:])]

    by_name = quaver("analyze", DEMO, "--baseline", "room-1", "--format", "jsonl")
    pitch_z = [record["baseline"]["z_scores"]["pm"] for record in by_name.records]
    assert abs(pitch_z[0]) < 2 < pitch_z[-1]
    assert quaver("analyze", DEMO, "--baseline", saved, "--format", "jsonl").out == by_name.out


def test_a_baseline_from_the_microphone_goes_to_the_default_source(quaver):
    speak = 'while paplay calm.wav; do :; done 2>/dev/null >&2 & exec "$@"'
    microphone = (ROOT / "tools/virtual-mic", "bash", "-c", speak, "-")
    result = quaver("enroll", "--seconds", "10", under=microphone)
    assert result.status == 0, result.err
    assert "No sound is kept" in result.err
    assert json.loads(Path("data/baselines/microphone.json").read_text())


def test_a_source_in_the_settings_is_heard_through_its_own_input(quaver):
    Path("home.toml").write_text(TWO_ROOMS)
    assert quaver("enroll", "room-2", "--config", "home.toml").status == 0
    assert [path.name for path in Path("data/baselines").iterdir()] == ["room-2.json"]


def test_too_little_speech_leaves_the_old_baseline(quaver):
    Path("mine.json").write_text("old")
    short = write_audio(Path("short.wav"), demo_line(0))
    result = quaver("enroll", "--input", short, "--output", "mine.json")
    assert result.status == 1 and "10 s" in result.errors[0]
    assert Path("mine.json").read_text() == "old"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["calm.wav"], "--input calm.wav"),
        (["../room"], "cannot be a name"),
        (["--config", "home.toml"], "one of: room-1, room-2"),
        (["Room 1", "--config", "home.toml"], 'Did you mean "room-1"'),
        (["--input", "calm.wav", "--input", "typo.wav"], "typo.wav: no such file"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_saved(quaver, arguments, cause):
    Path("home.toml").write_text(TWO_ROOMS)
    result = quaver("enroll", *arguments)
    assert result.status == 1 and cause in result.errors[0]
    assert not list(Path().rglob("*.json"))
