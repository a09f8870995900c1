"""Signing in and out in a browser, over the dashboard's own TLS and through nginx."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from streamer.web.staff import Staff
from tests.docs.pages import examples
from tests.recordings import ROOT
from tests.streamer.web.ward import NAME, cry, dashboard_of, sign_in

ROOM = "room?node=ward-a&source=room-2"
NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")


@contextmanager
def nginx(listener, folder, tls, port):
    """With the manual's own `location`. It inherits the socket that it is to listen on."""
    (location,) = [
        e.code for e in examples(ROOT / "docs" / "dashboard.md") if e.language == "nginx"
    ]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        pid nginx.pid; events {{}}
        http {{
            access_log off; {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            server {{
                listen 127.0.0.1:{listener.getsockname()[1]} ssl;
                ssl_certificate {tls["certificate"]}; ssl_certificate_key {tls["private_key"]};
                {location.replace(":8080", f":{port}")}
            }}
        }}""")
    command = [NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off;"]
    inherited = {"env": {"NGINX": f"{listener.fileno()};"}, "pass_fds": [listener.fileno()]}
    with subprocess.Popen(command, **inherited) as process:
        try:
            yield
        finally:
            process.terminate()


def test_signing_in_over_tls_returns_to_the_page_that_was_asked_for(phone, node, desk, tls):
    with dashboard_of(node, data_dir=desk, **tls) as dashboard:
        phone.goto(dashboard.url + ROOM)
        sign_in(phone, password="a wrong guess")
        expect(phone.get_by_role("alert")).to_have_text("Wrong name or password.")
        sign_in(phone)
        expect(phone.locator("h1")).to_contain_text("room-2")
        expect(phone.get_by_role("button", name=f"Sign out {NAME}")).to_be_in_viewport()
        (cookie,) = phone.context.cookies()
        assert cookie["secure"] and cookie["httpOnly"]


@pytest.mark.parametrize("how", ["signing out", "a new password"])
def test_every_tab_clears_and_asks_to_sign_in_after(page, node, desk, how):
    with dashboard_of(node, data_dir=desk) as dashboard:
        page.goto(dashboard.url)
        sign_in(page)
        expect(page.locator("#headline strong")).to_have_text("No alerts")
        tabs = {path: page.context.new_page() for path in (ROOM, "trends?weeks=2", "report")}
        for path, tab in tabs.items():
            tab.goto(dashboard.url + path)
        if how == "signing out":
            page.get_by_role("button", name="Sign out").click()
        else:
            Staff(desk).add(NAME, "another password altogether")
        for tab in (page, *tabs.values()):
            expect(tab.get_by_label("Password")).to_be_visible()
            expect(tab.locator("body")).not_to_contain_text("room-2")
        sign_in(tabs[ROOM], "Ben")
        expect(tabs[ROOM]).to_have_url(dashboard.url + ROOM)


def test_an_export_after_the_login_has_ended_asks_to_sign_in(page, node, desk):
    with dashboard_of(node, data_dir=desk) as dashboard:
        page.goto(dashboard.url + "alerts")
        sign_in(page)
        page.wait_for_selector("[data-link=live]")
        page.context.clear_cookies()  # which the open page cannot know
        page.get_by_role("link", name="Export CSV").click()
        sign_in(page)
        expect(page).to_have_url(dashboard.url + "alerts")


@pytest.mark.skipif(NGINX is None, reason="needs nginx")
def test_behind_nginx_an_alert_arrives_and_is_answered(phone, node, desk, tls, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        public_url = f"https://127.0.0.1:{listener.getsockname()[1]}"
        with (
            dashboard_of(node, data_dir=desk, public_url=public_url) as dashboard,
            nginx(listener, tmp_path, tls, dashboard.port),
        ):
            phone.goto(f"{public_url}/trends")
            sign_in(phone)
            phone.wait_for_selector("[data-link=live]")
            cry(node, "room-2")
            phone.get_by_role("button", name="Acknowledge room-2").tap()
            expect(phone.locator(".call")).to_have_count(0)
            phone.get_by_role("link", name="Alerts").tap()
            expect(phone.locator("#cases")).to_contain_text(f"by {NAME}")
            phone.get_by_role("button", name="Sign out").tap()
            expect(phone.get_by_label("Password")).to_be_visible()
