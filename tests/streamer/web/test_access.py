"""Who is let in, and what bad requests get."""

import http.client
import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
import unicodedata
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import StreamerError
from streamer.node import Node
from streamer.settings import load_settings
from streamer.settings.web import WebSettings
from streamer.web import app, live, server, server_socket
from streamer.web.server import Dashboard
from streamer.web.staff import Staff
from tests.streamer.rig import eventually
from tests.streamer.web.ward import (
    NAME,
    PASSWORD,
    dashboard_of,
    make_certificate,
    ward_settings,
)

PAGES = ["/", "/room", "/alerts", "/alerts.csv", "/trends", "/trends.csv", "/report"]
PAGES += ["/alert", "/handover"]
BUTTONS = ["/acknowledge", "/pause", "/resume", "/outcome", "/sensitivity", "/television"]
PUBLIC = "https://ward.example"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with Node(ward_settings(tmp_path_factory.mktemp("ward"), ["room"])) as node:
        yield node


@pytest.fixture(scope="module")
def dashboard(node):
    with dashboard_of(node) as dashboard:
        eventually(lambda: "Listening" in ask(dashboard, "/").text)
        yield dashboard


@pytest.fixture(scope="module")
def room(dashboard):
    return {"node": re.search(r"node=(\w+)", ask(dashboard, "/").text)[1], "source": "room"}


@pytest.fixture
def proxied(node, desk):
    with dashboard_of(node, public_url=PUBLIC, data_dir=desk) as dashboard:
        yield dashboard


def ask(dashboard, path, form=None, **headers):
    headers = {"Origin": f"http://127.0.0.1:{dashboard.port}", **headers}
    if form is not None:
        headers.setdefault("Content-Type", "application/x-www-form-urlencoded")
    body = urlencode(form) if isinstance(form, dict) else form
    with closing(http.client.HTTPConnection("127.0.0.1", dashboard.port, timeout=30)) as link:
        sent = {name: value for name, value in headers.items() if value is not None}
        link.request("GET" if form is None else "POST", path, body, sent)
        response = link.getresponse()
        response.text = response.read().decode()
        return response


def sign_in(dashboard, password=PASSWORD, name=NAME, next="/", **headers):
    form = {"name": name, "password": password, "next": next}
    return ask(dashboard, "/login", form, Host="ward.example", Origin=PUBLIC, **headers)


def cookie_of(response):
    return response.getheader("Set-Cookie").partition(";")[0]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:9", "LOCALHOST", "127.0.0.1:80", "[::1]:8080")),
        *((host, 403) for host in ("other.example", "127.0.0.1.other.example", "", "[", "a:b")),
        ("localhost@other.example", 403),
    ],
)
def test_only_this_machines_names_are_answered(dashboard, host, status):
    assert ask(dashboard, "/", Host=host, Origin=None).status in (status, status == 403 and 400)


@pytest.mark.parametrize("origin", [None, "null", "http://other.example", "http://127.0.0.1:1"])
def test_another_site_can_neither_press_nor_listen(node, dashboard, room, origin):
    assert ask(dashboard, "/pause", room, Origin=origin).status == 403
    assert not node.rooms["room"].paused
    assert ask(dashboard, "/", Origin=origin, **UPGRADE).status == 403
    assert ask(dashboard, "/", **UPGRADE).status == 101


def test_a_proxy_without_a_login_is_refused(dashboard):
    response = ask(dashboard, "/", **{"X-Forwarded-For": "192.0.2.7"})
    assert response.status == 403 and "public_url" in response.text
    with socket.create_connection(("127.0.0.1", dashboard.port), 30) as link:
        link.sendall(b"GET / HTTP/1.0\r\nHost: 127.0.0.1:8080\r\nConnection: close\r\n\r\n")
        assert b" 403 " in link.recv(99)  # as a bare `proxy_pass` asks


