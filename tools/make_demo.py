"""Synthesise the demo: `pip install piper-tts==1.8.0`, then `python -m tools.make_demo`.

Nobody speaks in it. Piper's `ljspeech` and `john` voices (from public-domain recordings) read the
lines, Praat makes some of them frightened, and pyroomacoustics puts a television and a bed in a
room. The same frightened lines come first from the television and then from the bed, so only
their place differs. The demo shows the chain, not its accuracy.

It also writes what the room has learned of its television from some minutes of other programmes.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import onnxruntime
import parselmouth
import pyroomacoustics
import scipy.signal
from huggingface_hub import hf_hub_download
from parselmouth.praat import call, run
from piper import PiperVoice, SynthesisConfig

from dsp.units import RATE
from models.model import load_model
from models.room.memory import RoomMemory
from models.room.room_analyzer import RoomAnalyzer
from streamer.settings import DEMO, DEMO_MEMORY

ROOM_M, RT60_S = (4.2, 3.6, 2.5), 0.3
MICROPHONE, TELEVISION, BED = (1.2, 0.5, 1.1), (3.7, 2.6, 1.2), (0.9, 1.8, 0.8)
PAUSE_S = 0.9
HUSH_DB = -66
TREMOR_HZ = 7
SEED = 1


class Line(NamedTuple):
    text: str
    voice: str = "ljspeech"
    pitch_hz: float = 185  # median
    melody: float = 0.7  # 1 keeps the voice's own rises and falls
    length: float = 1.0  # 1 keeps its own pace
    tremor_st: float = 0.0
    level_db: float = -30


def frightened(text: str) -> Line:
    """An octave up, quick, trembling and loud, as the literature describes panic."""
    return Line(text, pitch_hz=370, melody=0.5, length=0.85, tremor_st=1, level_db=-22)


def presenter(text: str) -> Line:
    return Line(text, "john", pitch_hz=110, melody=1)


CRIES = [
    frightened("Oh no, please stay away from me!"),
    frightened("Help me, somebody please help me!"),
    frightened("Come quickly, I am so frightened!"),
]
CALM = [
    Line("The voice that you are hearing is synthetic."),
    Line("I think I will sit here and watch television."),
]
FILM = [presenter("And now, the end of tonight's film."), *CRIES]
WEATHER = [
    presenter("Now the weather, which will be dry and bright."),
    presenter("Cloud will spread from the west in the evening."),
    presenter("There may be a little rain on the hills."),
    presenter("The weekend looks colder, with an early frost."),
]
EARLIER = [line for told in WEATHER for line in (told, Line(told.text))] * 8


@cache
def load_voice(name: str) -> PiperVoice:
    path = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", p) for p in (path, f"{path}.json"))
    )


def speak(line: Line) -> parselmouth.Sound:
    chunks = list(
        load_voice(line.voice).synthesize(line.text, SynthesisConfig(length_scale=line.length))
    )
    samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
    return parselmouth.Sound(samples.astype(float), chunks[0].sample_rate)


def reshape_pitch(sound: parselmouth.Sound, line: Line) -> parselmouth.Sound:
    pitch = sound.to_pitch(
        time_step=0.01, pitch_floor=70 if line.voice == "john" else 120, pitch_ceiling=450
    )
    f0_hz = pitch.selected_array["frequency"]
    time_s, f0_hz = pitch.xs()[f0_hz > 0], f0_hz[f0_hz > 0]
    tremor = 2 ** (line.tremor_st / 12 * np.sin(2 * np.pi * TREMOR_HZ * time_s))
    wanted_hz = line.pitch_hz * (f0_hz / np.median(f0_hz)) ** line.melody * tremor

    tier = call("Create PitchTier", "wanted", 0, sound.duration)
    for point in zip(time_s, wanted_hz, strict=True):
        call(tier, "Add point", *point)
    manipulation = call([sound, pitch], "To Manipulation")
    call([tier, manipulation], "Replace pitch tier")
    return call(manipulation, "Get resynthesis (overlap-add)")


def perform(lines: list[Line], place: tuple[float, float, float]) -> np.ndarray:
    """As the microphone hears them from this place."""
    absorption, order = pyroomacoustics.inverse_sabine(RT60_S, ROOM_M)
    material = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(ROOM_M, RATE, materials=material, max_order=order)
    room.add_source(place).add_microphone(MICROPHONE).compute_rir()
    parts = []
    for line in lines:
        said = np.pad(
            reshape_pitch(speak(line), line).resample(RATE).values[0], (0, round(PAUSE_S * RATE))
        )
        heard = scipy.signal.oaconvolve(said, room.rir[0][0])[: len(said)]
        parts.append(heard * 10 ** (line.level_db / 20) / heard.std())
    return np.concatenate(parts)


def over_hush(*parts: np.ndarray) -> np.ndarray:
    samples = np.concatenate([np.zeros(RATE // 2), *parts])
    return samples + np.random.default_rng(SEED).normal(0, 10 ** (HUSH_DB / 20), len(samples))


def learned_television(earlier: np.ndarray) -> RoomMemory:
    room = RoomAnalyzer(load_model())
    room.feed(earlier)
    assert room.memory.loudspeakers.known, "the room did not learn its television"
    memory = RoomMemory()  # without the voices, which would tie it to one model
    memory.loudspeakers = room.memory.loudspeakers
    return memory


def save(samples: np.ndarray, path: Path) -> None:
    with av.open(str(path), "w", format="ogg", options={"fflags": "+bitexact"}) as container:
        container.metadata["title"] = "Quaver demo (synthetic speech)"
        stream = container.add_stream("libopus", rate=RATE, layout="mono", bit_rate=32_000)
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
        frame.rate = RATE
        container.mux(stream.encode(frame) + stream.encode(None))


def main() -> None:
    onnxruntime.set_seed(SEED)
    run(f"random_initializeWithSeedUnsafelyButPredictably({SEED})")
    calm, film = perform(CALM, BED), perform(FILM, TELEVISION)
    weather, cries = perform(WEATHER, TELEVISION), perform(CRIES, BED)
    weather[-len(cries) :] += cries
    save(over_hush(calm, film, weather), DEMO)
    DEMO_MEMORY.write_bytes(learned_television(over_hush(perform(EARLIER, TELEVISION))).to_bytes())


if __name__ == "__main__":
    main()
