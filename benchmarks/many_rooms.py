"""Many rooms on one core, each playing a recording in real time: part of benchmarks.node.

A recording stands for a stream. A local microphone has a capture process besides, which
`footprint` measures.
"""

import os
import time
from collections import Counter
from typing import NamedTuple

import numpy as np

from benchmarks.measuring import SPEECH_S, Bench, one_core, show
from benchmarks.running import looping, models, running
from dsp.units import RATE, Samples
from models.model import load_model
from models.room.room_analyzer import RoomAnalyzer
from models.training import data_folder
from models.training.augmentation.signals import at_level
from models.training.augmentation.surroundings import reverberate
from tests import unseen
from tests.recordings import write_audio

LOAD_S = 60
MOST_LAG_S = 2.0  # a ring holds 8 s, so a node that falls behind slowly would lose nothing yet
MOST_ROOM_MB = 2
TALKING_ROOMS = {"default": 150, "accurate": 20}
DAY_ROOMS = 400
DAY_HOURS = {"television": 6, "talk": 2, "household": 1, "quiet": 15}
_SCATTER = (5**0.5 - 1) / 2  # its multiples spread evenly, however few they are


class Room(NamedTuple):
    kind: str
    sound: Samples
    memory: bytes | None = None


def sources(bench: Bench) -> None:
    """Rooms of unbroken talk, on one core"""
    for model in models():
        _crowd(bench, model, [Room("talk", bench.speech)] * TALKING_ROOMS[model])


def day(bench: Bench) -> None:
    """Rooms on one core, as many at each sound as its share of a typical day"""
    hiss = np.random.default_rng(0).normal(0, 1e-3, SPEECH_S * RATE).astype(np.float32)
    home = [at_level(data_folder.sound(path), -35) for path in unseen.household(bench.data)]
    kinds = [
        _television(bench, hiss),
        Room("talk", bench.speech),
        Room("household", np.resize(np.concatenate(home[::4]), len(hiss)) + hiss),
        Room("quiet", hiss),
    ]
    hours = [room for room in kinds for _ in range(DAY_HOURS[room.kind])]
    _crowd(bench, "default", [hours[number * 24 // DAY_ROOMS] for number in range(DAY_ROOMS)])


def _television(bench: Bench, hiss: Samples) -> Room:
    """Radio talk and music from one place in a measured room, which has learned that place."""
    folder = bench.data / "broadcast"
    programme = sorted(folder.glob("music*"))[:2] + sorted(folder.glob("speech*"))[:8]
    played = np.concatenate([at_level(data_folder.sound(path), -30) for path in programme])
    response = data_folder.sound(data_folder.room_files(bench.data, trainable=False)[0])
    sound = np.resize(reverberate(played, response), len(hiss)) + hiss
    analyzer = RoomAnalyzer(load_model())
    analyzer.feed(sound)
    assert analyzer.loudspeaker_on or analyzer.teach_loudspeaker()
    return Room("television", sound, analyzer.memory.to_bytes())


def _crowd(bench: Bench, model: str, rooms: list[Room]) -> None:
    alone_mb, peak_mb = _listen(bench, model, rooms[:1]), _listen(bench, model, rooms)
    room_mb = (peak_mb - alone_mb) / (len(rooms) - 1)
    target = f"{MOST_ROOM_MB} MB" * (model == "default")
    show("each further room", f"{room_mb:.2f} MB", target, room_mb <= MOST_ROOM_MB)


def _listen(bench: Bench, model: str, rooms: list[Room]) -> float:
    """Show how a node copes with these rooms. Returns its peak memory in MB."""
    settings, memories = "", {}
    for number, room in enumerate(rooms):
        # Each starts elsewhere in its sound, and none comes to its end.
        part = np.roll(room.sound, round(number * _SCATTER * len(room.sound)))
        write_audio(path := bench.folder / f"{number}.wav", part[: (LOAD_S + 30) * RATE])
        settings += looping(name := f"{room.kind}-{number}", path)
        memories |= {name: room.memory} if room.memory else {}
    cores, latest, lag_s = os.sched_getaffinity(0), {}, 0.0
    heard: Counter[str] = Counter()
    with one_core(), running("--model", model, settings=settings, memories=memories) as node:
        os.sched_setaffinity(0, cores - {max(cores)} or cores)  # this subscriber is no part of it
        before, began = node.cpu_s(), time.monotonic()
        while (elapsed_s := time.monotonic() - began) < LOAD_S:
            event = node.events.receive(0.1)
            if event and event.type == "status":
                latest[event.source] = event
                lag_s = max(lag_s, event.lag_s) if elapsed_s > LOAD_S / 3 else 0
            elif event and event.type == "utterance":
                heard[event.origin or "room"] += 1
        share, peak_mb = (node.cpu_s() - before) / elapsed_s, node.memory_mb()
    lost = sum(status.lost_samples for status in latest.values())
    listening = sum(status.state == "listening" for status in latest.values())
    kept_up = not lost and listening == len(rooms) and lag_s <= MOST_LAG_S and bool(heard)
    figure = f"{listening} listening, {lost} samples lost, lag to {lag_s:.1f} s"
    show(f"{model}: {len(rooms)} room(s)", figure, f"none lost, {MOST_LAG_S:g} s", kept_up)
    show("", f"{share:.0%} of the core, {peak_mb:.0f} MB, utterances {dict(heard)}")
    return peak_mb
