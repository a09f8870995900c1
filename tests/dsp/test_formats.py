"""What phones, dictaphones, call recorders and cameras write, as made by `ffmpeg` and `sox`."""

import io
import shlex
import shutil
import subprocess
from itertools import cycle

import av
import numpy as np
import pytest
import soxr
from scipy.signal import correlate

from dsp.decoder import Decoder, read_audio
from dsp.errors import AudioError
from dsp.io.raw import parse_raw
from dsp.units import RATE
from tests.recordings import demo_line, write_audio

pytestmark = pytest.mark.skipif(
    not (shutil.which("ffmpeg") and shutil.which("sox")), reason="needs ffmpeg and sox"
)

SECONDS = 3
PICTURE = "-f lavfi -i testsrc=d=4:s=32x32:r=25"
PHONE = "-ar 8000 -c:a"
SOUND = {
    "a.gsm": f"{PHONE} libgsm",
    "gsm.wav": f"{PHONE} libgsm_ms",
    "mulaw.wav": f"{PHONE} pcm_mulaw",
    "alaw.au": f"{PHONE} pcm_alaw",
    "g726.wav": f"{PHONE} g726",
    "g722.wav": "-c:a g722",
    "ima.wav": "-c:a adpcm_ima_wav",
    "ms.wav": "-c:a adpcm_ms",
    "ima.caf": "-c:a adpcm_ima_qt",
    "alac.m4a": "-c:a alac",
    "a.3gp": "-c:a aac",
    "a.spx": "",
    "a.wv": "",
    "a.w64": "",
}
FILMS = {
    "a.mov": "-c:a pcm_s16be",
    "a.avi": f"{PHONE} pcm_alaw",
    "a.ts": "-c:a aac",
    "a.m2ts": "-ar 48000 -c:a ac3",
    "a.flv": "-c:a aac",
    "a.mkv": "-c:a flac",
}
FRAGMENTED = "-bf 0 -g 10 -movflags frag_keyframe+empty_moov+delay_moov"
CONTAINERS = ("mp4", "mkv", "ts", "flv")
BY_SOX = {
    "amr.amr-nb": "-r 8000",
    "sox.sph": "",
    "sox-gsm.wav": "-r 8000 -e gsm",
    "24.wav": "-b 24",
}
PARTS = {
    "16k.ogg": "-c:a libvorbis",
    "fine.ogg": "-c:a libvorbis -q:a 9",
    "44k.ogg": "-ar 44100 -ac 2 -c:a libvorbis",
    "mono.opus": "",
    "stereo.opus": "-ac 2",
    "16k.mp3": "",
    "48k.mp3": "-ar 48000 -ac 2",
    "16k.aac": "",
    "44k.aac": "-ar 44100 -ac 2",
    "stereo.ac3": "-ar 48000 -ac 2",
    "5.1.ac3": "-ar 48000 -ac 6",
    "stereo.ts": "-ac 2 -c:a aac",
    "5.1.ts": "-ac 6 -c:a aac",
    "mp2.ts": "-c:a mp2",
}
TAGGED = [f"tagged.{suffix}" for suffix in ("wav", "mka", "flac", "ogg", "mp3", "m4a")]


def run(folder, command):
    return subprocess.run(shlex.split(command), cwd=folder, check=True, capture_output=True).stdout


def ffmpeg(folder, inputs, outputs):
    run(folder, f"ffmpeg {inputs} " + " ".join(f"{how} {name}" for name, how in outputs.items()))


def speech():
    return demo_line(0)[: SECONDS * RATE]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    write_audio(folder / "speech.wav", speech())
    tag = "-metadata title=caf\udce9 -metadata k\udce9y=\udcff -metadata:s:a title=caf\udce9"
    delayed = {"a.wma": "", "browser.webm": "-c:a libopus -live 1"}
    ffmpeg(folder, "-i speech.wav", SOUND | PARTS | dict.fromkeys(TAGGED, tag) | delayed)
    ffmpeg(
        folder, f"{PICTURE} -i speech.wav", FILMS | {"film.mp4": "-bf 0", "parts.mp4": FRAGMENTED}
    )
    ffmpeg(folder, "-ss 0.7 -i film.mp4", {"trimmed.mov": "-c copy"})
    late = {f"late.{suffix}": "-c:a aac" for suffix in CONTAINERS}
    ffmpeg(folder, f"{PICTURE} -itsoffset 2 -i speech.wav", late)
    pause = "-ar 48000 -af asetpts=PTS+gte(T\\\\,0.3)*1.5/TB"
    paused = {f"paused.{suffix}": f"{pause} -c:a aac" for suffix in CONTAINERS}
    ffmpeg(
        folder,
        "-i speech.wav",
        paused | {"paused.opus": f"{pause} -page_duration 20000", "paused.webm": pause},
    )
    tracks = "-map 0 -map 1 -c:a aac -disposition:a:0 0 -disposition:a:1 default"
    both = dict.fromkeys(["tracks.mp4", "tracks.mkv"], tracks)
    ffmpeg(folder, "-f lavfi -t 3 -i anullsrc=r=48000 -i speech.wav", both)
    for name, how in BY_SOX.items():
        run(folder, f"sox speech.wav {how} {name}")
    return folder


