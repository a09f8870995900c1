from datetime import datetime

import pytest

from streamer.errors import StreamerError
from streamer.settings.hours import check_hours, is_within


@pytest.mark.parametrize(
    ("hours", "utc", "within"),
    [
        ("20:00-07:00", "01-04T19:00", True),
        ("20:00-07:00", "01-04T18:59", False),
        ("20:00-07:00", "01-04T05:59", True),
        ("20:00-07:00", "01-04T06:00", False),
        ("20:00-07:00", "07-04T05:30", False),  # summer time
        ("13.00 \N{EN DASH} 15.00, 20:00-7:00", "01-04T13:30", True),
        ("00:00-24:00", "01-04T22:59", True),
        (None, "01-04T12:00", True),
    ],
)
def test_hours_are_local_and_may_cross_midnight(hours, utc, within):
    when = datetime.fromisoformat(f"2027-{utc}Z").timestamp()
    assert is_within(hours, "Europe/Rome", when) == within


@pytest.mark.parametrize("hours", ["", "20-7", "8pm-7am", "20:00-24:30", "08:00-08:00", "20:00,"])
def test_unclear_hours_are_refused(hours):
    with pytest.raises(StreamerError, match="`hours`"):
        check_hours(hours)
