"""What release 0.1.0 wrote still opens whole."""

import math
from pathlib import Path

import numpy as np
import pytest

from models.analyzer import analyze_file
from models.baseline import enroll, load_baseline
from models.bundle import load_bundle
from models.extractor import measure_file
from models.model import load_model
from tests.recordings import DEMO, DEMO_LINES

RELEASED = Path(__file__).parents[1] / "released"


def test_its_bundle_decides_as_it_did_and_takes_the_gate_of_default():
    expected = {
        "fear": [0.3285, 0.6715],
        "deception": [0.0541, 0.9459],
        "emotion": [0.0239, 0.0411, 0.1412, 0.54, 0.2538],
    }
    model = load_model(RELEASED / "bundle")
    for name, head in model.bundle.heads.items():
        assert head.probabilities(np.array([[300, 4]]))[0] == pytest.approx(
            expected[name], abs=1e-4
        )
    assert (model.fear_base_rate, model.bundle.networks) == (0.2, {})
    assert (
        model.network("gate")["decide"] == load_bundle("default").networks["gate"]["decide"]
    ).all()
    assert len(list(analyze_file(DEMO, model))) == len(DEMO_LINES)


def test_its_baseline_serves_the_shipped_default_in_full(caplog):
    """If this fails, a new student has made every resident's baseline stale."""
    model = load_model("default")
    baseline = load_baseline(RELEASED / "baseline/default.json", model)
    assert baseline.suits(model) and not caplog.text
    plain, judged = (next(analyze_file(DEMO, model, baseline=b)) for b in (None, baseline))
    assert judged.baseline.label == "neutral" and judged.emotion != plain.emotion


def test_its_baseline_is_carried_over_to_nearly_what_enrolling_again_gives():
    model = load_model("default")
    carried = load_baseline(RELEASED / "baseline/default.json", model).means["student"]
    calm = list(measure_file(DEMO, model.measurer))[:3]
    again = enroll(calm * 2, model).means["student"]
    own_spread = min(math.dist(one.features["student"], again) for one in calm)
    assert math.dist(carried, again) < own_spread
