"""What staff see and do, in Chromium."""

import re
import time
from datetime import datetime

import pytest
from playwright.sync_api import expect

from streamer.client import Client
from streamer.log.journal import Journal
from streamer.node import Node
from tests.streamer.rig import eventually, quaver
from tests.streamer.web.ward import (
    IN_FULL,
    cry,
    dashboard_of,
    exported,
    store_months,
    tile,
    utterance,
    ward_settings,
)
from tests.streamer.wellbeing.simulation import Story

A4_PX = 688  # between the margins
COUNT_NOTES = """
window.notes = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (when) {
  window.notes += this.context.state === "running";
  start.call(this, when);
};
"""


def right_edge(locator):
    return locator.evaluate("element => element.getBoundingClientRect().right")


def open_board(page, dashboard, headline="No alerts"):
    page.goto(dashboard.url)
    expect(page.locator("#headline strong")).to_have_text(headline)
    expect(page.locator("#headline")).to_be_visible()


def test_a_tile_shows_state_level_and_time_since_speech(page, node, dashboard):
    open_board(page, dashboard)
    expect(page.locator(".tile h2")).to_have_text(["room-2", "room-10"])
    room = tile(page, "room-2")
    expect(room).to_contain_text("Listening")
    expect(room).to_contain_text("No speech lately")
    expect(room.get_by_role("meter")).to_have_attribute("aria-valuenow", re.compile(r"^[23]\d$"))
    node.monitor.submit(utterance("room-2", at=time.time() - 200))
    expect(room).to_contain_text("Speech 3 min ago")


