import json
import os
import subprocess
import sys
import zlib

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from models.bundle import (
    ARRAYS,
    DESCRIPTION,
    Bundle,
    BundleError,
    check_destination,
    load_bundle,
    save_bundle,
    shipped_names,
)
from models.heads import CLASSES
from models.training.estimators import fit_classifier

X = np.random.default_rng(0).normal(size=(60, 2))
KIND = {"fear": "knn", "deception": "bayes", "emotion": "svm"}
BUNDLE = Bundle(
    name="mine",
    heads={
        task: fit_classifier(KIND[task], X, np.arange(60) % len(classes), ("pm", "pv"), classes)
        for task, classes in CLASSES.items()
    },
    sets=("voice24",),
    fear_base_rate=0.05,
    networks={"student": {"block/0": np.arange(6, dtype=np.float16).reshape(2, 3).T}},
    recipe={"seed": np.int64(2)},
    training_data={"fear": {"corpora": ["mine"]}},
)


@pytest.fixture
def folder(tmp_path):
    save_bundle(BUNDLE, tmp_path)
    return tmp_path


def edit(folder, change):
    description = json.loads((folder / DESCRIPTION).read_text())
    change(description)
    (folder / DESCRIPTION).write_text(json.dumps(description))


def test_a_bundle_comes_back_as_it_was_saved(folder):
    loaded = load_bundle(folder)
    for task, head in BUNDLE.heads.items():
        assert (loaded.heads[task].probabilities(X) == head.probabilities(X)).all()
    assert loaded.networks["student"]["block/0"].tolist() == [[0, 3], [1, 4], [2, 5]]
    assert (loaded.name, loaded.sets, loaded.recipe) == ("mine", ("voice24",), {"seed": 2})
    assert loaded.training_data == BUNDLE.training_data
    assert {path.name for path in folder.iterdir()} == {ARRAYS, DESCRIPTION}


def test_shipped_bundles_run_without_scikit_learn():
    assert "paper" in shipped_names()
    script = (
        "import sys\n"
        "from models.bundle import load_bundle, shipped_names\n"
        "for name in shipped_names():\n"
        "    for head in load_bundle(name).heads.values():\n"
        "        head.probabilities(head.mean[None])\n"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", ["defualt", "", "a\0b"])
def test_an_unknown_model_lists_the_shipped_ones(name):
    with pytest.raises(BundleError, match=r"no model .* paper"):
        load_bundle(name)


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder / DESCRIPTION).write_text('{"format": 3, "all": "different"}')
    with pytest.raises(BundleError, match=r"format 3.*Upgrade"):
        load_bundle(folder)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda d: d["heads"].pop("emotion"), "no emotion head"),
        (lambda d: d["heads"]["fear"]["classes"].reverse(), "classes of the fear head"),
        (lambda d: d["heads"]["fear"]["features"].pop(), "wrong shape"),
        (lambda d: d["heads"].update(extra=d["heads"]["fear"]), "disagree about 'extra'"),
        (lambda d: d.update(fear_base_rate=1), "fear_base_rate"),
        (lambda d: d.update(sets="voice24"), r"\$.sets"),
        (lambda d: d.update(fear_baserate=0.5), "unknown field `fear_baserate`"),
    ],
)
def test_an_edited_description_is_refused_with_the_cause(folder, change, complaint):
    edit(folder, change)
    with pytest.raises(BundleError, match=f"damaged: .*{complaint}"):
        load_bundle(folder)


@pytest.mark.parametrize(
    ("name", "value"), [("k", np.array([1000])), ("points", np.full((60, 2), np.nan))]
)
def test_arrays_that_cannot_run_are_refused_even_with_a_good_checksum(folder, name, value):
    arrays = safetensors.numpy.load_file(folder / ARRAYS) | {f"heads/fear/{name}": value}
    (folder / ARRAYS).write_bytes(content := safetensors.numpy.save(arrays))
    edit(folder, lambda d: d.update(arrays_crc32=zlib.crc32(content)))
    with pytest.raises(BundleError, match=f"damaged: .*{name}"):
        load_bundle(folder)


def test_a_missing_file_is_named(folder):
    (folder / ARRAYS).unlink()
    with pytest.raises(BundleError, match=f"cannot read .*{ARRAYS}"):
        load_bundle(folder)


@pytest.mark.parametrize("name", [ARRAYS, DESCRIPTION])
def test_an_oversized_file_is_refused(folder, name):
    os.truncate(folder / name, 2**33)
    with pytest.raises(BundleError, match="too large"):
        load_bundle(folder)


@settings(max_examples=200)
@given(st.sampled_from([ARRAYS, DESCRIPTION]), st.floats(0, 0.999), st.none() | st.integers(1, 255))
def test_any_damage_is_refused_or_harmless(tmp_path_factory, name, where, flip):
    folder = tmp_path_factory.getbasetemp() / "damaged"
    save_bundle(BUNDLE, folder)
    content = bytearray((folder / name).read_bytes())
    place = int(where * len(content))
    if flip:
        content[place] ^= flip
    (folder / name).write_bytes(content if flip else content[:place])
    try:
        loaded = load_bundle(folder)
    except BundleError as error:
        assert str(folder) in str(error)
    else:
        assert name == DESCRIPTION  # a letter of a name, say
        assert (loaded.heads["fear"].scores(X) == BUNDLE.heads["fear"].scores(X)).all()


def test_a_failed_save_leaves_the_old_bundle(folder):
    (folder / f"{DESCRIPTION}.new").mkdir()
    other = Bundle(name="new", heads=BUNDLE.heads, sets=(), fear_base_rate=0.5)
    with pytest.raises(BundleError, match="cannot write"):
        save_bundle(other, folder)
    assert load_bundle(folder).name == "mine"


def test_a_users_model_cannot_hide_behind_a_shipped_name_or_a_file(folder):
    assert check_destination(folder / "new" / "ward") == "ward"
    with pytest.raises(BundleError, match='cannot be named "paper"'):
        check_destination(folder / "paper")
    with pytest.raises(BundleError, match="no writable folder"):
        check_destination(folder / ARRAYS / "ward")
