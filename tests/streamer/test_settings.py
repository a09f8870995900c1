import re
import shutil
import subprocess
from contextlib import suppress

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamer.cli.control import parse_duration
from streamer.errors import StreamerError
from streamer.names import check_name, derive_name
from streamer.net.endpoints import Endpoint
from streamer.settings import Settings, load_settings
from streamer.settings.tomlfile import table_keys
from tests.recordings import ROOT

CARE_HOME = (ROOT / "configs" / "care-home.toml").read_text()
SOURCE = '[[sources]]\nname = "a"\n'


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        path = tmp_path / "quaver.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_settings(path, **options)

    return load


def test_the_care_home_example_is_safe(load):
    home = load(CARE_HOME)
    assert (home.model.name, home.model.deception, home.retention_days) == ("accurate", False, 90)
    assert home.uses_keys and home.mqtt.url.startswith("mqtts:") and len(home.sources) > 2


def test_the_interview_example_has_even_odds():
    model = load_settings(ROOT / "configs" / "interview.toml").model
    assert model.fear_base_rate == model.deception_base_rate == 0.5


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_unit_and_finds_it_hardened(tmp_path):
    unit = tmp_path / "quaver.service"
    text = (ROOT / "configs" / "quaver.service").read_text()
    unit.write_text(text.replace("/opt/quaver/bin/quaver", shutil.which("true")))
    verdict = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verdict.returncode == 0 and "quaver.service" not in verdict.stderr
    command = ["systemd-analyze", "security", "--offline=true", "--threshold=25", unit]
    assert subprocess.run(command, capture_output=True).returncode == 0


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text()
    keys = {key for name, table in table_keys(Settings).items() if name != "web" for key in table}
    assert [key for key in keys if not re.search(rf"`\[*{key}\]*`", page)] == []


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CARE_HOME.encode(),
        CARE_HOME.replace("\n", "\r\n"),
        CARE_HOME.replace("\n", "\r"),
        CARE_HOME.replace("= 90", '= "90"').replace("= false", '= "False"'),
    ],
    ids=["bom", "crlf", "cr", "quoted"],
)
def test_a_file_as_people_save_it_means_the_same(load, saved):
    assert load(saved) == load(CARE_HOME)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("retension_days = 9", '`retension_days` is not a setting. Did you mean "retention_days"'),
        ("retention = 9", 'Did you mean "retention_days"'),
        ('Node = "a"', 'Did you mean "node"'),
        ('[[source]]\nname = "a"', 'Did you mean "sources"'),
        (SOURCE * 2 + "chanel = 1", '`sources[2].chanel` is not a setting. Did you mean "channel"'),
        (SOURCE + "retention_days = 9", "It belongs at the top"),
        ("deception = false", "It belongs under [model]"),
        ('model = "accurate"', "write [model] on a line, and `name = ...` under it"),
        ('[sources]\nname = "a"', "write [[sources]]"),
        ('[[sources]]\ndevice = "x"', "`sources[1].name` is missing"),
        ("retention_days = -1", "`retention_days`: expected a number > 0"),
        ("retention_days = nan", "`retention_days`: expected a number"),
        ("retention_days = 90 days", "numbers have a decimal point and no unit"),
        ("[model]\nfear_base_rate = 10", "`model.fear_base_rate`: expected a number < 1"),
        ("keys = True", "`keys`: Invalid value (at"),
        ("node = \u201ca\u201d", "straight quotes"),
        ('node =\u00a0"a"', "no-break space"),
        (SOURCE + 'device = " "', "`sources[1].device` is empty"),
        ('node = "a/b"', "`node`: 'a/b' cannot be a name"),
        ('publish = "5556"', '`publish`: "5556" is not an endpoint'),
        ('timezone = "Europe/Roma"', 'Write it like "Europe/Rome"'),
        ('timezone = "UTC+1"', 'Write it like "Europe/Rome"'),
        (SOURCE * 2, 'two are named "a"'),
        (SOURCE + '[[sources]]\nname = "b"\ndisplay_name = "a"', 'two are named "a"'),
        (SOURCE + 'calls = "fear"', 'a list in [square brackets]. Choose from: "calling", "fear"'),
        ('[mqtt]\nurl = "mqtt://localhost"\nversion = 3.1', "Choose from: 3, 5."),
        (SOURCE + "channel = 0", "`sources[1].channel`: expected a whole number >= 1"),
        (SOURCE + 'device = "x"\nfile = "y"', "`sources[1]`: give only one of"),
        ('[mqtt]\nurl = "broker"', "`mqtt`: the URL must start with mqtts://"),
        ('[mqtt]\nurl = "mqtt://a"\npassword_file = "p"', "`password_file` goes with `username`"),
        ('[mqtt]\nurl = "mqtts://a"\nprivate_key = "k"', "`private_key` goes with `certificate`"),
        ('[webhook]\nurl = "http://a"\nca_file = "c"', "`webhook`: `ca_file` needs TLS"),
        ('[metrics]\nport = 9\nhost = "0.0.0.0"', "Prometheus must show a certificate"),
        ('node = "a"'.encode("utf-16"), "Save it again as UTF-8"),
        pytest.param("#" * 1_000_001, "over 1 MB", id="huge"),
        pytest.param("a = " + "[" * 5000, "`a`", id="deep"),
    ],
)
def test_a_mistake_is_told_by_its_key_with_a_suggestion(load, text, message):
    with pytest.raises(StreamerError, match=re.escape(message)):
        load(text)


