"""Checks of the sources and the model."""

import time
from collections.abc import Iterator

import numpy as np

from dsp.decoder import read_audio
from dsp.errors import QuaverError
from dsp.units import RATE
from streamer.analysis.dead_signal import DeadSignal
from streamer.batch.terminal import announce_compilation
from streamer.datadir import baseline_path
from streamer.doctor.finding import Finding
from streamer.errors import StreamerError
from streamer.messages.protocol import NodeState
from streamer.settings import DEMO, Settings, load_configured_model
from streamer.settings.source import SourceSettings
from streamer.sources.inputs import open_sound

SAMPLE_S = 3.0
FAINT_DB = -80  # below even a quiet room, through a microphone with its gain up
NOISY_DB = -40  # within about 15 dB of talk across a room
MOST_CLIPPED = 0.001
_FRAME_S = 0.05


def check_sources(settings: Settings, running: NodeState | None) -> Iterator[Finding]:
    held = {status.source: status for status in running.sources} if running else {}
    rooms: dict[object, str] = {}
    for source in settings.sources:
        name = f"input {source.name}"
        heard = source.device, source.url, source.channel
        if not source.file and (twin := rooms.setdefault(heard, source.name)) != source.name:
            advice = "Give each its own `device`, `url` or `channel`."
            yield Finding("warning", f"room {source.name}", f"it hears what {twin} does. {advice}")
        try:
            if not source.is_piped:  # its samples can be read only once
                samples, rate = _sample(source, settings.sources)
                yield Finding("ok", name, f"{rate} Hz, {samples.shape[1]} channel(s)")
                yield from judge_sound(source.name, samples, rate)
        except StreamerError as error:
            if (status := held.get(source.name)) and status.state == "listening":
                detail = f"the running node hears it at {status.level_db} dB; stop it to check more"
                yield Finding("ok", name, detail)
            else:
                yield Finding("FAILED", name, str(error))


def judge_sound(name: str, samples: np.ndarray, rate: int) -> Iterator[Finding]:
    level, noise = f"level {name}", f"noise {name}"
    samples = np.nan_to_num(samples, posinf=0, neginf=0)
    signal = DeadSignal()
    signal.feed(samples, rate)
    if signal.seconds > len(samples) / rate / 2 and not signal.has_sounded:
        advice = "Unmute it and raise its gain (alsamixer). If it gates a quiet room, speak."
        yield Finding("warning", level, f"nothing but {signal.kind}. {advice}")
        return
    step = min(len(samples), round(_FRAME_S * rate))
    frames = samples[: len(samples) // step * step].reshape(-1, step, samples.shape[1])
    frames_db = 10 * np.log10(frames.var(axis=1, dtype=float).max(axis=1) + 1e-12)
    peak_db, floor_db = frames_db.max(), np.percentile(frames_db, 10)
    if np.mean(np.abs(samples) >= 0.99) > MOST_CLIPPED:
        yield Finding("warning", level, "it clips. Lower the gain (alsamixer).")
    elif peak_db < FAINT_DB:
        yield Finding("warning", level, f"only {peak_db:.0f} dB. Raise the gain (alsamixer).")
    else:
        yield Finding("ok", level, f"up to {peak_db:.0f} dB")
    if floor_db > NOISY_DB:
        advice = "Move the microphone away from fans and televisions, or lower the gain."
        yield Finding("warning", noise, f"a steady {floor_db:.0f} dB. {advice}")
    else:
        yield Finding("ok", noise, f"{floor_db:.0f} dB")


def check_model(settings: Settings) -> Finding:
    from models.baseline import load_baseline
    from models.room.room_analyzer import RoomAnalyzer, warm_up

    announce_compilation()
    try:
        model = load_configured_model(settings.model)
        for source in settings.sources:
            if (path := baseline_path(settings.data_dir, source.name)).exists():
                load_baseline(path, model)
    except QuaverError as error:
        return Finding("FAILED", "model", str(error))
    warm_up(model)
    speech, analyzer = read_audio(DEMO), RoomAnalyzer(model)
    analyzer.start(RATE, 1, 0)
    began = time.thread_time()
    for block in np.array_split(speech, len(speech) // (RATE // 25)):
        analyzer.feed(block)
    share = (time.thread_time() - began) / (len(speech) / RATE) * len(settings.sources)
    detail = f"{model.name} takes {share:.0%} of a core with talk in every room"
    if share > 0.7:
        return Finding("warning", "model", f"{detail}. Use `default`, or a second node.")
    return Finding("ok", "model", detail)


def _sample(source: SourceSettings, others: list[SourceSettings]) -> tuple[np.ndarray, int]:
    blocks, frames = [], 0
    with open_sound(source, others) as sound:
        for block in sound:
            blocks.append(block)
            if (frames := frames + len(block)) >= SAMPLE_S * sound.rate:
                break
    if not frames:
        raise StreamerError("it holds no samples.")
    return np.concatenate(blocks), sound.rate