class Trickle(io.RawIOBase):
    """A pipe, whose reads end anywhere."""

    def __init__(self, content):
        self._content, self._sizes = io.BytesIO(content), cycle([5, 1, 700, 13, 4096])

    def read(self, size):
        return self._content.read(min(size, next(self._sizes)))


def decode(source, **options):
    with Decoder(source, **options) as decoder:
        return np.concatenate(list(decoder)), decoder.rate


def as_file_or_pipe(path, piped):
    return Trickle(path.read_bytes()) if piped else path


def place_of_speech(samples, rate, start_s=0.4):
    """When the speech begins, where the whole of it from `start_s` on must be, unbroken."""
    heard = soxr.resample(samples.mean(axis=1), rate, RATE)
    said = speech()[round(start_s * RATE) : -RATE // 5]
    lag = correlate(heard, said, "valid").argmax()
    assert np.corrcoef(heard[lag : lag + len(said)], said)[0, 1] > 0.9
    return lag / RATE - start_s


either_way = pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])


@pytest.mark.parametrize("name", [*SOUND, *FILMS, "trimmed.mov"])
def test_the_samples_are_ffmpegs_from_a_file_and_from_a_pipe(made, name):
    expected = np.frombuffer(run(made, f"ffmpeg -i {name} -f f32le -"), np.float32)
    samples, rate = decode(made / name)
    assert np.array_equal(decode(Trickle((made / name).read_bytes()))[0], samples)
    assert len(samples) / rate == pytest.approx(len(expected) / rate, abs=0.07)  # of padding
    length = min(len(samples), len(expected))
    assert np.abs(samples[:length, 0] - expected[:length]).max() < 0.01


@pytest.mark.parametrize("name", BY_SOX)
def test_the_sound_is_soxs(made, name):
    expected = np.frombuffer(run(made, f"sox {name} -t f32 -"), np.float32)
    samples = decode(made / name)[0][:, 0]
    assert len(samples) == len(expected)  # AMR has frames without sound in its pauses
    assert np.corrcoef(samples, expected)[0, 1] > 0.95


@either_way
@pytest.mark.parametrize(
    ("name", "start_s"),
    [("a.wma", 0), ("browser.webm", 0), ("parts.mp4", 0), ("trimmed.mov", -0.7)],
)
def test_an_encoders_delay_and_an_edit_list_are_honoured(made, name, start_s, piped):
    samples, rate = decode(as_file_or_pipe(made / name, piped))
    doubt_s = 0.04 if name == "a.wma" else 0.01  # WMA does not record its delay
    assert place_of_speech(samples, rate, 1) == pytest.approx(start_s, abs=doubt_s)


@either_way
@pytest.mark.parametrize("name", TAGGED)
def test_a_tag_in_an_unknown_encoding_does_no_harm(made, name, piped):
    assert b"caf\xe9" in (made / name).read_bytes()
    samples, rate = decode(as_file_or_pipe(made / name, piped))
    assert place_of_speech(samples, rate) == pytest.approx(0, abs=0.08)


@either_way
@pytest.mark.parametrize("suffix", CONTAINERS)
def test_sound_that_starts_after_the_picture_keeps_its_time(made, suffix, piped):
    samples, rate = decode(as_file_or_pipe(made / f"late.{suffix}", piped))
    assert place_of_speech(samples, rate) == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("suffix", [*CONTAINERS, "opus", "webm"])
def test_a_pause_in_the_recording_is_silence_and_no_damage(made, suffix):
    samples, rate = decode(made / f"paused.{suffix}")
    assert place_of_speech(samples, rate, 1.2) == pytest.approx(1.5, abs=0.03)


