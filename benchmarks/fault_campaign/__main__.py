"""Strikes real nodes with seeded random faults, while someone cries in every room every 9 s.

Each cry must reach the webhook and MQTT as a call, or be covered by a fault alert of its room
that does; and every event must reach everyone whom it is for. It needs mosquitto and openssl.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from random import Random

from benchmarks.fault_campaign.faults import LANES, SLOT_S, Fault, plan
from benchmarks.fault_campaign.verdict import Span, Verdict
from benchmarks.fault_campaign.ward import Ward
from benchmarks.measuring import hardware, show
from tests.streamer.certificates import make_certificates
from tests.streamer.rig import eventually

SETTLE_S, DRAIN_S, LONGEST_DRAIN_S = 10, 30, 300
ANSWER_EVERY_S = 20
FAILURES = ("missed in silence", "lost", "late in silence", "out of order", "numbers used twice")


def run_ward(ward: Ward, faults: list[Fault]) -> Verdict:
    began = time.time() + SETTLE_S
    end = began + (max(fault.start_s for fault in faults) // SLOT_S + 1) * SLOT_S
    struck: list[tuple[Fault, Span]] = []

    def strike(lane: str) -> None:
        for fault in (fault for fault in faults if fault.lane == lane):
            time.sleep(max(0, began + fault.start_s - time.time()))
            start = time.time()
            LANES[lane][fault.kind](ward, fault)
            struck.append((fault, (start, time.time())))

    with ThreadPoolExecutor(len(LANES)) as pool:
        lanes = [pool.submit(strike, lane) for lane in LANES]
        while time.time() < end:
            time.sleep(ANSWER_EVERY_S)
            for alert in getattr(ward.ask("state"), "alerts", ()):
                if alert.is_call or alert.reason == "log_damaged":
                    ward.ask("acknowledge", alert.id, "staff")
    for lane in lanes:
        lane.result()
    time.sleep(DRAIN_S)
    last_seq = max(event.get("seq", 0) for _, event in ward.received["witness"][-20:])
    with suppress(AssertionError):  # what has not come by then is counted as lost
        eventually(lambda: ward.has_told_all(last_seq) or time.sleep(1), LONGEST_DRAIN_S)
    rooms = {name: room.began for name, room in ward.rooms.items()}
    record = {"began": began, "rooms": rooms, "struck": struck, "received": ward.received}
    (ward.home / "record.json").write_text(json.dumps(record))
    halts = [span for fault, span in struck if fault.kind in ("freeze", "starve", "kill -9")]
    return Verdict(ward, (began, end), halts)


def run(count: int, nodes: int, seed: int, home: Path) -> list[Verdict]:
    certificates = make_certificates(home)

    def run_node(number: int) -> Verdict:
        name, random = f"ward{number}", Random(f"{seed} {number}")
        with Ward(name, home / name, certificates, random) as ward:
            return run_ward(ward, plan(len(range(number, count, nodes)), random))

    with ThreadPoolExecutor(nodes) as pool:
        return list(pool.map(run_node, range(nodes)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--nodes", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a new folder for the nodes' logs and records")
    options = parser.parse_args()
    print(f"{hardware()}; {options.faults} faults, seed {options.seed}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        (home := (options.keep or Path(folder, "wards")).absolute()).mkdir()
        verdicts = run(options.faults, options.nodes, options.seed, home)
    counts = sum((verdict.counts for verdict in verdicts), Counter())
    show("cries", f"{counts['cries']:,}")
    show("delivered as a call", f"{counts['delivered']:,}")
    show("not, but covered by a fault alert", f"{counts['covered']:,}")
    by_chance = counts["delivered, with a fault near"] / max(1, counts["delivered"])
    show("delivered cries that a fault would also cover", f"{by_chance:.0%}")
    show("events", f"{counts['events']:,}")
    show("deliveries lost with a damaged log, and told", f"{counts['lost with the log, and told']}")
    for failure in FAILURES:
        show(failure, f"{counts[failure]}", "0", not counts[failure])
    failures = [failure for verdict in verdicts for failure in verdict.failures]
    print(*failures[:200], sep="\n")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
