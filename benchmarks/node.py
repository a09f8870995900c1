"""What a running node costs, and how fast it recovers, fans out and replays."""

import multiprocessing
import subprocess
import time
from multiprocessing.connection import Connection

import numpy as np
import zmq
from msgspec.structs import replace

from benchmarks.many_rooms import day, sources
from benchmarks.measuring import Bench, run_sections, show
from benchmarks.running import Running, models, running
from dsp.units import RATE
from streamer.log.journal import Journal
from tests.recordings import write_audio
from tests.streamer.rig import QUAVER, Station, expect, utterance, virtual_microphone

WATCH_S = 20
SUBSCRIBERS = 100
BROADCASTS = 200
REPLAYED = 100_000
MOST_MB = {"default": 200, "accurate": 400}


def footprint(bench: Bench) -> None:
    """One microphone, its capture process included"""
    hiss = np.random.default_rng(0).normal(0, 1e-3, (WATCH_S + 2) * RATE)
    write_audio(quiet := bench.folder / "quiet.wav", hiss)
    sounds = {"silence": (quiet, 0.6), "talk": (bench.recording(WATCH_S + 2), 3.0)}
    for model in models():
        held = model == "default"  # the targets of time are for this one
        with virtual_microphone(), running("--model", model) as node:
            start_s = node.start_s
            show(f"{model}: listening after", f"{start_s:.2f} s", "2 s" * held, start_s <= 2)
            for name, (path, most) in sounds.items():
                with subprocess.Popen(["paplay", path]):
                    time.sleep(1)
                    share = _cpu_share(node)
                show(
                    f"{model}: in {name}",
                    f"{share:.2f}% of a core",
                    f"{most}%" * held,
                    share <= most,
                )
            peak = node.memory_mb()
            show(
                f"{model}: memory", f"{peak:.0f} MB", f"{MOST_MB[model]} MB", peak <= MOST_MB[model]
            )


def _cpu_share(node: Running) -> float:
    before = node.cpu_s()
    time.sleep(WATCH_S)
    return 100 * (node.cpu_s() - before) / WATCH_S


def recovery(_: Bench) -> None:
    """Faults of the microphone"""
    with virtual_microphone() as switch, running() as node:
        steps = [("--unplug", "input_lost", 2), ("--plug", "listening", 5)]
        for action, state, most in [
            *steps,
            ("--stall", "input_lost", 2),
            ("--resume", "listening", 5),
        ]:
            time.sleep(2)
            while node.events.receive(0):
                pass
            began = time.monotonic()
            switch(action)
            expect(node.events, state=state, last_seq=None)
            took = time.monotonic() - began
            show(f"{action[2:]} to {state}", f"{took:.2f} s", f"{most} s", took <= most)
        switch("--stall")
        began = time.monotonic()
        node.process.terminate()
        node.process.wait()
        took = time.monotonic() - began
        show("SIGTERM to exit, stalled", f"{took:.2f} s", "2 s", took <= 2)


def fanout(bench: Bench) -> None:
    """One event to 100 subscribers, which share one other process"""
    ours, theirs = multiprocessing.Pipe()
    with Station(bench.folder / "fanout") as node:
        spawn = multiprocessing.get_context("spawn")
        (audience := spawn.Process(target=_audience, args=(node.endpoint, theirs))).start()
        ours.recv()
        committed, append, event = [], node.journal.append, utterance()
        node.journal.append = lambda events: (append(events), committed.append(time.monotonic()))[0]  # type: ignore[method-assign,func-returns-value]
        decided, received = [], []
        for number in range(BROADCASTS):
            time.sleep(0.02)
            decided.append(time.monotonic())
            node.monitor.submit(replace(event, start_s=number))
            received.append(ours.recv())
        audience.join()
    origins = [("from publication", committed, "10 ms"), ("with the commit before it", decided, "")]
    for name, origin, target in origins:
        median, p99 = np.percentile(1000 * (np.array(received).T - origin[:BROADCASTS]), [50, 99])
        show(name, f"median {median:.1f} ms, 99th percentile {p99:.1f} ms", target, p99 <= 10)


def _audience(endpoint: str, pipe: Connection) -> None:
    sockets = [zmq.Context.instance().socket(zmq.SUB) for _ in range(SUBSCRIBERS)]
    for socket in sockets:
        socket.subscribe("utterance/")
        socket.connect(endpoint)
    time.sleep(1)
    pipe.send(None)
    for _ in range(BROADCASTS):
        pipe.send([socket.recv() and socket.recv() and time.monotonic() for socket in sockets])


def replay(bench: Bench) -> None:
    """Replay to another process, over TCP"""
    folder, event = bench.folder / "replay", utterance()
    with Journal(folder) as journal:
        journal.append(replace(event, seq=seq) for seq in range(1, REPLAYED + 1))
    script = (
        "import itertools, sys, time; from streamer import subscribe; began = time.monotonic()\n"
        f"for event in itertools.islice(subscribe(sys.argv[1], since=0), {REPLAYED}): pass\n"
        f"assert event.seq == {REPLAYED}; print(time.monotonic() - began, file=sys.stderr)"
    )
    with Station(folder) as node:
        while not node.client().days() or node.client().days()[0].utterances < REPLAYED:
            time.sleep(0.2)  # the summaries are reading the same log
        rate = REPLAYED / float(bench.python("-c", script, node.endpoint).messages)
        show("streamer.subscribe", f"{rate:,.0f} events a second", "50,000", rate >= 50_000)
        command = [*QUAVER, "subscribe", "--data-dir", str(folder), "--since=0", "--format=jsonl"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout
            process.stdout.readline()
            began, lines = time.monotonic(), 1
            while lines < REPLAYED:
                lines += process.stdout.read1().count(b"\n")
            rate = REPLAYED / (time.monotonic() - began)
            process.terminate()
        show("quaver subscribe", f"{rate:,.0f} events a second", "50,000", rate >= 50_000)


def commands(bench: Bench) -> None:
    """Start of the light commands, best of five"""
    seconds = bench.quaver("--help", tries=5).seconds
    show("quaver --help", f"{seconds:.2f} s", "0.3 s", seconds <= 0.3)
    with Station(folder := bench.folder / "commands") as node:
        command = [*QUAVER, "subscribe", node.endpoint, "--data-dir", str(folder), "--format=jsonl"]
        times = []
        for _ in range(5):
            began = time.monotonic()
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                assert process.stdout and process.stdout.readline()
                times.append(time.monotonic() - began)
                process.terminate()
    show("quaver subscribe, to its first event", f"{min(times):.2f} s", "0.3 s", min(times) <= 0.3)


if __name__ == "__main__":
    sections = (footprint, recovery, sources, day, fanout, replay, commands)
    run_sections(__doc__, {section.__name__: section for section in sections})
