"""The commands against the clock, on small and large inputs: python -m benchmarks.stopwatch"""

import os
import shutil
from functools import partial

from benchmarks.measuring import SPEECH_S, Bench, run_sections, show
from benchmarks.node import commands
from dsp.pitch import track_pitch
from dsp.units import RATE, Samples
from models.analyzer import Analyzer, analyze_file, warm_up
from models.extractor import measure_samples
from models.model import load_model
from tests.recordings import write_audio

COMMANDS = ("pitch", "features", "analyze")
CLIP_S = 2
FILES_AN_HOUR = 1000  # so the default of 10 hours means 10,000 files
FORMATS = {
    "WAV, 16 kHz mono": (".wav", {}),
    "WAV, 48 kHz stereo": (".wav", {"rate": 48_000, "channels": 2}),
    "FLAC, 44.1 kHz stereo": (".flac", {"rate": 44_100, "channels": 2}),
    "MP3, 44.1 kHz stereo": (".mp3", {"rate": 44_100, "channels": 2}),
    "M4A, 44.1 kHz mono": (".m4a", {"rate": 44_100}),
    "Opus, 48 kHz mono": (".opus", {"rate": 48_000}),
}


def within(name: str, seconds: float, target_s: float) -> None:
    show(name, f"{seconds:.2f} s", f"{target_s:g} s", seconds <= target_s)


def first(bench: Bench) -> None:
    """The first run, which compiles"""
    cache = str(bench.folder / "numba")
    run = bench.quaver("analyze", bench.recording(CLIP_S), NUMBA_CACHE_DIR=cache)
    within("quaver analyze", run.seconds, 20)
    announced = "compiling" in run.messages
    show("it says what it is doing", "yes" if announced else "no", "yes", announced)


def clip(bench: Bench) -> None:
    """A clip of 2 s, from start to exit"""
    path = bench.recording(CLIP_S)
    for command in ("pitch", "features"):
        show(f"quaver {command}", f"{bench.quaver(command, path, tries=3).seconds:.2f} s")
    within("quaver analyze", bench.quaver("analyze", path, tries=3).seconds, 1.5)
    run = bench.quaver("analyze", path, "--model", "accurate", tries=3)
    show("quaver analyze --model accurate", f"{run.seconds:.2f} s")
    run = bench.quaver("enroll", "--input", bench.recording(30), tries=2)
    show("quaver enroll, 30 s of speech", f"{run.seconds:.2f} s")
    show("quaver demo --fast", f"{bench.quaver('demo', '--fast', tries=2).seconds:.2f} s")


def formats(bench: Bench) -> None:
    """analyze_file in a running program: a clip of 2 s, and 5 minutes"""
    model = load_model()
    warm_up(model)
    for name, (suffix, coding) in FORMATS.items():
        short, long = (bench.recording(seconds, suffix, **coding) for seconds in (CLIP_S, SPEECH_S))
        short_s = bench.call(lambda path=short: list(analyze_file(path, model)), tries=20)
        long_s = bench.call(lambda path=long: list(analyze_file(path, model)), tries=2)
        show(name, f"{1000 * short_s:.1f} ms, {SPEECH_S / long_s:,.0f}x real time")


def python(bench: Bench) -> None:
    """The other Python interfaces: 2 s of samples, and 5 minutes"""
    model = load_model()
    warm_up(model)

    def live(samples: Samples) -> None:
        analyzer = Analyzer(model)
        for chunk in samples.reshape(-1, RATE // 10):
            analyzer.feed(chunk)
        analyzer.flush()

    calls = {
        "track_pitch": track_pitch,
        "measure_samples": lambda samples: list(measure_samples(samples, ["pitch72", "voice24"])),
        "Analyzer.feed, 100 ms at a time": live,
    }
    for name, call in calls.items():
        short_s = bench.call(partial(call, bench.speech[RATE : (1 + CLIP_S) * RATE]), tries=20)
        long_s = bench.call(partial(call, bench.speech), tries=2)
        show(name, f"{1000 * short_s:.1f} ms, {SPEECH_S / long_s:,.0f}x real time")


def long(bench: Bench) -> None:
    """A long WAV file, beside one a tenth as long"""
    for command in (*COMMANDS, "analyze --whole"):
        _growth(bench, command, "WAV, 16 kHz mono")


def long_coded(bench: Bench) -> None:
    """The same in other formats"""
    for name in ("MP3, 44.1 kHz stereo", "M4A, 44.1 kHz mono", "Opus, 48 kHz mono"):
        _growth(bench, "analyze", name)


def _growth(bench: Bench, command: str, format_name: str) -> None:
    suffix, coding = FORMATS[format_name]
    tenth_s = max(1, bench.long_s // 10 // SPEECH_S) * SPEECH_S
    start, tenth, whole = (
        bench.quaver(*command.split(), bench.recording(seconds, suffix, **coding), tries=tries)
        for seconds, tries in ((CLIP_S, 2), (tenth_s, 2), (bench.long_s, 1))
    )
    growth = (whole.seconds - start.seconds) / (tenth.seconds - start.seconds)
    growth *= tenth_s / bench.long_s
    figure = f"{whole.seconds:.1f} s, {growth:.2f}x the cost a minute"
    show(f"quaver {command}, {bench.hours:g} h of {suffix}", figure, "linear", growth <= 1.15)
    figure = f"{whole.peak_mb:.0f} MB, from {tenth.peak_mb:.0f} MB"
    show("", figure, "flat", whole.peak_mb <= 1.05 * tenth.peak_mb)


def many(bench: Bench) -> None:
    """Clips of 2 s in all six formats, with one job and with two"""
    count = round(bench.hours * FILES_AN_HOUR)
    codings = list(FORMATS.values())
    originals = []
    for number, samples in enumerate(bench.speech.reshape(-1, CLIP_S * RATE)):
        suffix, coding = codings[number % len(codings)]
        originals.append(write_audio(bench.folder / f"clip-{number}{suffix}", samples, **coding))
    folder = bench.folder / "many"
    folder.mkdir()
    for number in range(count):
        original = originals[number % len(originals)]
        os.link(original, folder / f"{number:05}{original.suffix}")
    for command in ("features", "analyze"):
        bench.quaver(command, originals[0])
        one, two = (bench.quaver(command, folder, "--jobs", jobs) for jobs in (1, 2))
        gain = one.seconds / two.seconds
        figure = f"{one.seconds:.1f} s and {two.seconds:.1f} s, {gain:.2f}x, {two.peak_mb:.0f} MB"
        target = "" if bench.cpu_time else "1.8x"  # CPU time shows only what sharing out costs
        show(f"quaver {command}, {count:,} files", figure, target, gain >= 1.8)
    shutil.rmtree(folder)


if __name__ == "__main__":
    sections = (commands, first, clip, formats, python, long, long_coded, many)
    run_sections(__doc__, {section.__name__: section for section in sections})
