import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tests.fixed import FIXED_MODEL

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

DATA = Path(__file__).parents[2] / "shared" / "data"

os.environ["QUAVER_MODEL"] = str(FIXED_MODEL)


@pytest.fixture
def shipped(monkeypatch):
    """Commands and nodes use the shipped `default` model, as a user's do."""
    monkeypatch.delenv("QUAVER_MODEL")


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("needs the public corpora in ../shared/data")
    return DATA


@pytest.fixture(autouse=True)
def own_signals():
    """A command run in this process ends by ignoring signals, as its later children would."""
    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM
    handlers = {number: signal.getsignal(number) for number in numbers}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)
