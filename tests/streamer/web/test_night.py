"""Who did what in the night, and what they found."""

import re

import pytest
from playwright.sync_api import expect

from models.room.room_analyzer import RoomAnalyzer
from streamer.client import Client
from streamer.node import Node
from streamer.settings.source import SourceSettings
from tests.streamer.rig import eventually, quaver
from tests.streamer.web.ward import (
    NAME,
    cry,
    dashboard_of,
    exported,
    open_page,
    sign_in,
    store_months,
    tile,
    ward_settings,
)
from tests.streamer.wellbeing.simulation import Story

ROOM = "room?node=ward-a&source=room-2"


@pytest.fixture
def signed_in(phone, node, desk):
    with dashboard_of(node, data_dir=desk) as dashboard:
        phone.goto(dashboard.url)
        sign_in(phone)
        expect(tile(phone, "room-2")).to_contain_text("Listening")
        yield dashboard


def press(page, name):
    page.get_by_role("button", name=name).tap()


def false_alerts(node, room, count):
    for _ in range(count):
        cry(node, room)
        node.monitor.acknowledge(room, "Ben", "false-alarm")


def test_a_night_is_answered_by_name_and_handed_over(phone, node, signed_in):
    cry(node, "room-2", "scream")
    press(phone, "Acknowledge room-2")
    expect(phone.locator("#answered")).to_contain_text(f"answered by {NAME}")
    press(phone, "Needed help in room-2")
    expect(phone.locator(".answered")).to_have_count(0)

    phone.get_by_role("link", name="Alerts").tap()
    phone.get_by_role("link", name="Change").tap()
    expect(phone.get_by_label("Needed help")).to_be_checked()
    phone.get_by_label("Note").fill("=<b>Fell</b> by the bed")
    press(phone, "Save")
    expect(phone.locator("#found")).to_contain_text("Needed help. =<b>Fell</b> by the bed")
    phone.get_by_role("link", name="room-2").tap()
    press(phone, "Pause")
    expect(phone.locator("#state")).to_contain_text(f"By {NAME}, until")
    node.monitor.resume("room-2", "Ben")
    cry(node, "room-10", "calling")

    phone.get_by_role("link", name="Handover").tap()
    expect(phone.locator("#totals dd")).to_contain_text(["2", "1", "1", "0"])
    expect(phone.locator("#shift-calls tbody tr")).to_contain_text(
        [re.compile(rf"Scream.*after \d+ s by {NAME}.*Needed help.*Fell", re.S), "Not yet ack"]
    )
    expect(phone.locator("#shift-changes")).to_contain_text(f"Paused by {NAME}. Resumed by Ben at")
    phone.emulate_media(media="print")
    expect(phone.locator("header, #calls, main button").locator("visible=true")).to_have_count(0)
    expect(phone.locator("#shift-calls")).to_be_visible()
    phone.emulate_media(media="screen")
    phone.get_by_role("link", name="Earlier shift").tap()
    expect(phone.locator("#shift-calls")).to_contain_text("None.")

    phone.get_by_role("link", name="Alerts").tap()
    _, row = exported(phone)
    assert (row["by"], row["outcome"], row["note"][:4]) == (NAME, "needed-help", "'=<b")


def test_the_slower_of_two_is_told_who_answered(phone, node, signed_in):
    def after_ben(route):
        node.monitor.acknowledge("room-2", "Ben")
        route.continue_()

    phone.route("**/acknowledge", after_ben)
    cry(node, "room-2")
    press(phone, "Acknowledge room-2")
    expect(phone.locator("#reply")).to_have_text("Ben has already answered this.")
    expect(phone.locator("#problem")).to_be_hidden()


def test_many_false_alerts_bring_an_offer_and_only_staff_lower_the_sensitivity(
    phone, node, signed_in
):
    node.monitor.set_sensitivity("room-2", "high", "Ben")
    false_alerts(node, "room-10", 4)
    false_alerts(node, "room-2", 5)
    phone.get_by_role("link", name="Alerts").tap()
    expect(phone.locator("[data-label='False alerts']")).to_have_text(["5", "4"])
    expect(phone.locator("[data-label='Usual answer']")).to_contain_text([" s", " s"])
    expect(phone.locator(".offer")).to_contain_text(["room-2 has had many false alerts"])
    assert node.rooms["room-2"].sensitivity == "high"
    press(phone, "Lower the sensitivity of room-2 to normal")
    expect(phone.locator(".offer")).to_have_count(0)  # those alerts say nothing of the new level
    phone.get_by_label("Sensitivity of room-10", exact=True).select_option("Low")
    press(phone, "Set the sensitivity of room-10")
    phone.get_by_role("link", name="Rooms").tap()
    expect(tile(phone, "room-10")).to_contain_text("Low sensitivity")
    changes = Client(node.endpoint).history("status", limit=2)
    assert [(each.sensitivity, each.by) for each in changes] == [("low", NAME), ("normal", NAME)]


def test_staff_teach_a_room_its_television_and_make_it_forget(phone, node, signed_in, monkeypatch):
    open_page(phone, signed_in, ROOM)
    phone.get_by_text("Television and sensitivity").tap()
    press(phone, "This is the television")  # the room hears only a hiss
    expect(phone.locator("#problem")).to_contain_text("has not learnt its television")
    lessons = []
    monkeypatch.setattr(RoomAnalyzer, "teach_loudspeaker", lambda _, at_s: not lessons.append(at_s))
    monkeypatch.setattr(RoomAnalyzer, "forget_loudspeaker", lambda _: lessons.append("forget"))
    cry(node, "room-2")
    press(phone, "Acknowledge")
    press(phone, "Television in room-2")
    for button, reply in (("This is the television", "has learnt"), ("Forget the tele", "forgets")):
        press(phone, button)
        expect(phone.locator("#reply")).to_contain_text(reply)
    eventually(lambda: lessons == [12, None, "forget"])
    changes = Client(node.endpoint).history("status", limit=2)
    assert [(each.action, each.by) for each in changes] == [("forget", NAME), ("teach", NAME)]


def test_a_display_name_is_on_every_page_and_erasing_clears_them_all(page, tmp_path):
    hiss = {"file": tmp_path / "hiss.wav", "loop": True}
    settings = ward_settings(tmp_path, [SourceSettings(name="r", display_name="Rose", **hiss)])
    store_months(settings.data_dir, {"r": Story(talk=0.2, onset=60)}, count=90)
    traces = {
        "": "Sounds frightened",
        "room?node=ward-a&source=r": "Chance of fear",
        "alerts": "Not yet acknowledged",
        "handover": "Not yet acknowledged",
        "trends": "Much less talk",
    }
    with Node(settings) as node, dashboard_of(node) as dashboard:
        cry(node, "r")
        eventually(lambda: "Rose" in page.request.get(dashboard.url).text())
        tabs = {path: page.context.new_page() for path in traces}
        for path, tab in tabs.items():
            open_page(tab, dashboard, path)
            expect(tab.locator("#page")).to_contain_text(re.compile(f"Rose.*{traces[path]}", re.S))
        assert quaver("erase", "r", "--yes", "--data-dir", settings.data_dir).returncode == 0
        for path, tab in tabs.items():
            expect(tab.locator("main")).not_to_contain_text(
                re.compile(f"{traces[path]}|sounds frightened", re.I)
            )
        assert len(page.request.get(dashboard.url + "alerts.csv").text().splitlines()) == 1
