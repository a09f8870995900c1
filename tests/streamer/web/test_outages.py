"""Nothing that has gone quiet may look calm. Each command runs as a process of its own."""

import re
import signal
import sys
import threading
from contextlib import ExitStack
from datetime import date, timedelta

from msgspec.structs import replace
from playwright.sync_api import expect

from streamer.datadir.keys import Keyring
from streamer.errors import StreamerError
from streamer.messages.reasons import REASONS
from streamer.node import Node
from streamer.settings.source import SourceSettings
from streamer.settings.web import WebSettings
from streamer.web import trends
from streamer.web.server import Dashboard
from tests.streamer.outputs.servers import WebServer, ntfy
from tests.streamer.rig import eventually
from tests.streamer.web.ward import (
    announced,
    cry,
    dashboard_of,
    open_page,
    running_quaver,
    store_months,
    tile,
    ward_settings,
)
from tests.streamer.wellbeing.simulation import Story


def expect_nothing_calm(page):
    expect(page.get_by_text("No alerts").locator("visible=true")).to_have_count(0)
    expect(page.get_by_text("Listening").locator("visible=true")).to_have_count(0)
    expect(page.get_by_role("meter")).to_have_count(0)


def test_the_demo_is_heard_and_a_frozen_link_is_noticed_and_mended(page):
    with running_quaver("demo", "--web", 0) as demo:
        page.goto(announced(demo, "the dashboard is at"))
        page.get_by_role("link", name="synthetic").first.click(timeout=90_000)
        expect(page.locator("a.row").first).to_be_visible()
        page.get_by_role("link", name="Rooms").click()
        expect(page.get_by_role("meter")).to_be_visible()

        demo.send_signal(signal.SIGSTOP)  # the socket stays open, as when Wi-Fi fades
        expect(page.locator("#lost")).to_be_visible()
        expect_nothing_calm(page)
        assert "Connection lost" in page.title()
        demo.send_signal(signal.SIGCONT)
        expect(page.locator("#lost")).to_be_hidden()
        expect(page.get_by_role("meter")).to_be_visible()

        demo.terminate()
        assert demo.wait(30) == 0
        expect(page.locator("#lost")).to_be_visible()


def test_a_page_whose_script_never_ran_is_not_calm(page, dashboard):
    eventually(lambda: "Listening" in page.request.get(dashboard.url).text())
    page.route("**/app.js", lambda route: route.abort())
    page.goto(dashboard.url)
    expect(page.locator("#connecting")).to_be_visible()
    expect_nothing_calm(page)


def test_the_tiles_stay_live_after_going_back_failed(page, node):
    with dashboard_of(node) as dashboard:
        page.goto(dashboard.url + "alerts")
        page.get_by_role("link", name="Rooms").click()
        expect(page.locator(".tile")).to_contain_text(["Listening"] * 2)
    page.go_back()
    expect(page.locator("#problem")).to_contain_text("no connection")
    node.monitor.pause("room-2", 600)
    with dashboard_of(node, port=dashboard.port):
        expect(page.locator(".tile")).to_contain_text(["Paused", "Listening"])
        assert page.locator("#problem").is_hidden()


def test_alerts_do_not_wait_for_slow_trends_and_a_damaged_diary_is_named(
    page, node, dashboard, monkeypatch
):
    released = threading.Event()

    def slow_and_damaged(*_):
        released.wait(60)
        raise StreamerError("cannot read diary.db.")

    eventually(lambda: "Listening" in page.request.get(dashboard.url).text())
    monkeypatch.setattr("streamer.client.Client.days", slow_and_damaged)
    page.goto(dashboard.url + "trends", wait_until="commit")
    cry(node, "room-2")
    try:
        expect(page.locator("[data-link=live] .call")).to_be_visible()
    finally:
        released.set()
    expect(page.locator("#page")).to_contain_text("ward-a has a fault (cannot read diary.db)")


def test_one_of_many_nodes_starts_late_dies_and_returns(page, node, tmp_path):
    other = f"ipc://{tmp_path}/b.sock"
    config = tmp_path / "b.toml"
    config.write_text(
        f'node = "ward-b"\npublish = "{other}"\ndata_dir = "b"\n'
        '[[sources]]\nname = "room-2"\nfile = "hiss.wav"\nloop = true\n'
    )
    headline, tiles = page.locator("#headline strong"), page.locator(".tile")
    with ExitStack() as running:
        arguments = ("--web", 0, "--data-dir", tmp_path / "desk")
        desk = running.enter_context(running_quaver("dashboard", node.endpoint, other, *arguments))
        page.goto(announced(desk, "the dashboard is at"))
        expect(headline).to_have_text("1 monitor is not answering")
        expect(tiles).to_contain_text([other, "ward-a", "ward-a"])

        with running_quaver("listen", "--config", config):
            expect(headline).to_have_text("No alerts", timeout=90_000)
            expect(tiles).to_contain_text(["ward-a", "ward-a", "ward-b"])
        expect(headline).to_have_text("1 room cannot be watched")
        expect(tiles.first).to_contain_text("ward-b Not being heard")

        cry(node, "room-2")
        page.get_by_role("link", name="Trends").click()
        expect(page.locator("#page")).to_contain_text("ward-b is not answering")
        assert "node_did_not_answer" in page.request.get(page.url + ".csv").text()
        page.get_by_role("button", name="Acknowledge room-2").click()
        page.get_by_role("link", name="Rooms").click()

        running.enter_context(running_quaver("listen", "--config", config))
        expect(headline).to_have_text("No alerts")
        desk.terminate()
        assert desk.wait(30) == 0


