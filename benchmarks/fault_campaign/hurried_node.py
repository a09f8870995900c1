"""`quaver` with its long waits shortened, and two faults that only its own process can have.

Each line of standard input sets both, as JSON: the days that the clock is ahead, and the sources
whose analysis fails.
"""

import io
import json
import threading
import time

from models.alert_policy import RULES
from models.room.room_analyzer import RoomAnalyzer
from streamer.analysis import dead_signal
from streamer.cli import main
from streamer.monitor import source_faults
from streamer.outputs import output
from streamer.outputs.mqtt import event_publisher
from tests.streamer.listening import ALWAYS

# Each cry is one call, so that a missing call is the plumbing's doing.
RULES["fear"] = ALWAYS._replace(rest_s=4)
source_faults.WHOLE_FOR_S = 3
source_faults.SILENT_S = dead_signal.LONGEST_GATING_S = 2
output.SLOW_S = 12
output.FAILING_S = event_publisher.BEAT_S = 3

lines = io.FileIO(0)  # unbuffered, so that the thread holds no lock at exit
orders = json.loads(lines.readline())
true_time, true_feed = time.time, RoomAnalyzer.feed


def feed(analyzer, samples):
    if threading.current_thread().name.removeprefix("listener ") in orders["broken"]:
        raise FloatingPointError("a fault of the campaign")
    return true_feed(analyzer, samples)


def obey() -> None:
    for line in lines:
        orders.update(json.loads(line))


time.time, RoomAnalyzer.feed = lambda: true_time() + 86400 * orders["days"], feed
threading.Thread(target=obey, daemon=True).start()
main()
