"""One tap is one action, on what was under the finger before the page moved. On a phone."""

import pytest
from playwright.sync_api import expect

from streamer.client import Client
from tests.streamer.rig import eventually
from tests.streamer.web.ward import cry, open_page

# The page's own clock is read, so that a busy machine cannot stretch the gaps between touches.
CLOCK = "performance.timeOrigin + performance.now()"
ON_SHOWING = f"""selector => {{ window.shownAt = new Promise(resolve => new MutationObserver(
    () => document.querySelector(selector) && resolve({CLOCK})
).observe(document.body, {{childList: true, subtree: true}})) }}"""


class Finger:
    def __init__(self, page):
        self._page = page
        self._browser = page.context.new_cdp_session(page)
        self.actions = []
        page.on("request", lambda ask: ask.method == "POST" and self._note(ask))

    def aim(self, name, height=0.5):
        button = self._page.get_by_role("button", name=name).first
        button.tap(trial=True)  # waits until it has stood still
        box = button.bounding_box()
        self._point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] * height}

    def down(self, at_ms=None):
        self.touched_ms = at_ms or self._page.evaluate(CLOCK)
        self._send("touchStart", [self._point], self.touched_ms)

    def up(self):
        self._send("touchEnd", [], self.touched_ms + 40)

    def tap(self, at_ms=None):
        self.down(at_ms)
        self.up()

    def finish(self):
        """What it has done. A request of the page's own is sent after any that a tap caused."""
        self._page.evaluate("new Promise(next => setTimeout(next)).then(() => fetch('/session'))")
        return self.actions

    def _note(self, request):
        self.actions.append((request.url.rpartition("/")[2], request.post_data_json.get("source")))

    def _send(self, kind, points, at_ms):
        touch = {"type": kind, "touchPoints": points, "timestamp": at_ms / 1000}
        self._browser.send("Input.dispatchTouchEvent", touch)


@pytest.fixture
def finger(phone):
    return Finger(phone)


def pause(node, *rooms):
    for room in rooms:
        node.monitor.pause(room, 600, "Ben")


@pytest.mark.parametrize(("path", "gap_ms"), [("room?node=ward-a&source=room-2", 250), ("", 700)])
def test_a_double_tap_on_acknowledge_does_nothing_else(
    phone, finger, node, dashboard, path, gap_ms
):
    pause(node, "room-10")
    for reason in ("fear", "scream"):
        cry(node, "room-2", reason)
    eventually(lambda: "Acknowledge" in phone.request.get(dashboard.url).text())
    open_page(phone, dashboard, path)
    finger.aim("Acknowledge", height=0.9)
    finger.tap()
    expect(phone.locator(".call")).to_have_count(1)
    finger.tap(finger.touched_ms + gap_ms)
    assert finger.finish() == [("acknowledge", None)]


def test_a_double_tap_on_pause_or_resume_does_not_undo_itself(phone, finger, node, dashboard):
    eventually(lambda: "Listening" in phone.request.get(dashboard.url).text())
    open_page(phone, dashboard, "room?node=ward-a&source=room-2")
    for button, state in (("Pause", "Paused"), ("Resume", "Listening")):
        finger.aim(button)
        finger.tap()
        expect(phone.locator("#state")).to_contain_text(state)
        finger.tap(finger.touched_ms + 250)
    assert finger.finish() == [("pause", "room-2"), ("resume", "room-2")]


def test_a_double_tap_on_resume_leaves_the_next_room_paused(phone, finger, node, dashboard):
    pause(node, "room-2", "room-10")
    open_page(phone, dashboard)
    finger.aim("Resume room-10")
    finger.aim("Resume room-2")
    finger.tap()
    expect(phone.get_by_role("button", name="Resume")).to_have_count(1)
    finger.tap(finger.touched_ms + 250)
    assert finger.finish() == [("resume", "room-2")]


@pytest.mark.parametrize("is_down", [False, True], ids=["on its way", "already down"])
def test_a_tap_on_resume_resumes_though_an_alert_has_just_taken_its_place(
    phone, finger, node, dashboard, is_down
):
    pause(node, "room-2")
    open_page(phone, dashboard)
    finger.aim("Resume room-2")
    phone.evaluate(ON_SHOWING, ".call")
    if is_down:
        finger.down()
    cry(node, "room-10")
    shown_ms = phone.evaluate("shownAt")
    if not is_down:
        finger.down(shown_ms + 150)
    finger.up()
    assert finger.finish() == [("resume", "room-2")]
    assert [alert.state for alert in Client(node.endpoint).state().alerts] == ["raised"]


def test_a_tap_on_an_alert_that_someone_else_has_just_answered_spares_the_next(
    phone, finger, node, dashboard
):
    for room in ("room-2", "room-10"):
        cry(node, room)
    open_page(phone, dashboard)
    finger.aim("Acknowledge room-2")
    phone.evaluate(ON_SHOWING, ".call:first-of-type a[href*=room-10]")
    node.monitor.acknowledge("room-2", "Ben")
    finger.tap(phone.evaluate("shownAt") + 150)
    assert finger.finish() == []
    finger.aim("Acknowledge room-10")
    finger.tap()
    expect(phone.locator(".call")).to_have_count(0)


def test_scrolling_between_two_moves_does_not_mislead_a_tap(phone, finger, node, dashboard):
    pause(node, "room-2")
    phone.set_viewport_size({"width": 390, "height": 330})
    open_page(phone, dashboard)
    finger.aim("Resume room-2")
    moved_ms = phone.evaluate(f"""async () => {{
        const {{ whileWatchingTaps }} = await import("/static/taps.js");
        const move = () => whileWatchingTaps(() => main.append(document.createElement("button")));
        const away = scrollY >= 60 ? -60 : 60; // aiming may or may not have scrolled
        scrollBy(0, away); move(); scrollBy(0, -away); move();
        return {CLOCK};
    }}""")
    finger.tap(moved_ms + 100)
    assert finger.finish() == [("resume", "room-2")]
