"""Two voices from the demo, which take turns or each have a channel."""

import wave
from pathlib import Path

import numpy as np

from dsp.units import RATE
from tests.recordings import DEMO_LINES, demo_line, write_audio

CALM, AFRAID = 0, 7  # lines of the demo


def two_channels(name="call.wav"):
    """Both speak at once."""
    voices = [demo_line(CALM), demo_line(AFRAID)]
    length = max(map(len, voices))
    samples = np.column_stack([np.pad(voice, (0, length - len(voice))) for voice in voices])
    samples = (samples * 32767).astype("<i2")
    for path, part in ((name, samples), ("1.wav", samples[:, :1]), ("2.wav", samples[:, 1:])):
        with wave.open(path, "wb") as file:
            file.setparams((part.shape[1], 2, RATE, 0, "NONE", ""))
            file.writeframes(part.tobytes())
    return Path(name)


def no_pause(name="talk.wav"):
    """The second cuts in as the first ends. Returns the file, and when that is."""
    first, second = demo_line(CALM)[: -RATE // 2], demo_line(AFRAID)[RATE // 2 :]
    change_s = 0.5 + DEMO_LINES[CALM][1] - DEMO_LINES[CALM][0]
    return write_audio(Path(name), np.concatenate([first, second])), round(change_s, 2)


def rttm(*turns, recording="talk"):
    return "".join(
        f"SPEAKER {recording} 1 {start_s:.3f} {end_s - start_s:.3f} <NA> <NA> {who} <NA> <NA>\n"
        for start_s, end_s, who in turns
    )
