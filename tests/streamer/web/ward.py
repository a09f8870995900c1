"""A real node whose rooms hear only a hiss, so that a test decides what is said in them."""

import csv
import datetime as dt
import io
import os
import shutil
import subprocess
import time
import wave
from contextlib import contextmanager

import numpy as np

from streamer.events import Departure, Emotion, Fused, Score, Utterance, Voice, utc
from streamer.settings import AlertSettings, Settings
from streamer.settings.source import SourceSettings
from streamer.settings.web import WebSettings
from streamer.web.server import Dashboard
from streamer.wellbeing.store import connect, merge_days
from tests.streamer.rig import QUAVER
from tests.streamer.wellbeing.simulation import simulate

CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
NAME, PASSWORD = "Zoë Hart", "crème brûlée at four"


def ward_settings(folder, rooms, *, node="ward-a", publish="tcp://127.0.0.1:*", **others):
    folder.mkdir(parents=True, exist_ok=True)
    with wave.open(str(folder / "hiss.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(0).normal(0, 100, 160_000).astype("<i2").tobytes())
    sources = [  # a busy machine is no fault of theirs
        room
        if isinstance(room, SourceSettings)
        else SourceSettings(name=room, file=folder / "hiss.wav", loop=True, sound_lost_s=3600)
        for room in rooms
    ]
    return Settings(
        node=node,
        data_dir=folder / "data",
        publish=publish,
        sources=sources,
        alerts=AlertSettings(input_lost_s=0),
        **others,
    )


def utterance(source, *, fear=0.02, label=None, f0=None, seconds=2.0, at=None, seq=0, **others):
    label = label or ("fear" if fear >= 0.5 else "neutral")
    f0 = f0 or 170 + 190 * fear
    shares = {"anger": 0.05, "fear": 0.05, "joy": 0.05, "neutral": 0.05, "sadness": 0.05}
    wobble = np.sin(np.linspace(0, 3 + 2 * seconds, 40) + f0) * 0.2 - np.linspace(-0.1, 0.1, 40)
    contour = [0 if n % 13 in (9, 10) else int(hz) for n, hz in enumerate(f0 * np.exp(wobble))]
    fields = {"node": "ward-a", "deception": None, "fused": None, "baseline": None, **others}
    return Utterance(
        source=source,
        seq=seq,
        time=utc(at or time.time() - seconds),
        start_s=10.0,
        end_s=10.0 + seconds,
        model="default",
        fear=Score(fear, fear >= 0.5, 0.8),
        emotion=Emotion(label, shares | {label: 0.8}),
        voice=Voice(f0, -24.0, 22.0, [], 2.6, 3.9, contour),
        **fields,
    )


def cry(node, source, reason="fear", **sound):
    """A frightened utterance, and the call that it raises."""
    node.monitor.submit(said := utterance(source, **{"fear": 0.9, **sound}))
    node.monitor.call(source, reason, said.end_s)
    node.monitor.flush()


# The example of the design: with fear at 0.9, equations 1 to 3 give these.
IN_FULL = {
    "fear": 0.9,
    "deception": Score(0.1, False, 0.6),
    "fused": Fused("low", {"none": 0.1332, "low": 0.6536, "high": 0.2132}),
    "baseline": Departure(
        "fear",
        {"aro": True, "ins": True, "pos": False, "neg": False, "dep": False},
        {"pm": 3.4, "pv": 1.3, "sprate": 2.2, "sdm": -1.2, "jittastd": 1.7, "cppm": -0.4},
    ),
}


def store_months(data_dir, stories, *, count=182, last_seq=0, **options):
    """Give each room its story's days, ending yesterday."""
    first_day = dt.date.today() - dt.timedelta(count)
    database = connect(data_dir)
    for seed, (source, story) in enumerate(stories.items()):
        days = simulate(
            story, seed=seed, count=count, source=source, first_day=first_day, **options
        )
        merge_days(database, days, last_seq)
    database.close()


def make_certificate(folder):
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=ward -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-out", "certificate", "-keyout", "private_key"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return {name: folder / name for name in ("certificate", "private_key")}


@contextmanager
def running_quaver(*arguments, command=QUAVER):
    """The command, running until the block ends."""
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, *map(str, arguments)], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def announced(process, words):
    """What a running command says after these words."""
    return next(line for line in process.stderr if words in line).partition(words)[2].strip()


@contextmanager
def dashboard_of(node, *others, data_dir=None, **settings):
    web = WebSettings(**{"port": 0, **settings})
    endpoints = [each.endpoint for each in (node, *others)]
    with Dashboard(web, endpoints, data_dir=data_dir or node.settings.data_dir) as dashboard:
        yield dashboard


def sign_in(page, name=NAME, password=PASSWORD):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


def open_page(page, dashboard, path=""):
    page.goto(dashboard.url + path)
    page.wait_for_selector("[data-link=live]")


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    return list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))


def tile(page, name):
    return page.locator("#tiles .tile").filter(has=page.get_by_role("link", name=name, exact=True))