def test_pages_are_neither_stored_nor_framed(dashboard):
    for path in ("/", "/report", "/trends.csv"):
        response = ask(dashboard, path)
        assert response.getheader("Cache-Control") == "no-store"
        assert "frame-ancestors 'none'" in response.getheader("Content-Security-Policy")


def test_behind_a_proxy_everything_needs_the_login(proxied, room):
    for cookie in (None, "quaver-0=", "quaver-0=../diary.db", "quaver-0=é.é", "quaver-0=42656e."):
        for path in [*PAGES, "/static/../trends"]:
            assert ask(proxied, path, Cookie=cookie).status in (303, 403, 404)
        assert ask(proxied, "/", Cookie=cookie, **UPGRADE).status == 303
        assert {ask(proxied, path, room, Cookie=cookie).status for path in BUTTONS} == {401}
    cookie = sign_in(proxied, unicodedata.normalize("NFD", PASSWORD)).getheader("Set-Cookie")
    assert cookie.startswith("quaver-0=") and "Secure" in cookie
    headers = {"Cookie": cookie.partition(";")[0], "Origin": PUBLIC, **UPGRADE}
    assert ask(proxied, "/", Host="ward.example", **headers).status == 101
    assert ask(proxied, "/", Host="other.example", **headers).status == 403


def test_a_login_outlives_a_restart_but_not_its_month(node, proxied, desk):
    cookie = cookie_of(sign_in(proxied))
    with dashboard_of(node, data_dir=desk) as restarted:
        assert ask(restarted, "/", Cookie=cookie).status == 200
    for unused_days, status in ((29, 200), (29, 200), (31, 303)):
        for file in (desk / "logins").iterdir():
            os.utime(file, (0, file.stat().st_mtime - unused_days * 86400))
        assert ask(proxied, "/alerts", Cookie=cookie).status == status


def test_signing_out_ends_that_login_and_its_live_pages_for_good(node, proxied, desk):
    cookie, other = cookie_of(sign_in(proxied)), cookie_of(sign_in(proxied))
    with closing(http.client.HTTPConnection("127.0.0.1", proxied.port, timeout=30)) as link:
        link.request("GET", "/", headers={"Origin": PUBLIC, "Cookie": cookie, **UPGRADE})
        page = link.sock
        assert b" 101 " in page.recv(99)
        ask(proxied, "/logout", {}, Cookie=cookie)
        with suppress(ConnectionError):
            eventually(lambda: not page.recv(99_999), patience_s=15)  # before its heartbeat would
    with dashboard_of(node, data_dir=desk) as restarted:
        for dashboard in (proxied, restarted):
            assert ask(dashboard, "/", Cookie=cookie).status == 303
            assert ask(dashboard, "/", Cookie=other).status == 200


def test_a_new_password_or_a_removal_signs_out_that_person_alone(proxied, desk):
    zoe, ben = (cookie_of(sign_in(proxied, name=name)) for name in (" zoë hart", "Ben"))
    Staff(desk).add(NAME, PASSWORD)
    assert [ask(proxied, "/", Cookie=cookie).status for cookie in (zoe, ben)] == [303, 200]
    for name in ("ben", NAME):
        Staff(desk).remove(name)
    assert [ask(proxied, "/", Cookie=cookie).status for cookie in (ben, None)] == [303, 303]


def test_the_first_member_of_staff_locks_a_running_dashboard_and_damage_does_not_open_it(
    node, staff_file, tmp_path
):
    with dashboard_of(node, data_dir=tmp_path) as dashboard:
        assert ask(dashboard, "/").status == 200
        shutil.copy(staff_file, tmp_path)
        cookie = cookie_of(ask(dashboard, "/login", {"name": NAME, "password": PASSWORD}))
        assert [ask(dashboard, "/", Cookie=each).status for each in (None, cookie)] == [303, 200]
        Staff(tmp_path).path.write_text("{")
        assert ask(dashboard, "/", Cookie=cookie).status == 303
        assert "staff.json is damaged" in ask(dashboard, "/login").text
    with dashboard_of(node, data_dir=tmp_path) as dashboard:  # nor keep a node from starting
        assert ask(dashboard, "/", Cookie=cookie).status == 303


