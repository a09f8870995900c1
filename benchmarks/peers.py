"""Quaver beside its peers, in one run: python -m benchmarks.peers

Needs the `peers` extra. All but `coded` run on one core.
A command's figure is for an hour of 16 kHz WAV, start-up included.
"""

from functools import cache, partial

import numpy as np

from benchmarks import latency, pitch_accuracy
from benchmarks.measuring import SPEECH_S, Bench, one_core, run_sections, show
from dsp.units import RATE, Samples
from models.analyzer import Analyzer, analyze_file, warm_up
from models.extractor import measure_samples
from models.model import load_model
from models.room.room_analyzer import RoomAnalyzer

HOUR_S = 3600
SLOW_PEER_S = 60
LIVE_SAMPLES = RATE // 10


def compare(name: str, speed: float, peer: str, peer_speed: float, target: float) -> None:
    ratio = speed / peer_speed
    show(name, f"{speed:,.0f}x real time, {ratio:.2f}x {peer}", f"{target}x", ratio >= target)


def command_speed(bench: Bench, *arguments: str, seconds: int = HOUR_S) -> float:
    bench.quaver(*arguments, bench.recording(2))  # compiles, if need be
    return seconds / bench.quaver(*arguments, bench.recording(seconds), tries=2).seconds


@cache
def opensmile_speed(bench: Bench) -> float:
    """It is given 3 s at a time, as if segmenting cost nothing."""
    import opensmile

    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    clips = bench.speech[: SLOW_PEER_S * RATE].reshape(-1, 3 * RATE)
    speed = SLOW_PEER_S / bench.call(lambda: [smile(clip, RATE) for clip in clips])
    show("openSMILE eGeMAPS", f"{speed:,.0f}x real time")
    return speed


def pitch(bench: Bench) -> None:
    """Pitch, 50-1000 Hz"""
    speeds = {}
    for name, track in pitch_accuracy.trackers().items():
        seconds = SLOW_PEER_S if name == "SwiftF0" else SPEECH_S
        speeds[name] = seconds / bench.call(partial(track, bench.speech[: seconds * RATE]))
    ours = speeds.pop("Quaver")
    for name, speed in speeds.items():
        show(name, f"{speed:,.0f}x real time")
    compare("track_pitch", ours, "pysptk", speeds["pysptk RAPT"], 10)
    compare("quaver pitch", command_speed(bench, "pitch"), "pysptk", speeds["pysptk RAPT"], 6)


def errors(bench: Bench) -> None:
    """Pitch errors"""
    pitch_accuracy.main(bench.data)


def features(bench: Bench) -> None:
    """Speech gate, segmentation and all 96 features"""
    peer = opensmile_speed(bench)
    seconds = bench.call(lambda: list(measure_samples(bench.speech, ["pitch72", "voice24"])))
    compare("measure_samples", SPEECH_S / seconds, "openSMILE", peer, 28)
    compare("quaver features", command_speed(bench, "features"), "openSMILE", peer, 20)


def chain(bench: Bench) -> None:
    """From a file to decisions"""
    peer = opensmile_speed(bench)
    path = bench.recording(SPEECH_S)
    for name, target, command_s in (("default", 12, HOUR_S), ("accurate", 2, 2 * SPEECH_S)):
        model = load_model(name)
        warm_up(model)
        seconds = bench.call(lambda model=model: list(analyze_file(path, model)), tries=2)
        compare(f"analyze_file, {name}", SPEECH_S / seconds, "openSMILE", peer, target)
        speed = command_speed(bench, "analyze", "--model", name, seconds=command_s)
        compare(f"quaver analyze, {name}, {command_s // 60} min", speed, "openSMILE", peer, target)


def fed(analyzer: Analyzer | RoomAnalyzer, samples: Samples) -> None:
    for start in range(0, len(samples), LIVE_SAMPLES):
        analyzer.feed(samples[start : start + LIVE_SAMPLES])
    analyzer.flush()


def live(bench: Bench) -> None:
    """100 ms at a time, with `default`"""
    peer, path = opensmile_speed(bench), bench.recording(SPEECH_S)
    warm_up(model := load_model())
    file_s = bench.call(lambda: list(analyze_file(path, model)))
    live_s = bench.call(lambda: fed(Analyzer(model), bench.speech))
    figure = f"{SPEECH_S / live_s:,.0f}x real time, {file_s / live_s:.0%} of a file's speed"
    show("Analyzer.feed", figure, "80%", file_s / live_s >= 0.8)

    quiet = np.random.default_rng(0).normal(0, 1e-3, len(bench.speech)).astype(np.float32)
    talk_s = bench.call(lambda: fed(RoomAnalyzer(model), bench.speech))
    compare("every detector on, unbroken talk", SPEECH_S / talk_s, "openSMILE", peer, 12)
    quiet_s = bench.call(lambda: fed(RoomAnalyzer(model), quiet))
    show("every detector on, a quiet room", f"{SPEECH_S / quiet_s:,.0f}x real time")


def coded(bench: Bench) -> None:
    """`quaver analyze` on an hour of 16 kHz mono, with a second core free"""
    wav = command_speed(bench, "analyze")
    show(".wav", f"{wav:,.0f}x real time")
    for suffix in (".mp3", ".opus"):
        speed = HOUR_S / bench.quaver("analyze", bench.recording(HOUR_S, suffix), tries=2).seconds
        figure = f"{speed:,.0f}x real time, {speed / wav:.0%} of WAV's speed"
        show(suffix, figure, "90%", speed >= 0.9 * wav)


def memory(bench: Bench) -> None:
    """Peak memory of `quaver analyze`"""
    short_mb = bench.quaver("analyze", bench.recording(2 * SPEECH_S), tries=2).peak_mb
    long_mb = bench.quaver("analyze", bench.recording(bench.long_s)).peak_mb
    show("10 minutes", f"{short_mb:.0f} MB")
    show(f"{bench.hours:g} hours", f"{long_mb:.0f} MB", "within 5%", long_mb <= 1.05 * short_mb)


if __name__ == "__main__":
    alone = (pitch, errors, features, chain, live, latency.to_subscriber, latency.decision, memory)
    sections = {section.__name__: one_core()(section) for section in alone}
    run_sections(__doc__, sections | {"coded": coded})