@either_way
@pytest.mark.parametrize("suffix", CONTAINERS)
@pytest.mark.parametrize(
    "arrival_s",
    [lambda due_s: np.ceil(due_s * 2) / 2, lambda due_s: 2.2 if 0.7 < due_s < 2.2 else due_s],
    ids=["in bursts", "after a stall"],
)
def test_packets_that_are_stamped_on_arrival_play_without_a_break(
    made, tmp_path, suffix, arrival_s, piped
):
    path = tmp_path / f"camera.{suffix}"
    with av.open(made / "a.3gp") as source, av.open(path, "w") as output:
        stream = output.add_stream_from_template(source.streams.audio[0])
        for count, packet in enumerate(each for each in source.demux() if each.size):
            stamp = round((arrival_s(count * 1024 / RATE) + count / 1000) * RATE)
            packet.pts, packet.dts, packet.stream = stamp, stamp, stream
            output.mux(packet)
    samples, rate = decode(as_file_or_pipe(path, piped))
    assert place_of_speech(samples, rate) == pytest.approx(0, abs=0.07)


@either_way
@pytest.mark.parametrize(
    "names",
    [
        ("16k.ogg", "fine.ogg", "44k.ogg"),
        ("mono.opus", "stereo.opus", "16k.ogg"),
        ("16k.mp3", "48k.mp3", "16k.mp3"),
        ("44k.aac", "16k.aac"),
        ("stereo.ac3", "5.1.ac3", "stereo.ac3"),
        ("stereo.ts", "5.1.ts"),
    ],
    ids=" ".join,
)
def test_each_part_of_a_joined_recording_is_read_in_its_own_format(made, tmp_path, names, piped):
    (path := tmp_path / "joined").write_bytes(b"".join((made / n).read_bytes() for n in names))
    samples, rate = decode(as_file_or_pipe(path, piped))
    assert len(samples) / rate / len(names) == pytest.approx(SECONDS, abs=0.13)
    for name, part in zip(names, np.array_split(samples, len(names)), strict=True):
        assert place_of_speech(part, rate) == pytest.approx(0, abs=0.15)
        assert part.std() == pytest.approx(read_audio(made / name).std(), rel=0.1)


@either_way
def test_a_change_that_cannot_be_followed_is_reported(made, tmp_path, piped):
    parts = (made / "stereo.ts").read_bytes(), (made / "mp2.ts").read_bytes()
    (path := tmp_path / "joined.ts").write_bytes(b"".join(parts))
    with pytest.raises(AudioError, match=r"cannot be decoded after 3\.\d s"):
        decode(as_file_or_pipe(path, piped))


@either_way
@pytest.mark.parametrize("name", ["tracks.mp4", "tracks.mkv"])
def test_the_default_track_is_read_unless_another_is_chosen(made, name, piped):
    assert abs(place_of_speech(*decode(as_file_or_pipe(made / name, piped)))) < 0.07
    assert not decode(as_file_or_pipe(made / name, piped), track=1)[0].any()
    with pytest.raises(
        AudioError, match=r"no sound track 3\. It has 1: aac, 48000 Hz, 2 ch.*; 2: "
    ):
        decode(as_file_or_pipe(made / name, piped), track=3)


@either_way
@pytest.mark.parametrize(
    ("name", "how", "raw"),
    [
        ("a.raw", "-r 44100 -c 2", "S16_LE:44100:2"),
        ("a.pcm", "-t raw -b 24 -B", "s24be:16000"),
        ("a.ul", "-r 8000", "MU_LAW:8000:1"),
        ("a.al", "-r 8000", "alaw:8000"),
    ],
)
def test_raw_sound_needs_its_format_and_says_so(made, name, how, raw, piped):
    run(made, f"sox speech.wav {how} {name}")
    with pytest.raises(AudioError, match="--raw s16le:16000:1"):
        decode(as_file_or_pipe(made / name, piped))
    samples, rate = decode(as_file_or_pipe(made / name, piped), raw=parse_raw(raw))
    assert (len(samples) / rate, place_of_speech(samples, rate)) == pytest.approx((SECONDS, 0))


def test_raw_sound_that_happens_to_start_like_some_format_is_not_read_as_it():
    samples = np.r_[4, speech() * 32767].astype("<i2")  # as a game's sound files do
    with pytest.raises(AudioError, match="it has no header"):
        decode(Trickle(samples.tobytes()))


@pytest.mark.parametrize("raw", ["s16le", "16000:s16le", "s16:16000", "S24_LE:16000", "u8:8000:0"])
def test_a_raw_format_that_leaves_doubt_is_refused(raw):
    with pytest.raises(AudioError, match="s16le"):
        parse_raw(raw)