def test_a_shared_password_leaves_the_dashboard_locked_and_says_what_to_do(node, tmp_path, caplog):
    (tmp_path / "web-password").write_text(PASSWORD)
    for settings in ({"password_file": tmp_path / "web-password"}, {}):  # then, its line deleted
        caplog.clear()
        with dashboard_of(node, data_dir=tmp_path, **settings) as dashboard:
            assert ask(dashboard, "/").status == 303
            assert ask(dashboard, "/login", {"name": "", "password": PASSWORD}).status == 401
            assert "quaver staff add NAME" in ask(dashboard, "/login").text
        assert "quaver staff add NAME" in caplog.text
        assert ("Delete that line" in caplog.text) == bool(settings)


@pytest.mark.parametrize(
    ("asked", "reached"),
    [
        ("/room?node=a&source=b%20c", "/room?node=a&source=b%20c"),
        *((other, "/") for other in ("//other.example", "/\\other.example", "https://a", "/\n")),
    ],
)
def test_signing_in_leads_only_to_the_dashboards_own_pages(dashboard, asked, reached):
    assert ask(dashboard, f"/login?{urlencode({'next': asked})}").getheader("Location") == reached


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/nowhere", {}, 404),
        ("/pause", {}, 405),
        ("/room?node=gone&source=a", {}, 404),
        ("/trends?weeks=0", {}, 400),
        ("/", {"Host": "other.example"}, 403),
    ],
)
def test_every_error_page_has_a_way_back(dashboard, path, headers, status):
    response = ask(dashboard, path, Accept="text/html,*/*", **headers)
    assert response.status == status and 'href="/">Back to the rooms' in response.text


def test_guessing_is_slowed_and_signs_nobody_out(proxied):
    cookie = cookie_of(sign_in(proxied))
    assert [sign_in(proxied, f"guess {n}").status for n in range(6)] == [401] * 5 + [429]
    assert sign_in(proxied).status == 429
    assert sign_in(proxied, **{"X-Forwarded-For": "192.0.2.7, 127.0.0.1"}).status == 429
    assert sign_in(proxied, **{"X-Forwarded-For": "192.0.2.7"}).status == 303
    assert ask(proxied, "/", Cookie=cookie).status == 200


def test_its_own_tls_shows_the_certificate_and_speaks_no_plain_http(node, tls):
    with dashboard_of(node, **tls) as dashboard:
        trust = ssl.create_default_context(cafile=tls["certificate"])
        with closing(
            http.client.HTTPSConnection("127.0.0.1", dashboard.port, context=trust)
        ) as link:
            link.request("GET", "/")
            assert link.getresponse().status == 200
        with pytest.raises(ConnectionError):
            ask(dashboard, "/login")


def test_a_renewed_certificate_is_taken_up_and_half_of_one_is_not(
    node, tls, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(server, "CERTIFICATE_CHECK_S", 0.05)
    renewed = make_certificate(tmp_path)
    files = {name: Path(shutil.copy(tls[name], tmp_path / f"{name}.pem")) for name in renewed}
    with dashboard_of(node, **files) as dashboard:

        def shown():
            return ssl.get_server_certificate(("127.0.0.1", dashboard.port), timeout=30)

        renewed["private_key"].replace(files["private_key"])
        eventually(lambda: "keeps its old certificate" in caplog.text)
        assert shown() == tls["certificate"].read_text()
        renewed["certificate"].replace(files["certificate"])
        eventually(lambda: shown() == files["certificate"].read_text())


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('host = "0.0.0.0"', "needs a login and TLS"),
        ('host = ""', "needs a login and TLS"),
        ('host = "::"\npublic_url = "https://a"', "needs a login and TLS"),
        ('shifts = ["7 pm"]', "24-hour clock"),
        ("shifts = []", "24-hour clock"),
        ('public_url = "http://a"', "https://"),
        ('public_url = "https://a/quaver"', "write `public_url` like"),
        ('certificate = "c"', "private_key"),
    ],
)
def test_unsafe_settings_are_refused(tmp_path, table, cause):
    (tmp_path / "quaver.toml").write_text(f"[web]\n{table}")
    with pytest.raises(StreamerError, match=cause):
        load_settings(tmp_path / "quaver.toml", data_dir=tmp_path)


