"""Answers "does anyone need me now?" for each room, and for the building."""

from datetime import datetime
from enum import IntEnum
from typing import NamedTuple

from streamer.events import NODE_ITSELF, Alert
from streamer.web import labels
from streamer.web.nodes import Building, Node
from streamer.web.watch import Room
from streamer.wellbeing.room_summary import by_number

LATE_S = 5  # a source holds 8 s of sound, and drops what is later than that
FLOOR_DB = -70


class Tone(IntEnum):
    """Most urgent first. Each has its own words, icon and border as well as a colour."""

    alarm = 0
    fault = 1
    paused = 2
    unsure = 3
    calm = 4


class Tile(NamedTuple):
    node: str  # its key
    place: str  # its name, if there are several
    source: str | None  # None stands for a node none of whose rooms is known
    tone: Tone
    state: str
    note: str
    level: int | None = None  # percent
    can_resume: bool = False


class Call(NamedTuple):
    node: Node
    alert: Alert
    age: str


class Survey(NamedTuple):
    tiles: list[Tile]
    calls: list[Call]  # open alerts that nobody has acknowledged
    faults: list[Call]  # acknowledged, but not over, and shown by no room's tile
    many_nodes: bool

    def count(self, tone: str) -> int:
        return sum(tile.tone is Tone[tone] for tile in self.tiles)


def survey(building: Building) -> Survey:
    many_nodes = len(building.nodes) > 1
    tiles, calls = [], []
    for node in building.nodes:
        place, rooms = node.watch.name if many_nodes else "", node.watch.rooms
        tiles += [tile_of(node, source, place) for source in rooms]
        if not rooms:
            note = "None of its rooms is being heard"
            tiles.append(Tile(node.key, node.watch.name, None, Tone.fault, "Not answering", note))
        now = next((room.now for room in rooms.values()), None)
        calls += [Call(node, alert, _age(alert, now)) for alert in node.watch.alerts.values()]
    tiles.sort(key=lambda tile: (tile.tone, tile.place, by_number(tile.source or "")))
    # Oldest first, so that a new alert does not move the button under someone's finger.
    calls.sort(key=lambda call: (call.alert.reason != "fear", call.alert.raised_at))
    waiting = [call for call in calls if call.alert.state == "raised"]
    faults = [call for call in calls if call not in waiting and call.alert.source == NODE_ITSELF]
    return Survey(tiles, waiting, faults, many_nodes)


def tile_of(node: Node, source: str, place: str = "") -> Tile:
    watch = node.watch
    room = watch.rooms.get(source)
    if room is None:
        return Tile(node.key, place, source, Tone.fault, "Not being heard", "No word from it")
    reasons = {alert.reason for alert in watch.alerts.values() if alert.source == source}
    tone, state, note = _condition(room)
    if tone >= Tone.unsure and (faults := reasons - {"fear"}):
        tone, state = Tone.fault, labels.REASONS[min(faults)]
    if tone >= Tone.unsure and not watch.alerts_known:
        tone, state = Tone.fault, "Cannot check for alerts"
    if "fear" in reasons:
        note = note if tone is Tone.calm or room.is_quiet else state
        tone, state = Tone.alarm, labels.REASONS["fear"]
    is_live = not room.is_quiet
    level_db = room.status.level_db if is_live and room.status.state == "listening" else None
    level = None if level_db is None else round(min(max(100 - 100 * level_db / FLOOR_DB, 0), 100))
    can_resume = is_live and room.status.state == "paused" and watch.may_control
    return Tile(node.key, place, source, tone, state, note, level, can_resume)


def _condition(room: Room) -> tuple[Tone, str, str]:
    status, now = room.status, room.now
    if room.is_quiet:
        note = f"No word for {labels.duration((now - status.time).total_seconds())}"
        return Tone.fault, "Stopped" if status.state == "stopped" else "Not being heard", note
    match status.state:
        case "stopped":
            return Tone.fault, "Stopped", _last_speech(room)
        case "input_lost":
            return Tone.fault, labels.REASONS["input_lost"], _last_speech(room)
        case "paused" if status.paused_until:
            left_s = (status.paused_until - now).total_seconds()
            return Tone.paused, "Paused", f"For another {labels.duration(left_s)}"
        case "paused":
            return Tone.paused, "Paused", "Until someone resumes it"
        case "silent":
            return Tone.unsure, "No sound", _last_speech(room)
    if status.lag_s > LATE_S:
        return Tone.fault, "Running late", f"Alerts come {labels.duration(status.lag_s)} late"
    if room.is_patchy:
        return Tone.unsure, "Sound is breaking up", _last_speech(room)
    return Tone.calm, "Listening", _last_speech(room)


def _last_speech(room: Room) -> str:
    if (spoke := room.spoke) is None:
        return "No speech yet" if room.spoke_known else ""
    since_s = (room.now - spoke.time).total_seconds() - (spoke.end_s - spoke.start_s)
    return f"Speech {labels.ago(since_s)}"


def _age(alert: Alert, now: datetime | None) -> str:
    return labels.ago((now - alert.raised_at).total_seconds()) if now else ""
