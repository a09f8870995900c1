"""A data folder that 0.1.0 wrote. Its last run was on a full disk, and raised a call in room a."""

import shutil

from streamer.datadir.keys import Grant, Keyring
from streamer.messages.notices import Gap
from tests.recordings import ROOT
from tests.streamer.rig import Station, numbers, until


def test_the_log_its_lock_file_and_the_keys_open_whole(folder):
    shutil.copytree(ROOT / "tests/released/node", folder)
    peers = Keyring(folder).peers()
    assert peers.allowed == {"ab" * 32: Grant("desk", control=True)}
    assert peers.trusted == {"tcp://127.0.0.1:5556": "cd" * 32}
    with Station(folder, rooms="abc", keys=True) as node, node.follow() as events:
        seen = until(events, type="gap")
        assert numbers(seen) == list(range(1, 14)) and seen[-1] == Gap("ward", 14, 21, "lost")
        assert {event.origin for event in seen if event.type == "utterance"} == {"room"}
        assert [(e.category, e.cause, e.by, e.summary) for e in seen if e.type == "alert"][:2] == [
            ("call", "new", None, "Someone in a sounds frightened."),
            ("call", None, "nurse", "Someone in a sounds frightened."),
        ]
        calls = {alert.source: alert.id for alert in node.monitor.state.alerts if alert.is_call}
        assert calls == {"a": "f4ede63adf2e", "b": "08913dffd61d"} and node.rooms["c"].paused
        found = node.client().record_outcome(seen[6].id, "Ana", "needed-help")
        assert (found.by, found.outcome) == ("nurse", "needed-help")
