"""Nothing that has gone quiet may look calm. Each command runs as a process of its own."""

import signal
import threading
from contextlib import ExitStack

from playwright.sync_api import expect

from streamer.datadir.keys import Keyring
from streamer.errors import StreamerError
from streamer.messages.reasons import REASONS
from streamer.node import Node
from streamer.settings.source import SourceSettings
from tests.streamer.rig import eventually
from tests.streamer.web.ward import (
    cry,
    dashboard_of,
    free_port,
    is_serving,
    quaver,
    ward_settings,
)


def expect_nothing_calm(page):
    expect(page.get_by_text("No alerts").locator("visible=true")).to_have_count(0)
    expect(page.get_by_text("Listening").locator("visible=true")).to_have_count(0)
    expect(page.get_by_role("meter")).to_have_count(0)


def test_the_demo_is_heard_and_a_frozen_link_is_noticed_and_mended(page):
    port = free_port()
    with quaver("demo", "--web", port) as demo:
        eventually(lambda: is_serving(port))
        page.goto(f"http://127.0.0.1:{port}/")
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
    port = free_port()
    with dashboard_of(node, port=port) as dashboard:
        page.goto(dashboard.url + "alerts")
        page.get_by_role("link", name="Rooms").click()
        expect(page.locator(".tile")).to_contain_text(["Listening"] * 2)
    page.go_back()
    expect(page.locator("#problem")).to_contain_text("no connection")
    node.monitor.pause("room-2", 600)
    with dashboard_of(node, port=port):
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
    port, other = free_port(), f"tcp://127.0.0.1:{free_port()}"
    config = tmp_path / "b.toml"
    config.write_text(
        f'node = "ward-b"\npublish = "{other}"\ndata_dir = "b"\n'
        '[[sources]]\nname = "room-2"\nfile = "hiss.wav"\nloop = true\n'
    )
    headline, tiles = page.locator("#headline strong"), page.locator(".tile")
    with ExitStack() as running:
        arguments = ("--web", port, "--data-dir", tmp_path / "desk")
        desk = running.enter_context(quaver("dashboard", node.endpoint, other, *arguments))
        eventually(lambda: is_serving(port))
        page.goto(f"http://127.0.0.1:{port}/")
        expect(headline).to_have_text("1 monitor is not answering")
        expect(tiles).to_contain_text([other, "ward-a", "ward-a"])

        with quaver("listen", "--config", config):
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

        running.enter_context(quaver("listen", "--config", config))
        expect(headline).to_have_text("No alerts")
        desk.terminate()
        assert desk.wait(30) == 0


def test_a_lost_input_stays_a_fault_after_it_is_acknowledged(page, tmp_path):
    camera = SourceSettings(name="camera", url=f"http://127.0.0.1:{free_port()}/sound")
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
