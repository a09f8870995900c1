"""Who is let in, and what bad requests get."""

import http.client
import re
import socket
import ssl
import unicodedata
from contextlib import closing, suppress
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import StreamerError
from streamer.node import Node
from streamer.settings import load_settings
from streamer.web import app, live, port
from streamer.web.server import Dashboard
from streamer.web.settings import WebSettings
from tests.streamer.web.ward import PASSWORD, dashboard_of, wait_until, ward_settings

PAGES = ["/", "/room", "/alerts", "/alerts.csv", "/trends", "/trends.csv", "/report"]
BUTTONS = ["/acknowledge", "/pause", "/resume"]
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
        wait_until(lambda: "Listening" in ask(dashboard, "/").text)
        yield dashboard


@pytest.fixture(scope="module")
def room(dashboard):
    return {"node": re.search(r"node=(\w+)", ask(dashboard, "/").text)[1], "source": "room"}


@pytest.fixture
def proxied(node, secrets):
    with dashboard_of(node, public_url=PUBLIC, password_file=secrets["password_file"]) as dashboard:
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


def sign_in(dashboard, password=PASSWORD):
    return ask(dashboard, "/login", {"password": password}, Host="ward.example", Origin=PUBLIC)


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
    assert response.status == 403 and "password_file" in response.text


def test_pages_are_neither_stored_nor_framed(dashboard):
    for path in ("/", "/report", "/trends.csv"):
        response = ask(dashboard, path)
        assert response.getheader("Cache-Control") == "no-store"
        assert "frame-ancestors 'none'" in response.getheader("Content-Security-Policy")


def test_behind_a_proxy_everything_needs_the_login(proxied, room):
    for cookie in (None, "quaver=", "quaver=9999999999.00", "quaver=é.é"):
        for path in [*PAGES, "/static/../trends"]:
            assert ask(proxied, path, Cookie=cookie).status in (303, 403, 404)
        assert ask(proxied, "/", Cookie=cookie, **UPGRADE).status == 303
        assert {ask(proxied, path, room, Cookie=cookie).status for path in BUTTONS} == {401}
    cookie = sign_in(proxied, unicodedata.normalize("NFD", PASSWORD)).getheader("Set-Cookie")
    assert "Secure" in cookie
    headers = {"Cookie": cookie.partition(";")[0], "Origin": PUBLIC, **UPGRADE}
    assert ask(proxied, "/", Host="ward.example", **headers).status == 101
    assert ask(proxied, "/", Host="other.example", **headers).status == 403


def test_a_login_outlives_a_restart_but_not_its_password_or_its_month(
    node, proxied, secrets, tmp_path, monkeypatch
):
    cookie = sign_in(proxied).getheader("Set-Cookie").partition(";")[0]
    changed = tmp_path / "password"
    changed.touch(0o600)
    changed.write_text("another password altogether")
    for file, status in ((secrets["password_file"], 200), (changed, 303)):
        with dashboard_of(node, password_file=file) as restarted:
            assert ask(restarted, "/", Cookie=cookie).status == status
    monkeypatch.setattr("streamer.web.login.SESSION_S", -1)
    expired = sign_in(proxied).getheader("Set-Cookie").partition(";")[0]
    assert ask(proxied, "/", Cookie=expired).status == 303


def test_guessing_is_slowed_and_signs_nobody_out(proxied):
    cookie = sign_in(proxied).getheader("Set-Cookie").partition(";")[0]
    assert [sign_in(proxied, f"guess {n}").status for n in range(6)] == [401] * 5 + [429]
    assert sign_in(proxied).status == 429
    assert ask(proxied, "/", Cookie=cookie).status == 200


def test_its_own_tls_shows_the_certificate_and_speaks_no_plain_http(node, secrets):
    with dashboard_of(node, **secrets) as dashboard:
        trust = ssl.create_default_context(cafile=secrets["certificate"])
        with closing(
            http.client.HTTPSConnection("127.0.0.1", dashboard.port, context=trust)
        ) as link:
            link.request("GET", "/login")
            assert link.getresponse().status == 200
        with pytest.raises(ConnectionError):
            ask(dashboard, "/login")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('host = "0.0.0.0"', "needs a login and TLS"),
        ('host = ""', "needs a login and TLS"),
        ('host = "::"\npassword_file = "p"\npublic_url = "https://a"', "needs a login and TLS"),
        (
            'host = "::"\ncertificate = "c"\nprivate_key = "k"\npublic_url = "https://a"',
            "password_file",
        ),
        ('public_url = "http://a"\npassword_file = "p"', "https://"),
        ('public_url = "https://a/quaver"\npassword_file = "p"', "write `public_url` like"),
        ('certificate = "c"', "private_key"),
    ],
)
def test_unsafe_settings_are_refused(tmp_path, table, cause):
    (tmp_path / "quaver.toml").write_text(f"[web]\n{table}")
    with pytest.raises(StreamerError, match=cause):
        load_settings(tmp_path / "quaver.toml", data_dir=tmp_path)


@pytest.mark.parametrize(
    ("content", "mode", "cause"),
    [
        (b"short", 0o600, "12 to 256"),
        (b"two lines, each long\nenough to pass", 0o600, "one line"),
        (PASSWORD.encode("utf-16"), 0o600, "UTF-8"),
        (PASSWORD.encode(), 0o644, "chmod 600"),
    ],
)
def test_a_bad_password_file_is_named_at_the_start(node, tmp_path, content, mode, cause):
    path = tmp_path / "password"
    path.write_bytes(content)
    path.chmod(mode)
    with pytest.raises(StreamerError, match=cause), dashboard_of(node, password_file=path):
        pass


def test_a_taken_port_a_wrong_key_and_a_bad_endpoint_are_named(node, dashboard, secrets, tmp_path):
    for settings, endpoint, cause in (
        (WebSettings(dashboard.port), node.endpoint, "already in use"),
        (WebSettings(0, **secrets | {"private_key": secrets["certificate"]}), node.endpoint, "PEM"),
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
NAMES = st.sampled_from(["node", "source", "seq", "before", "weeks", "id", "seconds"])


@pytest.mark.parametrize(
    "path", ["/room", "/trends", "/trends.csv", "/acknowledge", "/resume", "/pause"]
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
        (b"node=" + b"a" * 5000, None, 413),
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


def test_pages_past_the_limit_are_refused_and_closed_ones_make_room(node, monkeypatch):
    monkeypatch.setattr(live, "MOST_PAGES", 1)
    with dashboard_of(node) as dashboard:
        with closing(http.client.HTTPConnection("127.0.0.1", dashboard.port)) as link:
            link.request("GET", "/", headers={"Origin": dashboard.url[:-1], **UPGRADE})
            assert link.getresponse().status == 101
            assert ask(dashboard, "/", **UPGRADE).status == 503
        wait_until(lambda: ask(dashboard, "/", **UPGRADE).status == 101)


def test_connections_past_the_limit_are_dropped_and_idle_ones_make_room(node, monkeypatch):
    monkeypatch.setattr(port, "MOST_CONNECTIONS", 1)
    monkeypatch.setattr(app, "IDLE_S", 2)
    with (
        dashboard_of(node) as dashboard,
        socket.create_connection(("127.0.0.1", dashboard.port), 30) as idle,
    ):
        with pytest.raises(ConnectionError):
            ask(dashboard, "/")
        assert idle.recv(1) == b""
        assert ask(dashboard, "/").status == 200
