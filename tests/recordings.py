"""A fixed synthetic recording, and a writer of the files that users bring."""

from functools import cache
from pathlib import Path

import av
import numpy as np
import soxr

from dsp.decoder import read_audio
from dsp.units import RATE

ROOT = Path(__file__).parents[1]
DEMO = ROOT / "tests" / "fixed" / "demo.opus"  # stays as it is when the shipped demo changes
# Where its eight lines rise above the background, in seconds.
DEMO_LINES = [
    (0.5, 2.8),
    (4.1, 6.9),
    (8.1, 10.6),
    (11.8, 14.2),
    (15.4, 17.0),
    (18.2, 19.8),
    (21.0, 22.8),
    (23.9, 25.7),
]
CODECS = {
    ".wav": "pcm_s16le",
    ".flac": "flac",
    ".mp3": "libmp3lame",
    ".m4a": "aac",
    ".mp4": "aac",
    ".ogg": "libopus",
    ".opus": "libopus",
    ".webm": "libopus",
}

CODEC_OPTIONS = {
    "vorbis": {"strict": "experimental"},
    # At a constant bit rate it holds back more frames than it can flush.
    "libmp3lame": {"abr": "1", "b": "128000"},
}


@cache
def _demo():
    return read_audio(DEMO)


def demo_line(number):
    """One line of the demo, with half a second of the pause on either side."""
    start_s, end_s = DEMO_LINES[number]
    return _demo()[round((start_s - 0.5) * RATE) : round((end_s + 0.5) * RATE)]


def write_audio(path, samples, *, rate=RATE, channels=1, codec=None, repeats=1, picture=False):
    """Save 16 kHz mono samples in the format that the suffix names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.asarray(samples, np.float32)
    samples = samples if rate == RATE else soxr.resample(samples, RATE, rate)
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[channels]
    codec = codec or CODECS[path.suffix.lower()]
    with av.open(str(path), "w") as container:
        video = container.add_stream("mpeg4", rate=1, width=64, height=48) if picture else None
        options = CODEC_OPTIONS.get(codec, {})
        stream = container.add_stream(codec, rate=rate, layout=layout, options=options)
        if video:
            blank = av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))
            container.mux(video.encode(blank) + video.encode(None))
        for _ in range(repeats):
            for block in np.array_split(samples, len(samples) // rate + 1):
                frame = av.AudioFrame.from_ndarray(block.repeat(channels)[None], "flt", layout)
                frame.rate = rate
                container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
