"""Answers "does anyone need me now?" for each room, and for the building."""

from datetime import datetime
from enum import IntEnum
from typing import NamedTuple

from streamer.events import NODE_ITSELF, Alert
from streamer.messages.reasons import REASONS
from streamer.web import labels
from streamer.web.nodes import Building, RemoteNode
from streamer.web.watch import RoomWatch
from streamer.wellbeing.room_summary import by_number

LATE_S = 5  # a source holds 8 s of sound, and drops what is later than that
LONG_PAUSE_S = 3600  # after which a tile says how long it has been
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
    name: str
    tone: Tone
    state: str
    note: str
    is_unwatched: bool = True  # because of a fault, whether or not a call is open as well
    level: int | None = None  # percent
    is_paused: bool = False  # by a person
    paused_until: datetime | None = None
    television_on: bool = False
    is_less_sensitive: bool = False
    can_pause: bool = False
    can_resume: bool = False


class Card(NamedTuple):
    """An alert at the top of the page."""

    node: RemoteNode
    alert: Alert
    age: str


class Survey(NamedTuple):
    tiles: list[Tile]
    waiting: list[Card]  # open alerts that nobody has acknowledged
    faults: list[Card]  # acknowledged, but not over, and shown by no room's tile
    unwatched: list[tuple[RemoteNode, list[str]]]  # the names of those rooms, for each node
    trouble: str | None  # the dashboard's own
    many_nodes: bool

    @property
    def rooms_calling(self) -> int:
        return len({(node.key, alert.source) for node, alert, _ in self.waiting if alert.is_call})

    def count(self, tone: str) -> int:
        return sum(tile.tone is Tone[tone] for tile in self.tiles)


def survey(building: Building) -> Survey:
    many_nodes = len(building.nodes) > 1
    tiles, cards, unwatched = [], [], []
    for node in building.nodes:
        watch = node.watch
        place = watch.name if many_nodes else ""
        own = [tile_of(node, source, place) for source in watch.display_names]
        names = sorted((tile.name for tile in own if tile.is_unwatched), key=by_number)
        if names or not own:
            unwatched.append((node, names))
        note = "None of its rooms is being heard"
        tiles += own or [Tile(node.key, watch.name, None, "", Tone.fault, "Not answering", note)]
        for alert in watch.alerts.values():
            age = labels.ago((watch.now - alert.raised_at).total_seconds())
            cards.append(Card(node, alert, age))
    tiles.sort(key=lambda tile: (tile.tone, tile.place, by_number(tile.name)))
    # Oldest first, so that a new alert moves as little as it can.
    cards.sort(key=lambda card: (not card.alert.is_call, card.alert.raised_at))
    waiting = [card for card in cards if card.alert.state != "acknowledged"]
    faults = [card for card in cards if card not in waiting and card.alert.source == NODE_ITSELF]
    return Survey(tiles, waiting, faults, unwatched, building.trouble(), many_nodes)


def tile_of(node: RemoteNode, source: str, place: str = "") -> Tile:
    watch = node.watch
    room = watch.rooms.get(source)
    alerts = [alert for alert in watch.alerts.values() if alert.source == source]
    tone, state, note = _condition(room)
    if tone >= Tone.unsure and (faults := [alert for alert in alerts if not alert.is_call]):
        tone, state = Tone.fault, labels.what(faults[0])
    if tone >= Tone.unsure and not watch.alerts_known:
        tone, state = Tone.fault, "Cannot check for alerts"
    is_unwatched = tone is Tone.fault
    is_live = room is not None and not room.is_quiet
    if calls := [alert for alert in alerts if alert.is_call]:
        note = note if tone is Tone.calm or not is_live else state
        tone, state = Tone.alarm, labels.what(max(calls, key=lambda call: call.raised_at))
    name = watch.display_name(source)
    tile = Tile(node.key, place, source, name, tone, state, note, is_unwatched)
    if room is None or not is_live:
        return tile
    status = room.status
    level_db = status.level_db if status.state == "listening" else None
    is_paused = _is_paused_by_hand(room)
    return tile._replace(
        level=None if level_db is None else round(min(max(1 - level_db / FLOOR_DB, 0), 1) * 100),
        is_paused=is_paused,
        paused_until=status.paused_until,
        television_on=status.loudspeaker_on and status.state == "listening",
        is_less_sensitive=status.sensitivity == "low",
        can_pause=watch.may_control and not is_paused and status.state != "stopped",
        can_resume=watch.may_control and is_paused,
    )


def _condition(room: RoomWatch | None) -> tuple[Tone, str, str]:
    if room is None:
        return Tone.fault, "Not being heard", "No word from it"
    status, now = room.status, room.now
    if room.is_quiet:
        note = f"No word for {labels.duration((now - status.time).total_seconds())}"
        return Tone.fault, "Stopped" if status.state == "stopped" else "Not being heard", note
    if _is_paused_by_hand(room):
        paused_s = (now - (status.paused_since or now)).total_seconds()
        state = f"Paused for {labels.duration(paused_s)}" if paused_s > LONG_PAUSE_S else "Paused"
        return Tone.paused, state, f"By {status.by}" if status.by else ""
    match status.state:
        case "paused":
            return Tone.paused, "Not listening", "Outside its listening hours"
        case "input_lost":
            return Tone.fault, REASONS["input_lost"].label, _last_speech(room)
        case "silent":
            return Tone.unsure, "No sound", _last_speech(room)
        case other if other != "listening":
            note = (status.detail or "").capitalize() or _last_speech(room)
            return Tone.fault, other.replace("_", " ").capitalize(), note
    if status.lag_s > LATE_S:
        return Tone.fault, "Running late", f"Alerts come {labels.duration(status.lag_s)} late"
    if room.is_patchy:
        return Tone.unsure, "Sound is breaking up", _last_speech(room)
    return Tone.calm, "Listening", _last_speech(room)


def _is_paused_by_hand(room: RoomWatch) -> bool:
    status = room.status
    return status.state == "paused" and (status.paused_since is not None or not status.off_hours)


def _last_speech(room: RoomWatch) -> str:
    if (spoke := room.spoke) is None:
        is_heard = room.status.state == "listening"
        return "No speech lately" if room.spoke_known and is_heard else ""
    since_s = (room.now - spoke.time).total_seconds() - (spoke.end_s - spoke.start_s)
    return f"Speech {labels.ago(since_s)}"