@pytest.mark.parametrize(
    "line",
    [
        "url = rtsp://me:hunter2@cam/a",
        'url = "ftp://me:hunter2@cam/a"',
        'url = "rtsp://me:hunter2/x@cam/a"',
        'device = "rtsp://me:hunter2@cam/a"',
        'file = "rtsp://me:hunter2@cam/a"',
    ],
)
def test_no_error_repeats_a_password(load, line):
    with pytest.raises(StreamerError) as error:
        load(SOURCE + line)
    assert "hunter2" not in str(error.value)


def test_paths_count_from_the_file_and_options_win(load, tmp_path):
    (tmp_path / "mine").mkdir()
    text = f'data_dir = "d"\n[model]\nname = "mine"\n{SOURCE}file = "a.wav"'
    loaded = load(text)
    assert (loaded.data_dir, loaded.sources[0].file) == (tmp_path / "d", tmp_path / "a.wav")
    assert loaded.model.name == str(tmp_path / "mine")
    loaded = load(text, data_dir=tmp_path / "e", model="paper")
    assert (loaded.data_dir, loaded.model.name) == (tmp_path / "e", "paper")


VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.text())


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(line=st.integers(0, CARE_HOME.count("\n") - 1), value=VALUES, keep_key=st.booleans())
def test_any_edit_loads_or_is_explained(load, line, value, keep_key):
    lines = CARE_HOME.splitlines()
    key = lines[line].lstrip("# ").partition("=")[0] + "= "
    lines[line] = key + msgspec.json.encode(value).decode() if keep_key else str(value)
    with suppress(StreamerError):
        assert load("\n".join(lines)).node


@given(st.text(), st.integers(0, 3))
def test_a_derived_name_is_legal_and_new(text, clashes):
    taken = []
    for _ in range(clashes + 1):
        taken.append(check_name(derive_name(text, taken)))
    assert len(set(taken)) == len(taken)


@pytest.mark.parametrize(
    ("text", "local"),
    [
        ("tcp://127.0.0.1:1", True),
        (" LOCALHOST:1", True),
        ("tcp://[::1]:1", True),
        ("ipc:///tmp/a", True),
        ("tcp://*:1", False),
        ("tcp://0.0.0.0:1", False),
        ("tcp://[::]:1", False),
        ("tcp://eth0:1", False),
        ("tcp://127.0.0.1.example:1", False),
    ],
)
def test_only_loopback_is_local(text, local):
    assert Endpoint.parse(text).is_local is local


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90s", 90), ("20 Minutes", 1200), ("1h30m", 5400), ("1.5 h", 5400), ("forever", None)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "20", "-1h", "1 month", "5ms", "1,5h"])
def test_an_ambiguous_duration_is_refused(text):
    with pytest.raises(StreamerError, match="is not a time"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("[[sources]]\nname = 'a'\nsensitivity = 'max'", "Choose from: high, low, normal."),
        ("[[sources]]\nname = 'a'\ncalls = ['fear', 'Screams']", 'Did you mean "scream"?'),
        ("[[notify]]\nurl = 'json://127.0.0.1'\nonly = 'call'", 'Did you mean "calls"?'),
        ("[mqtt]\nurl = 'mqtt://127.0.0.1'\nversion = 4", "Choose from: "),
    ],
)
def test_a_wrong_choice_is_answered_with_the_right_ones(tmp_path, text, advice):
    (path := tmp_path / "quaver.toml").write_text(text)
    with pytest.raises(StreamerError, match="is not a choice") as refused:
        load_settings(path)
    assert advice in str(refused.value)
