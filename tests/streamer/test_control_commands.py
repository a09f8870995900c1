"""The commands with which staff answer alerts and steer a room, against a real node."""

import os

import pytest

from tests.streamer.rig import expect, quaver, refusal


def test_alerts_are_listed_answered_and_given_an_outcome_afterwards(station):
    with station.follow() as events:
        station.say(alarming=True)
        alert = expect(events, type="alert")
        listing = quaver("acknowledge")
        assert alert.id in listing.stdout and alert.summary in listing.stdout
        assert "nothing was acknowledged" in refusal(listing)
        assert "already" not in quaver("acknowledge", alert.id, "--by", "Ana").stdout
        assert expect(events, id=alert.id, state="acknowledged").by == "Ana"
        assert "Ana has already answered" in quaver("acknowledge", alert.id, "--by", "Bo").stdout
        assert 'Did you mean "false-alarm"' in refusal(
            quaver("acknowledge", "a", "--outcome=false")
        )
        quaver("acknowledge", "a", "--by=Bo", "--outcome=false-alarm", "--note=snoring", check=True)
        found = expect(events, id=alert.id)
    assert (found.by, found.noted_by) == ("Ana", "Bo")
    assert (found.outcome, found.note) == ("false-alarm", "snoring")
    assert station.client().state().alerts == []


def test_a_pause_lasts_an_hour_and_bears_the_login_name_unless_told_otherwise(station):
    assert "name the source: a, b" in refusal(quaver("pause"))
    assert 'no source is named "c"' in refusal(quaver("pause", "c"))
    quaver("pause", "a", env=os.environ | {"LOGNAME": "ana", "SUDO_USER": ""}, check=True)
    assert station.rooms["a"].paused
    with station.follow() as events:
        station.monitor.report("a", "paused")
        status = expect(events, state="paused", by="ana")
        assert (status.paused_until - status.time).total_seconds() == pytest.approx(3600, abs=60)
        assert quaver("resume", "a", "--by", "Bo").returncode == 0
        assert not station.rooms["a"].paused
        station.monitor.report("a", "listening")
        assert expect(events, action="resume").by == "Bo"


def test_sensitivity_and_the_television_are_set_by_name(station):
    with station.follow() as events:
        assert "a has low sensitivity" in quaver("sensitivity", "a", "--set=Low", "--by=Ana").stdout
        assert expect(events, action="sensitivity", by="Ana").sensitivity == "low"
        quaver("television", "b", "--forget", "--by", "Bo", check=True)
        assert expect(events, action="forget", by="Bo").source == "b"
    assert station.rooms["b"].lessons.get_nowait().forget
