import json
import subprocess
import sys

import jsonschema
import msgspec
import pytest
import zmq

from models import reading
from streamer import events
from tests.recordings import ROOT
from tests.streamer.rig import utterance


def shapes(kind):
    return {field.name: field for field in msgspec.structs.fields(kind)}


@pytest.mark.parametrize("name", ["Score", "Fused", "Emotion", "Voice", "Departure"])
def test_decisions_have_the_fields_of_a_reading(name):
    assert list(shapes(getattr(events, name))) == list(shapes(getattr(reading, name)))


def test_an_utterance_is_a_reading_with_its_place():
    place = {"schema", "node", "source", "seq", "time", "origin"}
    assert set(shapes(events.Utterance)) == set(shapes(reading.Reading)) | place


@pytest.mark.parametrize(("at", "text"), [(0.31, "00:00:00.310Z"), (1, "00:00:01.000Z")])
def test_times_are_utc_to_the_millisecond(at, text):
    assert json.loads(events.encode(utterance(at=at)))["time"] == f"1970-01-01T{text}"


def test_the_published_schema_is_the_generated_one():
    assert json.loads((ROOT / "docs" / "events.schema.json").read_text()) == events.json_schema()


def test_bare_pyzmq_gets_two_frames_that_fit_the_schema(station):
    with zmq.Context.instance().socket(zmq.SUB) as socket:
        socket.rcvtimeo = 30_000
        socket.subscribe("")
        socket.connect(station.endpoint)
        messages = [socket.recv_multipart()]
        station.say(alarming=True)
        station.stop()
        while b'"stopped"' not in messages[-1][1]:
            messages.append(socket.recv_multipart())
    for topic, body in messages:
        event = json.loads(body.decode())
        jsonschema.validate(event, events.json_schema())
        assert topic.decode() == "{type}/{node}/{source}/".format(**event)
        assert event["schema"] == 1
        assert ("seq" in event) != ("last_seq" in event)
    assert {topic.split(b"/")[0] for topic, _ in messages} == {b"utterance", b"status", b"alert"}


def test_the_schema_refuses_a_wrong_event():
    wrong = json.loads(events.encode(utterance())) | {"fear": {"probability": 2}}
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(wrong, events.json_schema())


def test_the_subscriber_works_beside_a_users_own_models_py(station, tmp_path):
    (tmp_path / "models.py").write_text("raise SystemExit('not ours')")
    script = (
        "import sys; from streamer import subscribe\n"
        f"print(next(subscribe({station.endpoint!r})).node)\n"
        "print([name for name in ('dsp', 'models', 'numpy', 'rich') if name in sys.modules])"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.split() == ["ward", "[]"]
