"""The dashboard and the report, on 20 rooms with a year of history. Needs 2 GB of free disk.

Run from the project's root: python -m benchmarks.dashboard
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from msgspec.structs import replace
from playwright.sync_api import Browser, sync_playwright

from benchmarks.measuring import hardware, show
from streamer.events import Alert, Event, utc
from streamer.log.journal import Journal
from streamer.node import Node
from tests.streamer.web.ward import (
    CHROMIUM,
    IN_FULL,
    OFFLINE,
    dashboard_of,
    store_months,
    utterance,
    ward_settings,
)
from tests.streamer.wellbeing.simulation import Story

ROOMS = [f"room-{number}" for number in range(1, 21)]
UTTERANCES_A_DAY = 1000
RETAINED_DAYS = 90
SUMMED_DAYS = 365
EVENTS = 60
LOADS = 3

# The time of the first frame that shows an element, by the clock that Python reads too.
WATCH_FOR = """selector => { window.shown = new Promise(resolve => {
    const look = () => document.querySelector(selector)
        ? setTimeout(() => resolve([Date.now(), performance.now()]))
        : requestAnimationFrame(look);
    requestAnimationFrame(look);
}) }"""


def fill(data_dir: Path) -> None:
    said = [utterance(room, **IN_FULL) for room in ROOMS]
    a_day = UTTERANCES_A_DAY * len(ROOMS)
    with Journal(data_dir) as journal:
        for day in range(RETAINED_DAYS):
            midnight = time.time() - (RETAINED_DAYS - day) * 86400
            events: list[Event] = [
                replace(said[n % len(ROOMS)], time=utc(midnight + n * 86400 / a_day))
                for n in range(a_day)
            ]
            for room in ROOMS:
                facts = {"id": f"{day}-{room}", "raised_at": events[-1].time, "repeat": 0}
                alert = Alert(
                    node="ward-a",
                    source=room,
                    seq=0,
                    time=events[-1].time,
                    reason="fear",
                    state="raised",
                    **facts,
                )
                events += [alert, replace(alert, state="acknowledged")]
            first = journal.last_seq + 1
            journal.append(replace(event, seq=seq) for seq, event in enumerate(events, first))
        stories = dict.fromkeys(ROOMS, Story()) | {ROOMS[3]: Story(talk=0.4, onset=320)}
        options = {"count": SUMMED_DAYS, "utterances": UTTERANCES_A_DAY}
        store_months(data_dir, stories, last_seq=journal.last_seq, **options)


def time_pages(browser: Browser, url: str, room: str) -> None:
    print("\nFrom the request to the first whole, live frame, in a new tab with an empty cache")
    for name, path, last_part in (
        ("Rooms", "", ".tile"),
        ("A room", f"room?{room}", "#more"),
        ("Alerts", "alerts", "#cases"),
        ("Handover", "handover", "#shift-faults"),
        ("Trends, 12 weeks", "trends", "details"),
        ("Trends, a year", "trends?weeks=52", "details"),
        ("A room's trends, a year", f"trends?weeks=52&{room}", ".scroll + p"),
    ):
        times = []
        for _ in range(LOADS):
            with browser.new_context() as context:
                page = context.new_page()
                page.add_init_script(f"({WATCH_FOR})('[data-link=live] {last_part}')")
                time.sleep(1)  # for Chromium to finish opening its window
                page.goto(url + path)
                times.append(page.evaluate("shown")[1])
        figure = f"median {median(times):.0f} ms, worst {max(times):.0f} ms"
        show(name, figure, "500 ms", max(times) <= 500)


def time_events(browser: Browser, url: str, room: str, node: Node) -> None:
    print("\nFrom the decision, through the log and ZeroMQ, to the frame that shows it")
    for name, path, alarming in (("An alert", "", True), ("An utterance", f"room?{room}", False)):
        page = browser.new_page()
        page.goto(url + path)
        page.wait_for_selector("[data-link=live]")
        times = []
        for count in range(EVENTS):
            time.sleep(0.1 + count % 7 / 100)
            selector = ".call" if alarming else f"#said-{node.journal.last_seq + 1}"
            page.evaluate(WATCH_FOR, selector)
            event, start = utterance(ROOMS[0], **IN_FULL), time.time()
            node.monitor.submit(event)
            if alarming:
                node.monitor.call(event.source, "fear", event.end_s)
            times.append(page.evaluate("shown")[0] - 1000 * start)
            if alarming:
                node.monitor.acknowledge(ROOMS[0], "benchmark")
                page.wait_for_selector(".call", state="detached")
        late = quantiles(times, n=20)[-1]
        figure = f"median {median(times):.0f} ms, 95% {late:.0f} ms, worst {max(times):.0f} ms"
        show(name, figure, "100 ms for 95%", late <= 100)
        page.close()


def time_report(data_dir: Path) -> None:
    print("\nThe whole command")
    for options in ("", "--weeks 52", "--format csv"):
        command = [sys.executable, "-m", "streamer", "report", "--data-dir", str(data_dir)]
        start = time.perf_counter()
        output = subprocess.check_output([*command, *options.split()])
        seconds = time.perf_counter() - start
        figure = f"{seconds:.2f} s for {len(output) / 1e6:.1f} MB"
        show(f"quaver report {options}", figure, "5 s", seconds <= 5)


def main() -> None:
    print(hardware())
    with tempfile.TemporaryDirectory() as folder:
        settings = ward_settings(Path(folder), ROOMS)
        print(f"Writing {len(ROOMS) * UTTERANCES_A_DAY * RETAINED_DAYS:,} utterances", flush=True)
        fill(settings.data_dir)
        with Node(settings) as node, dashboard_of(node) as dashboard, sync_playwright() as driver:
            browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
            with browser.new_context() as context:
                page = context.new_page()
                page.goto(dashboard.url)
                link = page.get_by_role("link", name=ROOMS[0], exact=True).get_attribute("href")
            room = re.sub(r".*\?", "", link or "")
            time_pages(browser, dashboard.url, room)
            time_events(browser, dashboard.url, room, node)
            time_report(settings.data_dir)


if __name__ == "__main__":
    main()
