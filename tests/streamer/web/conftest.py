import shutil
import socket
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from streamer.node import Node
from streamer.settings.source import SourceSettings
from streamer.web.staff import Staff
from tests.streamer.web.ward import (
    CHROMIUM,
    NAME,
    OFFLINE,
    PASSWORD,
    dashboard_of,
    make_certificate,
    ward_settings,
)

PATIENCE_MS = 30_000


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive these tests
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium on the PATH, or named in $CHROMIUM")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@contextmanager
def checked_page(browser, **device):
    """Fails its test on a script error, a refused style, or a request to another host."""
    with browser.new_context(locale="en-GB", ignore_https_errors=True, **device) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        page.on("request", lambda ask: "//127.0.0.1:" in ask.url or faults.append(ask.url))
        yield page
        assert not faults


@pytest.fixture
def page(browser):
    with checked_page(browser) as page:
        yield page


@pytest.fixture
def phone(browser):
    size = {"width": 390, "height": 844}
    with checked_page(browser, viewport=size, has_touch=True, is_mobile=True) as page:
        yield page


@pytest.fixture
def node(tmp_path):
    with Node(ward_settings(tmp_path, ["room-10", "room-2"])) as node:
        yield node


@pytest.fixture
def camera():
    """A stream whose port is held, and refuses every caller."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield SourceSettings(name="camera", url=f"http://127.0.0.1:{held.getsockname()[1]}/sound")


@pytest.fixture
def dashboard(node):
    with dashboard_of(node) as dashboard:
        yield dashboard


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="session")
def staff_file(tmp_path_factory):
    """Hashing is slow by design, so it is done once."""
    staff = Staff(tmp_path_factory.mktemp("staff"))
    for name in (NAME, "Ben"):
        staff.add(name, PASSWORD)
    return staff.path


@pytest.fixture
def desk(tmp_path, staff_file):
    """A dashboard's data folder, with two members of staff."""
    (tmp_path / "desk").mkdir()
    shutil.copy(staff_file, tmp_path / "desk")
    return tmp_path / "desk"
