"""Describes sound that has no header, such as `arecord -t raw` writes. Cheap to import."""

import re
from typing import NamedTuple

from dsp.errors import AudioError

# FFmpeg's names. ALSA's and PulseAudio's, such as S16_LE and float32le, are taken as well.
ENCODINGS = (
    *("u8", "s8", "mulaw", "alaw"),
    *(kind + order for kind in ("s16", "s24", "s32", "f32", "f64") for order in ("le", "be")),
)
_OTHER_NAMES = {
    "ulaw": "mulaw",
    "s243le": "s24le",
    "floatle": "f32le",
    "float32le": "f32le",
    "float64le": "f64le",
}
EXAMPLE = "s16le:16000:1"


class RawFormat(NamedTuple):
    encoding: str  # one of ENCODINGS
    rate: int  # Hz
    channels: int = 1


def parse_raw(text: str) -> RawFormat:
    """Read ENCODING:RATE or ENCODING:RATE:CHANNELS."""
    found = re.fullmatch(r"(\w+):([1-9]\d{0,6})(?::([1-9]\d?))?", text.strip(), re.ASCII)
    if not found:
        raise AudioError(f'raw sound is ENCODING:RATE:CHANNELS, such as {EXAMPLE}, not "{text}"')
    name = found[1].lower()
    if name != "s24_le":  # ALSA's is padded to four bytes, and FFmpeg's s24le is not
        name = name.replace("_", "")
    encoding = _OTHER_NAMES.get(name, name)
    if encoding not in ENCODINGS:
        raise AudioError(f'"{found[1]}" is no raw encoding. Choose from {", ".join(ENCODINGS)}')
    return RawFormat(encoding, int(found[2]), int(found[3] or 1))
