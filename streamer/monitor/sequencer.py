"""Turns what happens in the rooms, and what staff do, into numbered events. No threads."""

import os
import time
from typing import Any, NamedTuple, TypeVar, cast, get_args

from msgspec.structs import replace

from streamer.errors import StreamerError
from streamer.events import NODE_ITSELF, Action, Alert, Event, State, Status, Utterance, utc
from streamer.log.journal import Journal
from streamer.log.reader import LogReader
from streamer.messages.protocol import NodeState, check_pause
from streamer.messages.reasons import reason_of
from streamer.monitor.alerts import Alerts
from streamer.monitor.answers import Answers
from streamer.monitor.pauses import Pauses, forget_pause
from streamer.monitor.source_faults import SourceFaults
from streamer.monitor.source_state import Lesson, SourceState
from streamer.names import find_source, suggest
from streamer.settings import Settings
from streamer.settings.source import Sensitivity

STARTING = "it is starting."  # the detail of a source of which nothing is known yet
_NOTE_RUN_S = 60
_EPISODE_S = 30

Numbered = TypeVar("Numbered", Utterance, Status, Alert)


class _LastRun(NamedTuple):
    """After a power cut, this is what tells that the rooms were unwatched, and since when."""

    time: float  # Unix time
    stopped: bool  # in good order