def test_a_lost_input_stays_a_fault_after_it_is_acknowledged(page, tmp_path, camera):
    with Node(ward_settings(tmp_path, [camera])) as node, dashboard_of(node) as dashboard:
        page.goto(dashboard.url)
        page.get_by_role("button", name="Acknowledge camera").click()
        expect(page.locator(".call")).to_have_count(0)
        expect(page.locator(".tile")).to_contain_text(REASONS["input_lost"].label)
        expect_nothing_calm(page)


def test_a_button_that_fails_says_so_and_the_alert_stays(page, tmp_path):
    with ExitStack() as running:
        node = running.enter_context(Node(ward_settings(tmp_path, ["room"])))
        cry(node, "room")
        with dashboard_of(node) as dashboard:
            page.goto(dashboard.url)
            expect(page.locator(".call")).to_be_visible()
            running.close()
            expect(page.locator(".tile")).to_contain_text("No word for")
            page.get_by_role("button", name="Acknowledge").click()
            expect(page.locator("#problem")).to_contain_text("did not answer")
            expect(page.locator("#headline")).to_contain_text("needs someone")


def test_a_key_that_may_only_read_gets_alerts_and_no_buttons(page, tmp_path):
    settings, desk = ward_settings(tmp_path, ["room"], keys=True), tmp_path / "desk"
    node_key = Keyring(settings.data_dir).create().public
    Keyring(settings.data_dir).allow("desk", Keyring(desk).create().public, control=False)
    with Node(settings) as node:
        Keyring(desk).trust(node.endpoint, node_key)
        cry(node, "room")
        with dashboard_of(node, data_dir=desk) as dashboard:
            page.goto(dashboard.url)
            expect(page.locator(".call")).to_contain_text("may only watch")
            page.locator(".call a").click()
            expect(page.locator("#detail")).to_contain_text("Chance of fear")
            expect(page.locator("main button")).to_have_count(0)


def test_a_dead_microphone_stays_a_fault_throughout_a_restart(phone, tmp_path, camera):
    settings = ward_settings(tmp_path, ["room", camera])
    with ExitStack() as running:
        node = running.enter_context(Node(settings))
        with dashboard_of(node) as dashboard:
            open_page(phone, dashboard)
            phone.get_by_role("button", name="Acknowledge camera").tap()
            expect(phone.locator(".call")).to_have_count(0)
            phone.evaluate("""() => { window.seen = new Set(); new MutationObserver(() => seen.add(
                `${now.dataset.tone} ${document.querySelector("[id$=camera]")?.className}`
            )).observe(main, {subtree: true, childList: true, attributes: true}) }""")
            running.close()
            expect(tile(phone, "room")).to_contain_text("No word for")
            running.enter_context(Node(replace(settings, publish=node.endpoint)))
            expect(tile(phone, "room")).to_contain_text("Listening")
            assert phone.evaluate("[...seen]") == ["fault tile fault"]


def test_every_page_names_a_dead_nodes_rooms_even_after_the_dashboard_restarts(
    phone, node, tmp_path
):
    rose = SourceSettings(name="r", display_name="Rose", file=tmp_path / "hiss.wav", loop=True)
    cry(node, "room-2")
    with ExitStack() as running:
        other = running.enter_context(Node(ward_settings(tmp_path / "b", [rose], node="ward-b")))
        endpoints = [node.endpoint, other.endpoint]
        for is_restart in (False, True):
            with Dashboard(
                WebSettings(0), endpoints, data_dir=tmp_path, remembers=True
            ) as dashboard:
                eventually(lambda: "ward-a" in phone.request.get(dashboard.url).text())
                open_page(phone, dashboard, "room?node=ward-a&source=room-2")
                if not is_restart:
                    eventually(lambda: len(list(tmp_path.glob("nodes/*.json"))) == 2)
                    running.close()
                expect(phone.locator(".call")).to_be_visible()
                expect(phone.locator(".unwatched")).to_have_text(
                    ["ward-b is not answering. Not watched: Rose."]
                )
                phone.get_by_role("link", name="Rooms").tap()
                expect(tile(phone, "Rose")).to_contain_text(
                    re.compile("ward-b.*(Stopped|Not being)", re.S)
                )
                assert (
                    "Nothing could be judged"
                    in phone.request.get(f"{dashboard.url}report?node=ward-b").text()
                )


def test_trends_that_are_left_open_move_on_at_midnight(page, node, dashboard, monkeypatch):
    store_months(node.settings.data_dir, {"room-2": Story()}, count=60)
    open_page(page, dashboard, "trends")
    expect(page.locator("#page")).to_contain_text("No lasting change")
    later = date.today() + timedelta(30)
    monkeypatch.setattr(trends, "today_in", lambda _: later)
    expect(page.locator("#page")).to_contain_text(f"Up to {later.day} {later:%b %Y}")
    expect(page.locator("#page")).to_contain_text("Cannot say")


def test_the_command_tells_its_tiers_and_shows_one_that_cannot_be_reached(page, node, tmp_path):
    hurried = (
        "from streamer import cli; from streamer.outputs import output; "
        "output.FAILING_S = 0; cli.main()"
    )
    with WebServer() as nurse:
        nurse.answer_all(500)
        config = tmp_path / "desk.toml"
        config.write_text(f'data_dir = "desk"\n[[notify]]\nurl = "{ntfy(nurse).url}"\n')
        arguments = ("dashboard", node.endpoint, "--web", 0, "--config", config)
        with running_quaver(*arguments, command=[sys.executable, "-c", hurried]) as desk:
            page.goto(announced(desk, "the dashboard is at") + "alerts")
            cry(node, "room-2", "scream")
            expect(page.locator("#trouble")).to_be_visible()
            nurse.answer_all(200)
            assert "scream" in str(nurse.wait_for()).lower()
            expect(page.locator("#trouble")).to_have_count(0)
