import os
from pathlib import Path

from streamer.batch.files import find_recordings


def names(root, *paths):
    return [str(found.path.relative_to(root)) for found in find_recordings(paths)]


def touch(root, *relative):
    for name in relative:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_a_folder_gives_its_recordings_at_any_depth_in_any_case(tmp_path, caplog):
    touch(tmp_path, "b.WAV", "a/deep/c.Mp3", "a.flac", "notes.txt", "._b.wav", ".trash/d.wav")
    os.mkfifo(tmp_path / "would-hang.wav")
    with caplog.at_level("INFO", logger="streamer"):
        assert names(tmp_path, tmp_path) == ["a/deep/c.Mp3", "a.flac", "b.WAV"]
    assert "passed over 2 file(s) not taken for audio: 1 .txt, 1 .wav" in caplog.text


def test_named_files_keep_their_order_whatever_they_are_called(tmp_path):
    touch(tmp_path, "z.wav", "take.001")
    assert names(tmp_path, tmp_path / "z.wav", tmp_path / "take.001") == ["z.wav", "take.001"]


def test_a_linked_folder_is_followed_but_not_in_a_circle(tmp_path):
    touch(tmp_path, "mine/a.wav", "other/b.wav")
    (tmp_path / "mine/link").symlink_to(tmp_path / "other")
    (tmp_path / "other/back").symlink_to(tmp_path / "mine")
    assert names(tmp_path, tmp_path / "mine") == ["mine/a.wav", "mine/link/b.wav"]


def test_what_is_missing_or_empty_is_a_fault(tmp_path):
    faults = [found.fault for found in find_recordings([tmp_path / "typo.wav", tmp_path])]
    assert faults == ["no such file or directory", "the folder holds no audio or video files"]


def test_a_name_in_another_encoding_is_still_text():
    (found,) = find_recordings([Path(os.fsdecode(b"caf\xe9.wav"))])
    assert found.name == r"caf\xe9.wav"
