"""The shipped bundles' whole build, on a sliver of made-up data."""

import shutil

import numpy as np
import pytest
from msgspec.structs import replace

from dsp.decoder import read_audio
from dsp.units import RATE
from models.analyzer import analyze_file
from models.bundle import checksum, load_bundle, save_bundle
from models.model import load_model
from models.networks.student import Student
from models.training import data_folder, deception
from models.training.augmentation import surroundings
from models.training.networks import lessons
from models.training.parallel import Work
from models.training.recipes import build, teaching
from models.training.recipes.table import RECIPES
from models.utterances import find_utterances
from tests.dsp.signals import hiss
from tests.fixed import FIXED_MODEL
from tests.models.training.conftest import LINES, write_wav

pytest.importorskip("torch", reason="needs the networks extra")

ACTORS = ["1", "9", "10", "12"]  # the last three are reserved
RECIPE = replace(
    RECIPES["default"],
    networks=("gate", "student", "voices"),
    copies=dict.fromkeys(RECIPES["default"].copies, 1),
    gate_scenes=12,
    gate_steps=2,
    student_steps=2,
    spoken_voices=dict.fromkeys(RECIPES["default"].spoken_voices, 1),
)


@pytest.fixture(scope="module")
def sliver(pristine, tmp_path_factory):
    data = tmp_path_factory.mktemp("data")

    def corpus(name, columns, rows):
        """Each row begins with the pristine file that it is a copy of."""
        (data / name).mkdir()
        lines = [f"path,{columns}"]
        for number, (source, *cells) in enumerate(rows):
            shutil.copy(
                source if name in ("noise", "home", "rooms") else pristine / f"{source}.wav",
                data / name / f"{name}{number}.wav",
            )
            lines.append(",".join([f"{name}{number}.wav", *map(str, cells)]))
        (data / name / "manifest.csv").write_text("\n".join(lines))

    acted = [
        (f"{label}{n}", who, label, "fm"[n % 2]) for n, who in enumerate(ACTORS) for label in LINES
    ]
    acted += [
        (f"calm{4 * n + take}", who, "neutral", "fm"[n % 2])
        for n, who in enumerate(ACTORS)
        for take in range(3)
    ]
    corpus("cremad", "speaker,emotion,sex", acted)
    votes = "path,anger,fear,joy,neutral,sadness,disgust\ncremad0.wav,0,1,0,8,1,0"
    (data / "cremad/voice_votes.csv").write_text(votes)
    corpus("emodb", "speaker,emotion,sex", [("fear5", "a", "fear", "f")])
    corpus("everyday", "speaker,source", [(f"calm{n}", f"r{n}", "librispeech") for n in range(4)])
    corpus("words", "speaker", [(f"calm{n}", f"w{n}") for n in range(4, 10)])
    corpus("repeats", "speaker", [("calm4", "w4")])
    cries = [("joy4", "d", "phrase", 1), ("fear4", "d", "shout", 1)]
    corpus("cries", "speaker,category,may_train", cries)
    trial = [(f"joy{n % 6}", n, ("lie", "truth")[n % 2], "fm"[n // 4], n) for n in range(8)]
    corpus("trial", "speaker,label,sex,case", trial)
    write_wav(noise := data / "noise.wav", hiss(1, -20))
    write_wav(room := data / "room.wav", hiss(0.1, -20) * np.geomspace(1, 1e-3, RATE // 10))
    corpus("noise", "category,source", [(noise, kind, "esc10") for kind in ("rain", "baby_cry")])
    corpus("home", "category,may_train", [(noise, "wind", 1)])
    corpus("rooms", "source", [(room, "mit")])
    return data


@pytest.fixture
def start(sliver, tmp_path, monkeypatch):
    """Starts a build that takes these networks from the fixed model."""
    monkeypatch.setattr(deception, "REPEATS", 1)
    monkeypatch.setattr(deception, "CHOICES", deception.CHOICES[:1])
    monkeypatch.setattr(surroundings, "_STEADY_NOISES", 3)

    def start(*kept, recipe=RECIPE):
        earlier = load_bundle(FIXED_MODEL)
        one = build.Build(recipe, sliver, tmp_path / "stages", 0, Work(1, tmp_path), earlier)
        one.keep(kept)
        return one

    return start


def test_the_heads_are_built_once_and_the_bundle_says_from_what(start, pristine, tmp_path):
    save_bundle(start("gate", "student").bundle("made"), tmp_path / "made")
    model = load_model(tmp_path / "made")
    labels = [next(analyze_file(pristine / f"{name}1.wav", model)) for name in ("neutral", "fear")]
    assert labels[0].fear.probability < labels[1].fear.probability
    recipe = model.bundle.recipe
    student = checksum(load_bundle(FIXED_MODEL).networks["student"])
    assert recipe["networks"]["student"] == {"crc32": student, "from": "fixed"}
    assert recipe["data_sha256"].keys() == {*teaching.CORPORA, "trial"}
    again = start("gate", "student")
    assert again.bundle("made").fear_base_rate == model.fear_base_rate
    assert "rows" not in vars(again)  # nothing was measured


def test_the_gate_is_trained_and_a_change_redoes_only_its_own_stage(start, tmp_path):
    first = build.NETWORKS["gate"](start())
    longer = build.NETWORKS["gate"](start(recipe=replace(RECIPE, gate_steps=3)))
    shapes = {
        name: layer.shape for name, layer in load_bundle(FIXED_MODEL).networks["gate"].items()
    }
    assert {name: layer.shape for name, layer in first.items()} == shapes
    assert checksum(first) != checksum(longer)
    assert np.float32(1e-38) / 10 > 0  # training has left the processor's arithmetic as it was
    stages = sorted(path.name.split("-")[0] for path in (tmp_path / "stages").iterdir())
    assert stages == ["gate", "gate", "scenes"]


class Teacher:
    """Stands in for Whisper, which is a download."""

    size = 300
    _mixing = np.random.default_rng(0).normal(size=(64, size)).astype(np.float32)

    def describe(self, frames):
        return np.tanh(frames[::2, 11:75] @ self._mixing / 400)

    def embed(self, frames):
        return self.describe(frames).mean(axis=0)


def test_the_student_is_distilled(start, monkeypatch):
    monkeypatch.setattr(lessons, "load_encoder", lambda name: Teacher())
    weights = build.NETWORKS["student"](start("gate"))
    assert Student(weights) and all(np.isfinite(layer).all() for layer in weights.values())


def test_a_baseline_is_carried_over_through_each_new_student(start, monkeypatch):
    monkeypatch.setattr(lessons, "load_encoder", lambda name: Teacher())
    one = start("gate", "student")
    older = one.earlier.networks["succession"]
    assert build.NETWORKS["succession"](one) is older
    before = one.networks["student"]
    one.networks["student"] = before | {"out": 2 * before["out"]}
    maps = build.NETWORKS["succession"](one)
    assert maps.keys() == {*older, str(checksum(before))}
    frames = find_utterances(read_audio(one.data / "everyday/everyday0.wav"))[0].frames
    embedding = Student(before).embed(frames)
    carried = np.r_[embedding, 1] @ maps[str(checksum(before))]
    assert np.linalg.norm(carried - 2 * embedding) < 0.3 * np.linalg.norm(embedding)


def test_only_rows_whose_terms_allow_it_train(data):
    clips = teaching.clips_by_corpus(data)
    assert {clip.corpus for name in ("cremad", "emodb") for clip in clips[name]} == {
        "cremad",
        "emodb",
    }
    assert all(clip.path.name.startswith("ls_") for clip in clips["everyday"])
    repeaters = {row["speaker"] for row in data_folder.manifest(data / "repeats")}
    assert not repeaters & {clip.speaker for clip in clips["words"]}
    assert all(clip.speaker for clip in data_folder.cry_clips(data, ["scream"]))
    assert all(path.name.startswith("mit_") for path in data_folder.room_files(data))
    others = [path.name for path in data_folder.noise_files(data) if "esc10" not in path.name]
    assert len(others) == 2 and not any("lena-orsa" in name for name in others)
    licences = {row["path"]: row["licence"] for row in data_folder.manifest(data / "home")}
    assert not any("NC" in licences[path.name] for path in data_folder.home_files(data))
