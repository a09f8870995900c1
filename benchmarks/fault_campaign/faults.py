"""Each kind of fault, and the seeded plan of when they strike."""

import os
import resource
import signal
import time
from collections.abc import Callable
from functools import partial
from random import Random
from typing import NamedTuple

from benchmarks.fault_campaign.ward import INPUTS, Ward
from streamer.datadir import log_path, memory_path
from tests.streamer.outputs.servers import DRIP
from tests.streamer.rig import children


class Fault(NamedTuple):
    lane: str  # a room, or a part of the node: its faults come one at a time
    kind: str
    start_s: float
    seconds: float
    luck: float  # from 0 to 1, for whatever else is left to chance


def _spoil_input(ward: Ward, fault: Fault) -> None:
    for kind, seconds in ((fault.kind, fault.seconds), (None, 0)):
        ward.rooms[fault.lane].fault = kind
        ward.inputs[fault.lane].show_fault()
        time.sleep(seconds)


def _break_analysis(ward: Ward, fault: Fault) -> None:
    ward.broken.add(fault.lane)
    ward.send_orders()
    time.sleep(fault.seconds)
    ward.broken.remove(fault.lane)
    ward.send_orders()


def _freeze(ward: Ward, fault: Fault) -> None:
    """Starving is freezing, with a moment to run in each second."""
    for seconds in [1] * round(fault.seconds) if fault.kind == "starve" else [fault.seconds]:
        ward.process.send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        ward.process.send_signal(signal.SIGCONT)
        time.sleep(0.005)


def _kill(ward: Ward, fault: Fault) -> None:
    ward.process.kill()
    ward.process.wait()
    if (path := memory_path(ward.data_dir, "room2")).exists() and fault.luck < 0.5:
        os.truncate(path, path.stat().st_size // 2)
    ward.start()


def _kill_capture(ward: Ward, fault: Fault) -> None:
    if captures := children(ward.process.pid):
        os.kill(int(captures[int(fault.luck * len(captures))].name), signal.SIGKILL)


def _spoil_log(ward: Ward, fault: Fault) -> None:
    path = log_path(ward.data_dir)
    if fault.kind == "log deleted":
        path.unlink()
    elif fault.kind == "log truncated":
        os.truncate(path, int(fault.luck * path.stat().st_size))
    else:
        with path.open("r+b") as file:
            file.seek(int(fault.luck * path.stat().st_size) // 4096 * 4096)
            file.write(Random(fault.luck).randbytes(4096))


def _fill_disk(ward: Ward, fault: Fault) -> None:
    """No file may grow past the size of the lock file, which took its space early."""
    size = (ward.data_dir / "events.lock").stat().st_size
    for limit, seconds in ((size, fault.seconds), (resource.RLIM_INFINITY, 0)):
        resource.prlimit(ward.process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
        time.sleep(seconds)


def _jump_clock(ward: Ward, fault: Fault) -> None:
    ward.days_ahead = (-365, -1, 0, 1, 365)[int(5 * fault.luck)]
    ward.send_orders()


def _spoil_webhook(status: int | str, ward: Ward, fault: Fault) -> None:
    ward.webhook_status = status
    time.sleep(fault.seconds)
    ward.webhook_status = 200


def _stop_broker(ward: Ward, fault: Fault) -> None:
    ward.broker.stop()
    time.sleep(fault.seconds)
    ward.broker.start()


def _freeze_broker(ward: Ward, fault: Fault) -> None:
    ward.broker.freeze(True)
    time.sleep(fault.seconds)
    ward.broker.freeze(False)


def _refuse_alerts(ward: Ward, fault: Fault) -> None:
    ward.broker.restrict("pattern readwrite #\npattern deny quaver/alert/#\n")
    time.sleep(fault.seconds)
    ward.broker.restrict("pattern readwrite #\n")


def _spoil_link(ward: Ward, fault: Fault) -> None:
    ward.link.fault = fault.kind
    time.sleep(fault.seconds)
    ward.link.fault = None


Strike = Callable[[Ward, Fault], None]
_DEAD = ("zeros", "constant", "last bit", "repeated buffer")
_LIVE = dict.fromkeys(("outage", "hang", "stall", "slow", "gappy", *_DEAD), _spoil_input)
_ROOM_FAULTS: dict[str, dict[str, Strike]] = {
    "card": _LIVE,
    "rtsp": _LIVE,
    "http": _LIVE,
    "hls": dict.fromkeys(("outage", "certificate"), _spoil_input),
}
LANES: dict[str, dict[str, Strike]] = {
    f"room{number}": _ROOM_FAULTS[kind] | {"analysis fails": _break_analysis}
    for number, kind in enumerate(INPUTS, 1)
} | {
    "process": {
        "freeze": _freeze,
        "starve": _freeze,
        "kill -9": _kill,
        "capture killed": _kill_capture,
        "disk full": _fill_disk,
        "clock jump": _jump_clock,
        **dict.fromkeys(("log deleted", "log truncated", "log page damaged"), _spoil_log),
    },
    "webhook": {f"webhook {how}": partial(_spoil_webhook, how) for how in (400, 401, 503, DRIP)},
    "broker": {
        "broker down": _stop_broker,
        "broker frozen": _freeze_broker,
        "broker refuses alerts": _refuse_alerts,
    },
    "link": dict.fromkeys(("link cut", "link stalled"), _spoil_link),
}
SLOT_S = 36  # each lane has one fault in each slot, so that most have cleared before the next
_SHORTEST_S, _SHORTEST_DEAD_S, _LONGEST_S = 1.5, 7, 14


def plan(count: int, random: Random) -> list[Fault]:
    faults = []
    for number in range(count):
        slot, place = divmod(number, len(LANES))
        lane = list(LANES)[place]
        kind = random.choice(list(LANES[lane]))
        seconds = random.uniform(_SHORTEST_DEAD_S if kind in _DEAD else _SHORTEST_S, _LONGEST_S)
        start_s = slot * SLOT_S + random.uniform(0, SLOT_S - seconds - 1)
        faults.append(Fault(lane, kind, start_s, seconds, random.random()))
    return faults
