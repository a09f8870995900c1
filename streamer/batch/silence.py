"""Says why a readable recording gave no utterance."""

from pathlib import Path

from dsp.decoder import Decoder
from dsp.io.raw import RawFormat

SHORTEST_S = 0.15  # about one syllable
_NO_SPEECH = "no speech was found in it"


def why_no_utterance(path: Path, *, track: int | None = None, raw: RawFormat | None = None) -> str:
    """Reads only as far as the first sound."""
    if not path.is_file():  # a pipe cannot be read again
        return _NO_SPEECH
    seconds, sounding = 0.0, False
    with Decoder(path, track=track, raw=raw) as decoder:
        others = f". It has {decoder.tracks} sound tracks: see --track" * (decoder.tracks > 1)
        for block in decoder:
            seconds += len(block) / decoder.rate
            sounding = sounding or bool(block.any())
            if sounding and seconds >= SHORTEST_S:
                return _NO_SPEECH + others
    if seconds == 0:
        return "it holds no samples"
    if seconds < SHORTEST_S:
        return f"it lasts only {seconds * 1000:.0f} ms, too short for speech"
    return "it is digital silence, every sample zero" + others
