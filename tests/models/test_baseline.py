import json
import stat

import msgspec
import numpy as np
import pytest

from dsp.errors import QuaverError
from models.baseline import enroll, load_baseline
from models.extractor import measure_file
from models.model import load_model
from tests.fixed import fixed_model
from tests.recordings import DEMO


@pytest.fixture(scope="module")
def model():
    return fixed_model()


@pytest.fixture(scope="module")
def heard(model):
    return list(measure_file(DEMO, model.measurer))


@pytest.fixture(scope="module")
def baseline(model, heard):
    return enroll(heard[:3] * 2, model)


def test_too_little_speech_is_refused(model, heard):
    with pytest.raises(QuaverError, match="at least 10 s"):
        enroll(heard[:2], model)


def test_a_baseline_is_private_and_opens_whole(model, baseline, tmp_path):
    baseline.save(path := tmp_path / "new/room.json")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert load_baseline(path, model) == baseline


def test_the_rule_model_hears_calm_as_neutral_and_agitation_as_aroused(model, heard, baseline):
    calm, agitated = (model.decide(heard[i], baseline=baseline).baseline for i in (0, -2))
    assert calm.label == "neutral" and abs(calm.z_scores["pm"]) < 1
    assert agitated.variables["aro"] and agitated.z_scores["pm"] > 5


def test_a_baseline_informs_emotion_and_can_never_hide_or_invent_fear(model, heard, baseline):
    plain, judged = ([model.decide(m, baseline=b) for m in heard] for b in (None, baseline))
    assert [each.emotion for each in plain] != [each.emotion for each in judged]
    assert [(r.fear, r.fused) for r in plain] == [(r.fear, r.fused) for r in judged]


def test_a_voice_unlike_the_baseline_is_judged_as_without_one(model, heard, baseline):
    far = {name: (np.array(means) + 30).tolist() for name, means in baseline.means.items()}
    judged = model.decide(heard[0], baseline=msgspec.structs.replace(baseline, means=far))
    assert judged.emotion == model.decide(heard[0]).emotion


def test_another_models_baseline_still_serves_the_rules(model, heard, tmp_path, caplog):
    enroll(heard, load_model("paper")).save(path := tmp_path / "room.json")
    judged = model.decide(heard[0], baseline=load_baseline(path, model))
    assert judged.baseline and judged.emotion == model.decide(heard[0]).emotion
    assert "quaver enroll" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "Upgrade"), ({"spreads": [0] * 24}, "damaged"), ({"means": {}}, "damaged")],
)
def test_a_bad_baseline_is_named(model, baseline, tmp_path, change, message):
    (path := tmp_path / "room.json").write_text(json.dumps(msgspec.to_builtins(baseline) | change))
    with pytest.raises(QuaverError, match=message):
        load_baseline(path, model)
