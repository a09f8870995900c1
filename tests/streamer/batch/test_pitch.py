import io
from pathlib import Path

import numpy as np
import pytest

from dsp.units import RATE
from tests.recordings import write_audio


def tone_between_silences(hz):
    phase = 2 * np.pi * hz * np.arange(5 * RATE) / RATE
    return np.pad(sum(np.sin(n * phase) / n for n in range(1, 8)) / 5, RATE)


def test_csv_has_a_row_every_10_ms_with_zero_where_unvoiced(quaver):
    write_audio(Path("tone.flac"), tone_between_silences(220), rate=44_100, channels=2)
    result = quaver("pitch", "tone.flac")
    assert result.out.startswith("time_s,f0_hz\n")
    time_s, f0_hz = np.loadtxt(io.StringIO(result.out), delimiter=",", skiprows=1).T
    assert np.diff(time_s) == pytest.approx(0.01)
    assert (time_s[0], time_s[-1]) == pytest.approx((0, 7), abs=0.02)
    assert f0_hz[(time_s > 1.05) & (time_s < 5.95)] == pytest.approx(220, rel=0.005)
    assert not f0_hz[(time_s < 0.95) | (time_s > 6.05)].any()

    records = quaver("pitch", "tone.flac", "--format", "jsonl").records
    assert records == [{"time_s": t, "f0_hz": f} for t, f in zip(time_s, f0_hz, strict=True)]


def test_a_bad_file_gives_only_its_error(quaver):
    Path("notes.wav").write_text("not sound")
    result = quaver("pitch", "notes.wav")
    assert (result.status, result.out) == (1, "")
    assert result.errors[0].startswith("error: notes.wav: it is not audio")


def test_the_first_run_says_that_it_compiles_and_the_second_does_not(quaver, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    write_audio(Path("tone.wav"), tone_between_silences(110))
    first, second = quaver("pitch", "tone.wav"), quaver("pitch", "tone.wav")
    assert (first.err.count("compiling"), second.err) == (1, "")
    assert first.out == second.out
