"""The rows of `quaver pitch`: the pitch of each frame of a recording."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from dsp.errors import damage_deferred
from dsp.pitch import PitchStream
from dsp.units import FRAME_S, Vector
from streamer.batch.channels import Blocks, run_on_each
from streamer.batch.destinations import Destinations
from streamer.batch.files import Recording
from streamer.batch.number_lines import NumberLines
from streamer.batch.praat import pitchtier_lines
from streamer.batch.run import Task
from streamer.formatting import Column, Format, Layout

CHANNEL, TIME, F0 = range(3)  # the columns of `pitch_rows`

# A hundred rows a second are too many to lay out one by one.
_CHANNEL_AND_ROW = {
    Format.csv: ("%.0f,", "%.3f,%.2f\n"),
    Format.jsonl: ('"channel":%.0f,', '"time_s":%.3f,"f0_hz":%.2f}\n'),
    Format.table: ("%7.0f  ", "%9.3f  %7.2f\n"),
}


def pitch_fields(*, by_file: bool, by_channel: bool) -> list[str]:
    return [*["file"] * by_file, *["channel"] * by_channel, "time_s", "f0_hz"]


def pitch_rows(blocks: Blocks) -> Iterator[Vector]:
    """Arrays shaped (rows, 3), in order of time, then of channel."""
    first = next(blocks)
    pending = defaultdict(list)
    for channel, pitch in run_on_each(chain([first], blocks), PitchStream):
        pending[channel].append(pitch)
        if channel == len(first):  # every channel has come this far
            rows = np.empty((len(pitch.f0_hz), len(first), 3))
            for number, waiting in pending.items():
                own = rows[:, number - 1]
                own[:, CHANNEL], (own[:, TIME], own[:, F0]) = number, waiting.pop(0)
            yield rows.reshape(-1, 3)


def pitch_task(
    format: Format,
    recordings: Sequence[Recording],
    *,
    by_file: bool,
    by_channel: bool,
    pitchtier: Path | None = None,
) -> Task:
    file_column = Column("file", width=max(len(recording.name) for recording in recordings))
    columns = [file_column, Column("channel", spec="d")]
    columns += [Column("time_s", "", 9, "f"), Column("f0_hz", "", 7, "f")]
    fields = pitch_fields(by_file=by_file, by_channel=by_channel)
    header = Layout(format, [column for column in columns if column.field in fields]).header()
    channel, row = _CHANNEL_AND_ROW[format]
    places = Destinations(pitchtier, recordings, [".PitchTier"]) if pitchtier else None

    def list_rows(recording: Recording, blocks: Blocks, add: Callable[[str], None]) -> bool:
        start = _line_start(format, file_column if by_file else None, recording)
        lines, kept, frames = NumberLines(start, channel * by_channel + row), [], 0
        with damage_deferred(pitch_rows(blocks)) as readable:
            for rows in readable:
                add(lines.write(rows[:, 0 if by_channel else TIME :]))
                frames += len(rows)
                kept += [rows] if places else []
            if places and frames:
                _save_pitchtiers(places, recording, np.concatenate(kept), by_channel)
        return frames > 0

    return Task(header, list_rows, lacking="pitch")


def _line_start(format: Format, file_column: Column | None, recording: Recording) -> str:
    if file_column is None:
        return "{" * (format is Format.jsonl)
    line = Layout(format, [file_column]).line({"file": recording.name})[:-1]
    if format is Format.table:
        return line.ljust(max(file_column.width, len("file"))) + "  "
    return (line[:-1] if format is Format.jsonl else line) + ","


def _save_pitchtiers(
    places: Destinations, recording: Recording, rows: Vector, by_channel: bool
) -> None:
    duration_s = round(rows[-1, TIME] + FRAME_S, 3)
    for channel in np.unique(rows[:, CHANNEL]):
        voiced = rows[(rows[:, CHANNEL] == channel) & (rows[:, F0] > 0), TIME:].tolist()
        lines = pitchtier_lines(voiced, duration_s)
        places.write(recording, "".join(lines).encode(), f"-{channel:.0f}" * by_channel)
