"""A whole node in this process, with its real sources and analyzers."""

from models.alert_policy import Rule
from streamer import subscribe
from streamer.node import Node
from streamer.settings import Settings
from tests.streamer.rig import until

# In place of fear's rule, it makes a call of all speech, whatever the model and its tuning.
ALWAYS = Rule(threshold=-1e9, step=0)


def node_of(folder, *sources, fast=False, **more):
    settings = Settings(data_dir=folder, publish="tcp://127.0.0.1:*", sources=list(sources), **more)
    return Node(settings, fast=fast)


def follow(node):
    return subscribe(node.endpoint, since=0, periodic=False, notices=False)


def play(folder, *sources, **more):
    with node_of(folder, *sources, fast=True, **more) as node, follow(node) as events:
        node.wait()
        node.stop()
        return until(events, seq=node.journal.last_seq)


def spoken(events, source=None):
    return [e for e in events if e.type == "utterance" and source in (None, e.source)]


def states(events):
    return [event.state for event in events if event.type == "status"]


def alerts(events, state="raised"):
    return [event.reason for event in events if event.type == "alert" and event.state == state]
