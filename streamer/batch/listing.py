"""What `analyze` and `features` share: a record for each utterance, by channel and speaker."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import Any, Protocol

from dsp.errors import QuaverError, damage_deferred
from dsp.segmenter import Segment
from dsp.units import Samples
from models.extractor import warm_up
from models.measurement import Measurement, Measurer
from models.utterances import UtteranceFinder
from streamer.batch.channels import EACH, Blocks, SoundChoice, run_on_each
from streamer.batch.files import Recording
from streamer.batch.run import Task
from streamer.batch.speakers import read_speakers
from streamer.batch.turns import Turns
from streamer.formatting import Column, Field, Format, Layout

Record = dict[str, Any]
Who = tuple[int, str]  # the channel, and the speaker or nothing
Measured = tuple[Who, Measurement | None]


class Export(Protocol):
    """A file made from one recording's sound and records."""

    def feed(self, block: Samples) -> None: ...
    def save(self, records: Sequence[Record]) -> None: ...


@dataclass(frozen=True)
class Grouping:
    """What one row stands for."""

    whole: bool = False  # all the speech of a file, channel or speaker
    by_channel: bool = False
    turns: Mapping[Path, Turns] | None = None  # by recording

    @property
    def fields(self) -> list[str]:
        return ["file", *["channel"] * self.by_channel, *["speaker"] * (self.turns is not None)]

    def turns_of(self, recording: Recording) -> Turns | None:
        if self.turns is not None and recording.path not in self.turns:
            raise QuaverError(f'no speakers are given for a recording "{recording.path.stem}"')
        return None if self.turns is None else self.turns[recording.path]


def group_rows(
    recordings: Sequence[Recording], choice: SoundChoice, whole: bool, speakers: Path | None
) -> Grouping:
    turns = None if speakers is None else read_speakers(speakers, recordings)
    return Grouping(whole, choice.channel == EACH, turns)


@dataclass(frozen=True)
class Listing:
    """One command's rows, for the terminal and for Python alike."""

    grouping: Grouping
    measurer: Measurer
    fields: Sequence[Field]  # of the CSV, after the grouping's
    columns: Sequence[Column]  # of the table, likewise
    # Completes a record that has the grouping's fields. There is no measurement of no speech.
    describe: Callable[[Record, Recording, Measurement | None], Record]

    def layout(self, format: Format, recordings: Sequence[Recording]) -> Layout:
        turns = (self.grouping.turns or {}).values()
        known = {
            "file": Column("file", width=max((len(each.name) for each in recordings), default=0)),
            "channel": Column("channel", spec="d"),
            "speaker": Column(
                "speaker", width=max((len(name) for t in turns for name in t.speakers), default=0)
            ),
        }
        first = self.grouping.fields
        columns = [*(known[field] for field in first), *self.columns]
        return Layout(format, columns, fields=[*first, *self.fields])

    def records(self, recording: Recording, blocks: Blocks) -> Iterator[Record]:
        for (channel, speaker), measurement in self._measure(recording, blocks):
            known = {"file": recording.name, "channel": channel, "speaker": speaker or None}
            start = {field: known[field] for field in self.grouping.fields}
            yield self.describe(start, recording, measurement)

    def task(
        self,
        format: Format,
        recordings: Sequence[Recording],
        exporters: Sequence[Callable[[Recording], Export]] = (),
    ) -> Task:
        layout = self.layout(format, recordings)

        def list_rows(recording: Recording, blocks: Blocks, add: Callable[[str], None]) -> bool:
            exports, kept, spoken = [start(recording) for start in exporters], [], False
            with damage_deferred(self.records(recording, _fed_to(exports, blocks))) as records:
                for record in records:
                    add(layout.line(record))
                    if record["start_s"] is not None:
                        spoken = True
                        kept += [record] if exports else []
                for export in exports:
                    export.save(kept)
            return spoken

        lacking = "utterance" if self.grouping.turns is None else "utterance within a turn"
        return Task(layout.header(), list_rows, lambda: warm_up(self.measurer), lacking)

    def _measure(self, recording: Recording, blocks: Blocks) -> Iterator[Measured]:
        first = next(blocks)
        turns = self.grouping.turns_of(recording)
        start_finder = partial(UtteranceFinder, gate_weights=self.measurer.gate_weights)
        parts = (
            ((channel, speaker), part)
            for channel, utterance in run_on_each(chain([first], blocks), start_finder)
            for speaker, part in (turns.split(utterance) if turns else [("", utterance)])
        )
        if self.grouping.whole:
            everyone = product(range(1, len(first) + 1), (turns and turns.speakers) or [""])
            return self._wholes(parts, everyone)
        measured = ((who, self.measurer.measure([part])) for who, part in parts)
        return _in_order_of_start(measured) if self.grouping.by_channel else measured

    def _wholes(
        self, parts: Iterable[tuple[Who, Segment]], everyone: Iterable[Who]
    ) -> Iterator[Measured]:
        totals, spoken = {who: self.measurer.totals() for who in everyone}, False
        wholes = ((who, total.measurement()) for who, total in totals.items())
        with damage_deferred(parts) as readable:
            for who, part in readable:
                totals[who].add(part)
                spoken = True
            if spoken:
                yield from wholes
        yield from wholes  # only an intact recording is known to hold no speech


def _in_order_of_start(measured: Iterable[Measured]) -> Iterator[Measured]:
    with damage_deferred(measured) as readable:
        yield from sorted(readable, key=lambda each: (each[1] and each[1].start_s, each[0]))


def _fed_to(exports: Sequence[Export], blocks: Blocks) -> Blocks:
    for block in blocks:
        for export in exports:
            export.feed(block)
        yield block
