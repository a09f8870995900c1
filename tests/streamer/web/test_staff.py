"""`quaver staff`."""

import pytest

from streamer.errors import StreamerError
from streamer.web.staff import Staff
from tests.streamer.rig import quaver, refusal
from tests.streamer.web.ward import NAME, PASSWORD


def test_staff_are_added_listed_and_removed_and_no_password_is_stored(folder):
    assert quaver("staff", "add", NAME, input=f"\ufeff{PASSWORD}\r\n").returncode == 0
    staff = Staff(folder)
    assert staff.verify(NAME.upper(), f"{PASSWORD} ").name == NAME
    assert staff.verify(NAME, PASSWORD.upper()) is None and staff.verify("Al", PASSWORD) is None
    stored = staff.path.read_text("utf-8")
    assert "$argon2id$" in stored and "four" not in stored
    assert staff.path.stat().st_mode & 0o077 == 0
    assert quaver("staff", "list", "--format", "csv").stdout.splitlines() == ["name", NAME]
    assert f'Did you mean "{NAME}"?' in refusal(quaver("staff", "remove", "Zoe Hart"))
    assert "nobody is left" in quaver("staff", "remove", NAME).stderr
    assert staff.accounts() == []


@pytest.mark.parametrize(
    ("name", "password", "cause"),
    [
        (NAME, "short", "12 to 256"),
        (NAME, "x" * 257, "12 to 256"),
        (NAME, "two lines, each long\nenough to pass", "one line"),
        (" ", PASSWORD, "cannot be a name"),
        ("a\nb", PASSWORD, "cannot be a name"),
    ],
)
def test_a_bad_name_or_password_is_refused_and_stores_nothing(folder, name, password, cause):
    with pytest.raises(StreamerError, match=cause):
        Staff(folder).add(name, password)
    assert not folder.exists()
