"""Damaged recordings are named as such and keep their times; odd but whole ones pass."""

import io
import struct
import subprocess

import av
import numpy as np
import pytest

from dsp.decoder import Decoder
from dsp.errors import AudioError
from dsp.io import pipes
from dsp.units import RATE
from tests.dsp.signals import hiss, voice

SECONDS = 6
VBR = {"flags": "+qscale", "global_quality": "472"}
KINDS = {  # container, codec, and the options of each
    "wav": ("wav", "pcm_s16le", {}, {}),
    "rf64": ("wav", "pcm_s16le", {"rf64": "always"}, {}),
    "aiff": ("aiff", "pcm_s16be", {}, {}),
    "flac": ("flac", "flac", {}, {}),
    "mp3": ("mp3", "libmp3lame", {}, {}),
    "vbr": ("mp3", "libmp3lame", {}, VBR),
    "vbr without xing": ("mp3", "libmp3lame", {"write_xing": "0"}, VBR),
    "opus": ("ogg", "libopus", {}, {}),
    "webm": ("webm", "libopus", {}, {}),
    "live webm": ("webm", "libopus", {"live": "1"}, {}),
    "m4a": ("mp4", "aac", {}, {}),
    "fragmented m4a": ("mp4", "aac", {"movflags": "empty_moov", "frag_duration": "500000"}, {}),
}
PICTURE = np.random.default_rng(0).bytes(60_000)
ID3 = b"ID3\3\0\0" + bytes(len(PICTURE) >> shift & 127 for shift in (21, 14, 7, 0)) + PICTURE


def coded(kind, rate=RATE):
    """Six seconds of sound, which falls silent after five."""
    container, codec, options, codec_options = KINDS[kind]
    samples = np.r_[voice(200, 5) + hiss(5, -30), hiss(SECONDS - 5, -60)].astype(np.float32)
    file = io.BytesIO()
    with av.open(file, "w", format=container, options=options) as output:
        stream = output.add_stream(codec, rate, layout="mono", options=codec_options)
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def wav_stating(size):
    whole = coded("wav")
    place = whole.index(b"data") + 4
    riff, data = struct.pack("<I", min(size + place - 4, 2**32 - 1)), struct.pack("<I", size)
    return b"RIFF" + riff + whole[8:place] + data + whole[place + 4 :]


def decode(source):
    """The seconds that were read, when the loud part ends, and any complaint."""
    blocks, complaint = [], ""
    with Decoder(source) as decoder:
        try:
            blocks.extend(decoder)
        except AudioError as error:
            complaint = str(error)
    samples = np.abs(np.concatenate(blocks))
    last_loud = np.flatnonzero(samples > np.median(samples))[-1]
    return len(samples) / decoder.rate, last_loud / decoder.rate, complaint


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / "recording").write_bytes(content)
        return path

    return save


@pytest.mark.parametrize("kind", ["wav", "rf64", "aiff", "flac", "mp3", "vbr", "opus", "webm"])
def test_a_file_that_was_cut_short_says_so_after_what_it_holds(saved, kind):
    whole = coded(kind)
    assert decode(saved(whole))[2] == ""
    seconds, _, complaint = decode(saved(whole[: len(whole) * 2 // 3]))
    assert 2.5 < seconds < 4.5
    assert complaint == f"it is cut short at {seconds:.1f} s"


@pytest.mark.parametrize("kind", ["flac", "mp3", "vbr", "vbr without xing", "opus", "m4a"])
@pytest.mark.parametrize("filling", [bytes(1000), PICTURE[:1000]], ids=["zeros", "noise"])
def test_a_hole_is_reported_and_the_rest_keeps_its_place(saved, kind, filling):
    whole = coded(kind)
    middle = len(whole) // 2
    _, end_s, complaint = decode(saved(whole[:middle] + filling + whole[middle + 1000 :]))
    assert "it is damaged at" in complaint
    assert end_s == pytest.approx(decode(saved(whole))[1], abs=0.04)


@pytest.mark.parametrize(
    ("content", "seconds"),
    [
        pytest.param(lambda: wav_stating(0xFFFFFFFF), 6, id="WAV streamed by FFmpeg"),
        pytest.param(lambda: wav_stating(0x7FFFF000), 6, id="WAV streamed by SoX"),
        pytest.param(lambda: wav_stating(0), 6, id="WAV that was never closed"),
        pytest.param(lambda: coded("wav") + ID3, 6, id="WAV with a tag"),
        pytest.param(lambda: coded("flac") + b"TAG" + b"x" * 125, 6, id="FLAC with a tag"),
        pytest.param(lambda: coded("vbr without xing"), 6, id="VBR without a Xing header"),
        pytest.param(lambda: coded("vbr without xing")[300:-50], 6, id="part of a broadcast"),
        pytest.param(lambda: coded("mp3") + bytes(4096), 6, id="padded MP3"),
        pytest.param(lambda: coded("mp3") + b"APETAGEX" + PICTURE, 6, id="MP3 with a picture"),
        pytest.param(lambda: (ID3 + coded("vbr")) * 2, 12, id="joined MP3"),
        pytest.param(lambda: coded("opus") + coded("opus"), 12, id="chained Ogg"),
        pytest.param(lambda: coded("live webm"), 6, id="WebM from a browser"),
    ],
)
def test_an_odd_but_whole_file_is_read_without_complaint(saved, content, seconds):
    assert decode(saved(content()))[::2] == (pytest.approx(seconds, abs=0.2), "")


def test_sound_past_a_headers_stale_size_is_not_lost_in_silence(saved):
    assert "ends it at 1.0 s, though the file goes on" in decode(saved(wav_stating(2 * RATE)))[2]


def piped(path):
    return subprocess.Popen(["cat", path], stdout=subprocess.PIPE, bufsize=0)


@pytest.mark.parametrize("kind", ["m4a", "fragmented m4a", "wav", "flac", "opus"])
def test_a_pipe_gives_the_sound_of_the_file(saved, kind):
    path = saved(coded(kind))
    with piped(path) as live, piped(path) as named:
        assert decode(live.stdout) == decode(f"/dev/fd/{named.stdout.fileno()}") == decode(path)


def test_a_second_wav_in_a_pipe_is_not_lost_in_silence(saved):
    with piped(saved(coded("wav") * 2)) as cat:
        assert "several WAV files were joined" in decode(cat.stdout)[2]


def test_only_an_mp4_that_must_be_held_whole_has_a_limit(saved, monkeypatch):
    monkeypatch.setattr(pipes, "MOST_HELD_BYTES", 10_000)
    with piped(saved(coded("fragmented m4a"))) as cat:
        assert decode(cat.stdout)[0] == pytest.approx(SECONDS, abs=0.1)
    with piped(saved(coded("m4a"))) as cat, pytest.raises(AudioError, match="Name the file"):
        decode(cat.stdout)