def test_a_taken_port_a_wrong_key_and_a_bad_endpoint_are_named(node, dashboard, tls, tmp_path):
    for settings, endpoint, cause in (
        (WebSettings(dashboard.port), node.endpoint, "already in use"),
        (WebSettings(0, **tls | {"private_key": tls["certificate"]}), node.endpoint, "PEM"),
        (WebSettings(0), "ward a", "not an endpoint"),
    ):
        with (
            pytest.raises(StreamerError, match=cause),
            Dashboard(settings, [endpoint], data_dir=tmp_path),
        ):
            pass


ODD = st.text(max_size=300) | st.sampled_from(
    ["", "-1", "0", "1e999", "nan", "9" * 30, "null", "\0"]
)
NAMES = st.sampled_from(
    [
        "node",
        "source",
        "seq",
        "before",
        "weeks",
        "id",
        "seconds",
        "at",
        "raised",
        "note",
        "outcome",
        "level",
        "forget",
    ]
)


@pytest.mark.parametrize(
    "path", ["/room", "/trends", "/trends.csv", "/alert", "/handover", *BUTTONS]
)
@given(changes=st.dictionaries(NAMES, ODD, min_size=1, max_size=2))
def test_odd_values_never_break_the_server(dashboard, room, path, changes):
    if path in BUTTONS:
        response = ask(dashboard, path, room | {"id": "none", "source": "none"} | changes)
    else:
        response = ask(dashboard, f"{path}?{urlencode(room | changes)}")
    assert response.status < 500


@pytest.mark.parametrize(
    ("body", "kind", "status"),
    [
        (b"node=" + b"a" * 9000, None, 413),
        (b"node=\xff\xfe", None, 400),
        (b"node=a", "application/x-www-form-urlencoded; charset=nonsense", 400),
        (b"{}", "application/json", 415),
        (b"--x", "multipart/form-data; boundary=x", 415),
    ],
)
def test_a_bad_body_is_refused(dashboard, body, kind, status):
    assert ask(dashboard, "/pause", body, **{"Content-Type": kind} if kind else {}).status == status


def test_malformed_http_harms_nobody_and_fills_no_journal(dashboard, caplog):
    own = "Host: localhost\r\nOrigin: http://localhost\r\n"
    own += "Content-Type: application/x-www-form-urlencoded\r\n"
    for request in (
        "\x16\x03\x01\x02\x00",
        f"GET /{'a' * 100_000} HTTP/1.1\r\n\r\n",
        "GET / HTTP/1.0\r\n\r\n",
        f"GET /static/../../settings.py HTTP/1.1\r\n{own}\r\n",
        f"GET /static/%00 HTTP/1.1\r\n{own}\r\n",
        f"GET /room?node=%ff&source=\xff HTTP/1.1\r\n{own}\r\n",
        f"GET / HTTP/1.1\r\n{own}Upgrade: nonsense\r\n\r\n",
        f"POST /pause HTTP/1.1\r\n{own}Transfer-Encoding: chunked\r\n\r\nzz\r\n",
        f"POST /pause HTTP/1.1\r\n{own}Content-Length: 99\r\n\r\nnode=",
    ):
        with (
            socket.create_connection(("127.0.0.1", dashboard.port), 30) as link,
            suppress(ConnectionError),
        ):
            link.sendall(request.encode("latin-1"))
            if request.endswith("\n"):
                assert re.match(rb"HTTP/1\.\d 4", link.recv(99)), request[:40]
    assert ask(dashboard, "/").status == 200
    assert not caplog.records


