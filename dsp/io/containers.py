"""Opens a file or a pipe for the decoder, and chooses its sound track."""

import io
import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from dsp.errors import AudioError
from dsp.io.length_check import LARGEST_STATED, stated_size
from dsp.io.pipes import OggLinks, Rejoined, read_head
from dsp.io.raw import ENCODINGS, EXAMPLE, RawFormat

Source = str | os.PathLike[str] | BinaryIO | InputContainer

NOT_AUDIO = "it is not audio in a known format, or its header is damaged"
_RAW_HINT = f"If it is raw sound, give its encoding, rate and channels, as in --raw {EXAMPLE}"
_RAW_SUFFIXES = (".raw", ".pcm", ".vox", "")
_GUESSED = (*ENCODINGS, "u16le", "amrnb", "amrwb")  # FFmpeg would make up their rate or coding
_LEAST_SCORE = 20  # of 100, for how well the bytes fit a format; raw sound may fit one by chance

# A playlist named like a recording must not make FFmpeg reach for the network. And with more
# packets to probe, it would search plain WAV for hidden surround sound.
_OPTIONS = {"protocol_whitelist": "file", "max_probe_packets": "1"}
# By default FFmpeg listens for seconds before it passes anything on.
PROMPTLY = {"analyzeduration": "100000", "max_size": "1024"}
_UNTIL_EVERY_TRACK = {"analyzeduration": "0", "fpsprobesize": "0"}
_WITH_PICTURE = (b"FLV\1\5", b"\x1aE\xdf\xa3", b"G")  # Flash video, Matroska and MPEG-TS
_ENDLESS = {"ignore_length": "1"}  # or a WAV ends after the 2 or 4 GB that its header can count
_BRIEF_SEARCH = {"formatprobesize": "65536"}  # or raw sound is refused only after half a minute


def open_parts(source: Source, raw: RawFormat | None = None) -> Generator[InputContainer]:
    """The source's container or, of a chained Ogg, each link's. Each is closed before the next."""
    if isinstance(source, str | os.PathLike):
        parts = _open_path(Path(source), raw)
    elif isinstance(source, InputContainer):
        parts = iter([source])
    else:
        parts = _open_stream(source, PROMPTLY, raw)
    try:
        for container in parts:
            with container:
                yield container
    except OSError as error:
        raise AudioError(str(error.strerror).lower()) from error


def raw_options(raw: RawFormat | None) -> dict[str, str]:
    """What FFmpeg must be told of raw sound, besides its encoding."""
    return {"sample_rate": str(raw.rate), "ch_layout": f"{raw.channels}C"} if raw else {}


def choose_track(container: InputContainer, track: int | None) -> av.AudioStream:
    """The sound track of this number, counted from 1, or else the one that a player takes."""
    tracks = container.streams.audio
    if not tracks:
        raise AudioError("it has no sound track")
    if track is None:
        chosen = max(
            tracks, key=lambda t: (_playable(t), bool(t.disposition & Disposition.default))
        )
    elif 1 <= track <= len(tracks):
        chosen = tracks[track - 1]
    else:
        found = "; ".join(f"{number}: {_describe(t)}" for number, t in enumerate(tracks, 1))
        raise AudioError(f"it has no sound track {track}. It has {found}")
    if chosen.codec_context is None:
        raise AudioError("its sound track is in an unknown coding")
    return chosen


def _playable(track: av.AudioStream) -> bool:
    return track.codec_context is not None and track.codec_context.rate > 0


def _describe(track: av.AudioStream) -> str:
    if (codec := track.codec_context) is None:
        return "an unknown coding"
    return f"{codec.codec.canonical_name}, {codec.rate} Hz, {codec.channels} channel(s)"


def _open(target: Any, options: dict[str, str], raw: RawFormat | None) -> InputContainer:
    may_be_raw = not isinstance(target, str) or Path(target).suffix.lower() in _RAW_SUFFIXES
    try:
        container = av.open(
            target, "r", raw and raw.encoding, _OPTIONS | options | raw_options(raw)
        )
    except OSError:  # some of FFmpeg's errors are both, and say more than ours would
        raise
    except av.FFmpegError as error:
        raise AudioError(f"{NOT_AUDIO}. {_RAW_HINT}" if may_be_raw else NOT_AUDIO) from error
    name = container.format.name
    doubtful = container.probe_score < _LEAST_SCORE or name == "image2"  # `.raw` is a photo too
    if not raw and (name in _GUESSED or (may_be_raw and doubtful)):
        container.close()
        raise AudioError(f"it has no header. {_RAW_HINT}")
    return container


def _open_path(path: Path, raw: RawFormat | None) -> Iterator[InputContainer]:
    with path.open("rb", buffering=0) as file:
        if not file.seekable():
            yield from _open_stream(file, {"max_size": "65536"}, raw)
        elif not (head := file.read(8)):
            raise AudioError("the file is empty")
        elif head.startswith(b"OggS"):
            yield from _open_links(OggLinks(head, file), {})
        else:
            size = path.stat().st_size
            # Large WAV packets are quicker to read but slower to open.
            options = {"max_size": str(min(max(size // 32, 4096), 65536))}
            yield _open(
                f"file:{path}", options | _ENDLESS if size > LARGEST_STATED else options, raw
            )


def _open_stream(
    pipe: BinaryIO, options: dict[str, str], raw: RawFormat | None
) -> Iterator[InputContainer]:
    if pipe.seekable():
        yield _open(pipe, {}, raw)
        return
    head, whole = read_head(pipe)
    if head.startswith(b"OggS"):
        yield from _open_links(OggLinks(head, pipe), options)
        return
    if head.startswith(b"RIFF") and not stated_size(head):
        options = options | _ENDLESS
    if head.startswith(_WITH_PICTURE):  # the sound may start seconds later
        options = options | _UNTIL_EVERY_TRACK
    if not head.startswith(b"ID3"):  # a tag may hold a picture
        options = options | _BRIEF_SEARCH
    rejoined = Rejoined(head, pipe)
    yield _open(io.BytesIO(head) if whole else rejoined, options, raw)
    if rejoined.wav_headers > 1 and stated_size(head) and not raw:  # FFmpeg passed over the others
        raise AudioError("several WAV files were joined, and only the first was read")


def _open_links(links: OggLinks, options: dict[str, str]) -> Iterator[InputContainer]:
    yield _open(links, options, None)
    while links.next_link():
        yield _open(links, options, None)
