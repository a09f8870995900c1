import pytest
from playwright.sync_api import expect, sync_playwright

from streamer.node import Node
from tests.streamer.web.ward import (
    CHROMIUM,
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


@pytest.fixture
def page(browser):
    """Fails its test on a script error, a refused style, or a request to another host."""
    with browser.new_context(locale="en-GB", ignore_https_errors=True) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        page.on("request", lambda ask: "//127.0.0.1:" in ask.url or faults.append(ask.url))
        yield page
        assert not faults


@pytest.fixture
def node(tmp_path):
    with Node(ward_settings(tmp_path, ["room-10", "room-2"])) as node:
        yield node


@pytest.fixture
def dashboard(node):
    with dashboard_of(node) as dashboard:
        yield dashboard


@pytest.fixture(scope="session")
def secrets(tmp_path_factory):
    """Settings for a login and TLS."""
    folder = tmp_path_factory.mktemp("secrets")
    files = {"password_file": folder / "password", **make_certificate(folder)}
    files["password_file"].touch(0o600)
    files["password_file"].write_text(f"{PASSWORD}\r\n", encoding="utf-8-sig")  # as Notepad does
    return files
