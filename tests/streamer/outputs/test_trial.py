"""`quaver test-alert`."""

import json

from tests.streamer.outputs.servers import ntfy
from tests.streamer.rig import quaver, refusal


def test_a_marked_test_goes_through_every_output(phone, server, broker, closed_port, tmp_path):
    config = tmp_path / "quaver.toml"
    config.write_text(
        f'node = "ward"\n[mqtt]\nurl = "{broker.url}"\n[webhook]\nurl = "http://{server.host}"\n'
        f'[[notify]]\nurl = "json://me:hunter2@127.0.0.1:{closed_port}/hunter2"\n'
        f'[[notify]]\nurl = "{ntfy(phone).url}"\nname = "manager"\nafter_s = 900\n'
    )
    result = quaver("test-alert", "--config", config, "--format", "jsonl")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert {row["output"]: row["result"] for row in rows} == {
        "notify 1": "FAILED",
        "notify 2 (manager)": "arrived",
        "webhook": "arrived",
        "mqtt": "arrived",
    }
    assert result.returncode == 1 and "hunter2" not in result.stdout + result.stderr
    assert [body["title"] for body in phone.bodies()] == ["TEST: ward"]
    assert [body["state"] for body in server.bodies(reason="test")] == ["raised", "acknowledged"]
    assert b"only a test" in broker.until("quaver/alert/ward/", "raised")[-1].payload


def test_having_nothing_to_test_is_an_error():
    assert "nothing to test" in refusal(quaver("test-alert"))
