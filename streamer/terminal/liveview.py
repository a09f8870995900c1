"""The terminal view of a running node: a meter for each source, alerts, the latest utterances."""

from collections import deque
from typing import TYPE_CHECKING, Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from streamer.events import Event, Status, Utterance
from streamer.formatting import printable
from streamer.messages.notices import Notice
from streamer.terminal.lines import describe

if TYPE_CHECKING:
    from streamer.node import Node

METER_CELLS = 24
METER_FLOOR_DB = -72
_MOST_UTTERANCES = 12
_STATE_STYLES = {
    "listening": "green",
    "paused": "yellow",
    "input_lost": "bold red",
    "silent": "red",
}


class LiveView:
    def __init__(self, node: "Node") -> None:
        self._node = node
        self._latest: deque[Utterance] = deque(maxlen=_MOST_UTTERANCES)
        self._console = Console()
        self._live = Live(console=self._console, get_renderable=self._render, refresh_per_second=8)

    def show(self, item: Event | Notice) -> None:
        if isinstance(item, Utterance):
            self._latest.append(item)

    def flush(self) -> None:
        """The view redraws itself."""

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def _render(self) -> RenderableType:
        state = self._node.monitor.state
        sources = _table("source", "state", "level", ">dB", ">pitch", "")
        for status in state.sources:
            sources.add_row(*self._source_row(status))
        alerts = [
            _text(f"{alert.source or state.node}: {describe(alert)}", "bold white on red")
            for alert in state.alerts
        ]
        if any(alert.state == "raised" for alert in state.alerts) and self._node.monitor.is_alive():
            alerts.append(Text("Answer with `quaver acknowledge ID`.", "dim"))
        spare_rows = self._console.height - len(state.sources) - len(alerts) - 7
        latest = list(self._latest)[-max(1, spare_rows) :]
        return Group(*alerts, sources, "", *_utterances(latest))

    def _source_row(self, status: Status) -> list[Text]:
        room = self._node.rooms[status.source]
        level_db = room.level_db
        share = 0 if level_db is None else 1 - level_db / METER_FLOOR_DB
        cells = min(METER_CELLS, max(0, round(METER_CELLS * share)))
        full, empty = "#." if self._console.options.ascii_only else "█·"
        remarks = [
            "television on" if status.loudspeaker_on else "",
            "outside its hours" if status.off_hours else "",
            f"{status.lag_s:.0f} s behind" if status.lag_s >= 1 else "",
            f"{status.lost_samples:,} samples lost" if status.lost_samples else "",
        ]
        return [
            _text(status.display_name or status.source, "bold"),
            Text(status.state.replace("_", " "), _STATE_STYLES.get(status.state, "")),
            Text.assemble((full * cells, "cyan"), (empty * (METER_CELLS - cells), "dim")),
            Text("" if level_db is None else f"{level_db:4.0f}"),
            Text(f"{room.f0_hz:4.0f} Hz" if room.f0_hz else " " * 7),
            Text(", ".join(filter(None, remarks)), "yellow"),
        ]


def _utterances(latest: list[Utterance]) -> list[RenderableType]:
    if not latest:
        return [Text("No speech yet. Ctrl-C stops.", "dim")]
    weak = latest[-1].deception
    extra = (">deception*", "fused") if weak else ()
    table = _table("time", "source", ">length", ">pitch", ">fear", "emotion", *extra)
    for event in latest:
        cells = [
            f"{event.time.astimezone():%H:%M:%S}",
            event.source if len(event.source) <= 14 else event.source[:13] + "~",
            f"{event.end_s - event.start_s:.1f} s",
            f"{event.voice.f0_hz:.0f} Hz",
            f"{'! ' * event.fear.detected}{event.fear.probability:.2f}",
            event.emotion.label if event.origin == "room" else "(TV)",
        ]
        if event.deception and event.fused:
            cells += [f"{event.deception.probability:.2f}", event.fused.level]
        style = "dim" if event.origin != "room" else "bold red" if event.fear.detected else ""
        table.add_row(*map(_text, cells), style=style)
    if not weak:
        return [table]
    note = f"* A voice is weak evidence of lying: reliability {weak.reliability:.2f}, chance 0.50."
    return [table, Text(note, "dim")]


def _table(*titles: str) -> Table:
    """A title that starts with `>` is aligned to the right."""
    columns = [
        Column(title.lstrip(">"), justify="right" if title[:1] == ">" else "left", no_wrap=True)
        for title in titles
    ]
    return Table(*columns, box=None, header_style="dim", pad_edge=False)


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