class Sequencer:
    def __init__(self, settings: Settings, journal: Journal, control_port: int | None) -> None:
        self.rooms = {source.name: SourceState(source) for source in settings.sources}
        self._new_events: list[Event] = []
        self.alerts = Alerts(settings, journal, self._emit)
        reader = LogReader(journal.data_dir, journal)
        self.answers = Answers(self.alerts, self.rooms, reader, self._new_events)
        self._settings, self._journal = settings, journal
        self._seq = journal.last_seq
        self._run = {
            "log_id": journal.log_id,
            "control_port": control_port,
            "run_id": os.urandom(6).hex(),
            "first_seq": self._seq + 1,
        }
        self._states: dict[str, State] = {}
        self._actions: dict[str, dict[str, Any]] = {}  # that a listener has yet to carry out
        self._spoken: dict[str, Utterance] = {}  # the latest from a person in each room
        self._last_run = journal.recall("last run", _LastRun)
        self._run_note_due = 0.0
        self._pauses = Pauses(journal, self.rooms, settings.timezone)
        self._faults = {
            name: SourceFaults(room, settings.alerts.input_lost_s)
            for name, room in self.rooms.items()
        }
        for name in self.rooms:
            self._restore_sensitivity(name)
        for alert in self.alerts.open():
            if not alert.is_call and alert.source not in (NODE_ITSELF, *self.rooms):
                self.alerts.clear(alert)

    def add_utterance(self, utterance: Utterance) -> None:
        utterance = self._emit(utterance)
        if utterance.origin != "loudspeaker":
            self._spoken[utterance.source] = utterance

    def call(self, source: str, reason: str, at_s: float) -> None:
        # A call may come before its first utterance has ended, and older talk is no part of it.
        spoken = self._spoken.get(source) if reason_of(reason).links_utterance else None
        seq = spoken.seq if spoken and at_s - spoken.end_s <= _EPISODE_S else None
        at_s = round(float(at_s), 2)
        alert = self.alerts.raise_or_join(source, reason, at_s=at_s, utterance_seq=seq)
        self.answers.calls_of_this_run.append(alert.id)

    def change_state(self, source: str, state: State) -> None:
        if state == self._states.get(source):
            return
        room, facts = self.rooms[source], {}
        last_run = None if source in self._states else self._last_run
        self._states[source] = state
        if (state == "paused") == room.paused:
            facts = self._actions.pop(source, {})
        since = utc(last_run.time) if last_run else None
        self._emit(self._status(source, unwatched_since=since, **facts))
        is_live = room.settings.file is None or room.settings.is_piped
        if last_run and not last_run.stopped and is_live and not room.paused:
            self.alerts.track(source, "sound_lost", True, "the node crashed or lost power.")
        self._judge(source)
        self._note_run()

    def pause(self, source: str, seconds: float | None, by: str | None = None) -> None:
        check_pause(seconds)
        self._running(source, "pause")
        self._pauses.begin(source, seconds, by)
        self._announce(source, "pause", by)

    def resume(self, source: str, by: str | None = None) -> None:
        room = find_source(source, self.rooms)
        if source in self._pauses:
            self._pauses.end(source)
            self._announce(source, "resume", by)
            self.alerts.track(source, "long_pause", False)
        elif room.paused:
            raise StreamerError(
                f'"{source}" is outside its listening hours, {room.settings.hours}. '
                "Only the settings can change those."
            )

    def set_sensitivity(self, source: str, level: str, by: str) -> None:
        room, levels = find_source(source, self.rooms), get_args(Sensitivity)
        if level not in levels:
            raise StreamerError(f'"{level}" is not a sensitivity. {suggest(level, levels)}')
        if level != room.sensitivity:
            room.sensitivity = cast(Sensitivity, level)
            chosen = (room.settings.sensitivity, level)
            self._journal.note(f"sensitivity {source}", chosen, source=source)
            self._announce(source, "sensitivity", by)

    def begin_lesson(self, source: str) -> Lesson:
        """Have the listener take what it hears for a loudspeaker. `end_lesson` must follow."""
        room = self._running(source, "teach")
        if self._states.get(source) != "listening":
            raise StreamerError(f'"{source}" is not listening, so it cannot hear its television.')
        room.lessons.put(lesson := Lesson())
        return lesson

    def end_lesson(self, source: str, lesson: Lesson, by: str) -> None:
        """Publish that it was learnt, or say why not."""
        lesson.learnt.cancel()  # or later it would learn whoever is speaking then
        if lesson.learnt.cancelled() or not lesson.learnt.done():
            raise StreamerError(f'"{source}" is too busy to learn its television. Try again.')
        if lesson.learnt.result():
            self._announce(source, "teach", by)
        elif self.rooms[source].loudspeaker_on:
            raise StreamerError(
                f'"{source}" already knows a television that is on, so it learns no other now.'
            )
        else:
            raise StreamerError(
                f'"{source}" has not learnt its television: it has heard too little speech from '
                "one place. Leave a programme with talk on for a minute, and try again."
            )

    def forget_loudspeaker(self, source: str, by: str) -> None:
        self._running(source, "forget").lessons.put(Lesson(forget=True))
        self._announce(source, "forget", by)

    def forget(self, source: str) -> None:
        """A room that is still there stays paused: its consent may be what was withdrawn."""
        if room := self.rooms.get(source):
            room.sensitivity = room.settings.sensitivity
        else:
            forget_pause(self._journal, source)
        self._spoken.pop(source, None)
        self._journal.forget(source)

    def tick(self) -> None:
        """Do what time has made due."""
        for source in self._pauses.update():
            if self.rooms[source].paused:  # now for its hours
                self._emit(self._status(source))
        for source in self.rooms:
            self._judge(source)
            is_long = self._pauses.lasted_s(source) >= self._settings.alerts.long_pause_s
            by = is_long and self._pauses.facts(source)["by"]
            self.alerts.track(source, "long_pause", is_long, f"{by} paused it." if by else None)
        fault = self._journal.fault
        self.alerts.track(NODE_ITSELF, "disk_full", fault is not None, fault)
        self._tell_of_damage()
        self.alerts.remind_due()
        self._note_run()

    def stop(self) -> None:
        for source in self.rooms:
            self._judge(source)
            self.change_state(source, "stopped")
        self._tell_of_damage()
        self._pauses.save()
        self._note_run(stopped=True)

    def take_events(self) -> list[Event]:
        """Those numbered since the last call."""
        events = self._new_events.copy()
        self._new_events.clear()
        return events

    def snapshot(self) -> NodeState:
        erasures = self._journal.erasures
        periodic = self._run | {"last_seq": self._seq, "erasures": erasures}
        statuses = [self._status(name, **periodic) for name in self.rooms]
        return NodeState(
            self._settings.node, self._seq, statuses, self.alerts.open(), erasures=erasures
        )

    def _restore_sensitivity(self, source: str) -> None:
        """What staff chose stands, unless the settings file has been changed since."""
        room, key = self.rooms[source], f"sensitivity {source}"
        match self._journal.recall(key, tuple[Sensitivity, Sensitivity]):
            case (room.settings.sensitivity, chosen):
                room.sensitivity = chosen
            case _:
                self._journal.note(key, None)

    def _tell_of_damage(self) -> None:
        if damage := self._journal.take_damage():
            self.alerts.track(NODE_ITSELF, "log_damaged", True, damage)

    def _note_run(self, *, stopped: bool = False) -> None:
        if stopped or time.monotonic() >= self._run_note_due:
            self._journal.note("last run", _LastRun(time.time(), stopped))
            self._run_note_due = time.monotonic() + _NOTE_RUN_S

    def _announce(self, source: str, action: Action, by: str | None) -> None:
        """Publish who did what: now, or with the change of state that the listener will make."""
        state = self._states.get(source)
        changes_state = (state == "paused") != self.rooms[source].paused and state != "stopped"
        if action in ("pause", "resume"):
            self._actions.pop(source, None)
            if changes_state or state is None:
                self._actions[source] = {"action": action, "by": by}
                return
        self._emit(self._status(source, action=action, by=by))

    def _judge(self, source: str) -> None:
        for reason, holds, detail in self._faults[source].judge():
            self.alerts.track(source, reason, holds, detail)

    def _status(self, source: str, **facts: Any) -> Status:
        room = self.rooms[source]
        state = self._states.get(source) or self._presumed_state(source)
        if state == "paused":
            facts = self._pauses.facts(source) | facts
        elif state in ("input_lost", "silent"):
            facts["detail"] = room.problem
        elif source not in self._states:
            facts["detail"] = STARTING
        return Status(
            node=self._settings.node,
            source=source,
            time=utc(time.time()),
            state=state,
            level_db=room.peak_db if state in ("listening", "silent") else None,
            lag_s=round(room.lag_s + room.stuck_s, 2),
            lost_samples=room.lost_samples,
            display_name=room.settings.display_name,
            sensitivity=room.sensitivity,
            loudspeaker_on=room.loudspeaker_on,
            **facts,
        )

    def _presumed_state(self, source: str) -> State:
        """Until its listener first reports, a source is as it was before the restart."""
        if self.rooms[source].paused:
            return "paused"
        return "input_lost" if self.alerts.is_open(source, "input_lost") else "stopped"

    def _running(self, source: str, verb: str) -> SourceState:
        if self._states.get(source) == "stopped":
            raise StreamerError(f'"{source}" has stopped, so there is nothing to {verb}.')
        return find_source(source, self.rooms)

    def _emit(self, event: Numbered) -> Numbered:
        self._seq += 1
        event = replace(event, node=self._settings.node, seq=self._seq)
        self._new_events.append(event)
        return event