def test_an_alert_comes_first_sounds_and_is_acknowledged_by_keyboard(page, node, dashboard):
    page.add_init_script(COUNT_NOTES)
    open_board(page, dashboard)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # the link that skips the header
    assert page.evaluate("notes") == 0

    cry(node, "room-10")
    expect(page.locator("#headline")).to_contain_text("1 room needs someone now")
    expect(page.locator(".tile h2")).to_have_text(["room-10", "room-2"])
    expect(tile(page, "room-10")).to_contain_text("Sounds frightened")
    expect(page).to_have_title(re.compile("needs someone"))
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    eventually(lambda: page.evaluate("notes") > 5)  # it repeats, and meanwhile the page changes
    expect(page.get_by_role("button", name="Acknowledge room-10")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#headline strong")).to_have_text("No alerts")
    assert Client(node.endpoint).state().alerts == []

    page.get_by_role("link", name="Alerts").click()
    expect(page.locator("#cases tbody tr")).to_contain_text(["Acknowledged after"])
    assert page.evaluate("notes") > 5  # the same document, so the browser still lets it sound
    (row,) = exported(page)
    assert (row["source"], row["reason"], row["by"]) == ("room-10", "fear", "dashboard")


def test_a_page_that_the_browser_keeps_mute_says_so(page, dashboard):
    page.add_init_script(
        "AudioContext = class extends AudioContext { constructor() { super(); this.suspend(); } }"
    )
    open_board(page, dashboard)
    page.get_by_role("button", name="Sound is off").click()
    expect(page.locator("#sound-off")).to_be_hidden()


def test_alerts_from_before_the_dashboard_are_shown(page, node):
    for room, reason in (("room-10", "scream"), ("room-2", "calling"), ("room-2", "fear")):
        cry(node, room, reason)
    with dashboard_of(node) as dashboard:
        open_board(page, dashboard, "2 rooms need someone now")
        expect(page.locator(".call h2")).to_have_text(
            ["room-10: scream", "room-2: calling out", "room-2: sounds frightened"]
        )


def test_a_room_is_paused_and_resumed(page, node, dashboard):
    open_board(page, dashboard)
    page.get_by_role("link", name="room-2").click()
    page.get_by_label("How long to pause").select_option("15 minutes")
    page.wait_for_timeout(1200)  # updates must leave the choice alone
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#state")).to_contain_text(re.compile(r"By dashboard, until .*\d\d:\d\d"))
    until = page.locator("#state time").get_attribute("datetime")
    assert datetime.fromisoformat(until).timestamp() - time.time() == pytest.approx(900, abs=60)
    assert node.rooms["room-2"].paused
    page.go_back()
    expect(page.locator("#headline")).to_contain_text("not every room is heard")
    page.get_by_role("button", name="Resume room-2").click()
    expect(tile(page, "room-2")).to_contain_text("Listening")
    assert not node.rooms["room-2"].paused


def test_an_utterance_is_explained_and_deception_appears_nowhere_else(page, node, dashboard):
    open_board(page, dashboard)
    page.get_by_role("link", name="room-2").click()
    expect(page.locator("#timeline")).to_contain_text("No speech")
    cry(node, "room-2", **IN_FULL)
    node.monitor.submit(utterance("room-2", label="joy"))
    rows, detail = page.locator("a.row"), page.locator("#detail")
    expect(rows).to_contain_text([re.compile("Cheerful.*2%", re.S), "Frightened"])
    expect(rows.first.locator("path").last).to_have_attribute("d", re.compile("^M.*L.*M"))
    expect(page.get_by_role("img", name="2 utterances, 1 frightened")).to_be_visible()
    expect(detail).to_contain_text("No calm voice had been enrolled")
    expect(detail).not_to_contain_text("Deception")

    rows.last.click()
    for words in (
        "For 72% Against 8% Cannot tell 20%",
        "For 6% Against 54% Cannot tell 40%",
        "cannot tell you whether someone is lying",
        "right 60 times in 100",
        "More worked up, more unsure.",
    ):
        expect(detail).to_contain_text(words)
    expect(detail.locator(".differences div").first).to_have_text(re.compile(r"Pitch\s+higher"))
    for path in ("", "alerts", "alerts.csv", "trends", "trends.csv", "report"):
        assert not re.search("decepti|lying", page.request.get(dashboard.url + path).text(), re.I)


def test_earlier_speech_is_a_page_away_and_an_alert_is_seen_from_far_down(page, node, dashboard):
    for index in range(40):
        node.monitor.submit(utterance("room-2", label="sadness" if index < 10 else "neutral"))
    open_board(page, dashboard)
    page.get_by_role("link", name="room-2").click()
    earlier = page.get_by_role("link", name="Earlier speech")
    earlier.scroll_into_view_if_needed()
    cry(node, "room-10")
    expect(page.get_by_role("button", name="1 room needs someone now")).to_be_in_viewport()
    earlier.click()
    expect(page.locator("a.row")).to_contain_text(["Sad"] * 10)
    expect(page.locator("a.row")).to_have_count(10)


@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (1280, "light")])
def test_odd_names_stay_text_and_every_view_fits(page, tmp_path, width, scheme):
    names = [
        "<script>alert(1)<",
        '"><img src=x onerror=alert(1)>',
        "=1+1",
        "..",
        "é&#?%" + "w" * 59,
    ]
    settings = ward_settings(tmp_path, names, node="<b>")
    store_months(settings.data_dir, dict.fromkeys(names, Story(talk=0.2, onset=60)), count=90)
    page.set_viewport_size({"width": width, "height": 700})
    page.emulate_media(color_scheme=scheme)

    def follow(name, heading, within="#page"):
        page.locator(within).get_by_role("link", name=name, exact=True).first.click()
        expect(page.locator("h1")).to_contain_text(heading)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("main :is(script, img, b)").count() == 0

    with Node(settings) as node, dashboard_of(node) as dashboard:
        for name in names:
            cry(node, name, **IN_FULL)
        open_board(page, dashboard, "5 rooms need someone now")
        for name in names:
            follow(name, name, "#now")
            expect(page.locator("#detail")).to_contain_text("Chance of fear: 90%")
        table, last_column = page.locator("#timeline"), page.locator("a.row .fear > span")
        assert right_edge(last_column) < right_edge(table)
        follow("Trends", f"Trends in {names[-1]}")
        expect(page.locator("#page")).to_contain_text("Much less talk")
        follow("Rooms", "Rooms", "#nav")
        follow("Handover", "Handover", "#nav")
        for view in ("Alerts", "Trends"):
            follow(view, view, "#nav")
            assert {row["source"] for row in exported(page)} == {*names, "'=1+1"} - {"=1+1"}
        page.goto(dashboard.url + "report")
        expect(page.locator(".overview h3")).to_have_text(sorted(names))
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        ink = page.evaluate("getComputedStyle(document.body).color")
        assert (int(re.findall(r"\d+", ink)[0]) > 128) == (scheme == "dark")
        page.emulate_media(media="print")
        page.set_viewport_size({"width": A4_PX, "height": 700})
        assert right_edge(page.locator(".days").last) <= A4_PX


def test_trends_outlive_retention_and_erasure_reaches_the_dashboard(page, tmp_path):
    settings = ward_settings(tmp_path, ["room"], retention_days=1)
    with Journal(settings.data_dir) as journal:
        journal.append([utterance("room", at=time.time() - 5 * 86400, seconds=6, seq=1)])
    with Node(settings) as node, dashboard_of(node) as dashboard:
        eventually(lambda: not Client(node.endpoint).history("utterance"))
        open_board(page, dashboard)
        page.get_by_role("link", name="Trends").click()
        expect(page.locator(".overview")).to_contain_text("Too early to say")
        rows = exported(page)
        assert [(row["utterances"], row["speech_min"]) for row in rows[:2]] == [
            ("1", "0.1"),
            ("", ""),
        ]
        assert quaver("erase", "room", "--yes", "--data-dir", settings.data_dir).returncode == 0
        assert not any(row["utterances"] == "1" for row in exported(page))
