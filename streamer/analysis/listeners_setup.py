"""From settings to the threads that capture and analyse each source."""

import ctypes
from collections.abc import Mapping, Sequence

from models.room.room_analyzer import warm_up
from streamer.analysis.listener import Listener
from streamer.monitor.loop import Monitor
from streamer.monitor.source_state import SourceState
from streamer.settings import Settings, load_configured_model
from streamer.sources.inputs import group_by_input
from streamer.sources.pump import Pump
from streamer.sources.sound import raw_format

_MOST_ARENAS = -8  # the option of glibc's mallopt


def build_listeners(
    settings: Settings,
    rooms: Mapping[str, SourceState],
    monitor: Monitor,
    *,
    fast: bool,
    attended: Sequence[str],
) -> tuple[list[Pump], list[Listener]]:
    """A pump for each input and a listener for each source, none of them started."""
    for source in settings.sources:
        raw_format(source)  # a mistake in it must not look like an input that is lost
    model = load_configured_model(settings.model)
    warm_up(model)
    _share_one_heap()
    pumps, listeners = [], []
    for group in group_by_input(settings.sources):
        pump = Pump(group, settings.sources, fast=fast, attended=group[0].name in attended)
        pumps.append(pump)
        for source in group:
            listeners.append(Listener(rooms[source.name], pump, model, monitor, settings.data_dir))
    return pumps, listeners


def _share_one_heap() -> None:
    """glibc gives threads up to eight heaps a core, and each keeps megabytes that it has freed."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_MOST_ARENAS, 1)