@pytest.mark.parametrize(
    "frame",
    [
        b"\x81\x82\0\0\0\0\xff\xfe",
        b"\x83\x80\0\0\0\0",
        b"\x82\xff\0\0\1\0\0\0\0\0\0\0\0\0",
        b"\x80\x81\0\0\0\0a",
    ],
    ids=["not text", "unknown kind", "a terabyte", "an end without a start"],
)
def test_a_malformed_message_closes_its_live_page_alone(dashboard, caplog, frame):
    with closing(http.client.HTTPConnection("127.0.0.1", dashboard.port, timeout=30)) as link:
        link.request("GET", "/", headers={"Origin": dashboard.url[:-1], **UPGRADE})
        assert b" 101 " in link.sock.recv(99)
        link.sock.sendall(frame)
        with suppress(ConnectionError):
            eventually(lambda: not link.sock.recv(99_999), patience_s=15)
    assert ask(dashboard, "/").status == 200
    assert not caplog.records


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])  # 25 hours apart
def test_trends_end_on_the_wards_own_today(node, zone):
    def today():
        return str(datetime.now(ZoneInfo(zone)).date())

    options = {"data_dir": node.settings.data_dir, "timezone": zone}
    with Dashboard(WebSettings(0), [node.endpoint], **options) as dashboard:
        before, name = today(), ask(dashboard, "/trends.csv").getheader("Content-Disposition")
    assert before in name or today() in name


def test_pages_past_the_limit_are_refused_and_closed_ones_make_room(node, monkeypatch):
    monkeypatch.setattr(live, "MOST_PAGES", 1)
    with dashboard_of(node) as dashboard:
        with closing(http.client.HTTPConnection("127.0.0.1", dashboard.port)) as link:
            link.request("GET", "/", headers={"Origin": dashboard.url[:-1], **UPGRADE})
            assert link.getresponse().status == 101
            assert ask(dashboard, "/", **UPGRADE).status == 503
        eventually(lambda: ask(dashboard, "/", **UPGRADE).status == 101)


def test_connections_past_the_limit_are_dropped_and_idle_ones_make_room(node, monkeypatch):
    monkeypatch.setattr(server_socket, "MOST_CONNECTIONS", 1)
    monkeypatch.setattr(app, "IDLE_S", 2)
    with (
        dashboard_of(node) as dashboard,
        socket.create_connection(("127.0.0.1", dashboard.port), 30) as idle,
    ):
        with pytest.raises(ConnectionError):
            ask(dashboard, "/")
        assert idle.recv(1) == b""
        assert ask(dashboard, "/").status == 200


@pytest.mark.skipif(os.geteuid(), reason="only root can become another user")
def test_another_user_of_the_machine_must_sign_in_to_press_a_button(node, dashboard, proxied, room):
    script = (
        "import http.client, os, socket, sys, encodings.idna; os.setuid(65534)\n"
        "host, cookie, form, *paths = sys.argv[1:]\n"
        "headers = {'Origin': f'http://{host}', 'Cookie': cookie}\n"
        "headers['Content-Type'] = 'application/x-www-form-urlencoded'\n"
        "for path in paths:\n"
        "    (link := http.client.HTTPConnection(host)).request('POST', path, form, headers)\n"
        "    print(link.getresponse().status)"
    )

    def press(server, cookie, *buttons):
        form = urlencode(room | {"id": "room", "level": "low"})
        command = [sys.executable, "-c", script, f"127.0.0.1:{server.port}", cookie, form, *buttons]
        return [int(status) for status in subprocess.check_output(command).split()]

    assert press(dashboard, "", *BUTTONS) == [403] * len(BUTTONS)
    assert not node.rooms["room"].paused
    cookie = cookie_of(ask(proxied, "/login", {"name": NAME, "password": PASSWORD}))
    eventually(lambda: press(proxied, cookie, "/resume") == [204])
