"""The files that `quaver analyze` makes of a recording's decisions: a TextGrid and a plot."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from dsp.errors import QuaverError
from dsp.units import RATE, Samples
from streamer.batch.destinations import Destinations
from streamer.batch.files import Recording
from streamer.batch.listing import Export, Record
from streamer.batch.praat import Interval, Tier, textgrid_lines
from streamer.errors import import_extra

Exporter = Callable[[Recording], Export]


def textgrid_exporter(
    path: Path, recordings: Sequence[Recording], speakers: Path | None
) -> Exporter:
    if speakers and path.is_file() and path.samefile(speakers):
        raise QuaverError(f"{path} holds the speakers' turns. Write the decisions to another file.")
    return partial(_TextGrid, Destinations(path, recordings, [".TextGrid"]))


def plot_exporter(path: Path, recordings: Sequence[Recording]) -> Exporter:
    import_extra("matplotlib", "plots", "--plot")
    from streamer.batch.plot import Plot

    return partial(Plot, Destinations(path, recordings, [".png", ".svg", ".pdf"], replaceable=True))


class _TextGrid:
    def __init__(self, places: Destinations, recording: Recording) -> None:
        self._places, self._recording, self._samples = places, recording, 0

    def feed(self, block: Samples) -> None:
        self._samples += block.shape[1]

    def save(self, records: Sequence[Record]) -> None:
        intervals = defaultdict(list)
        by_channel = sorted(enumerate(records, 1), key=lambda each: each[1].get("channel", 1))
        for number, record in by_channel:
            for name, text in _texts(number, record).items():
                name += f" {record['channel']}" if "channel" in record else ""
                intervals[name].append(Interval(record["start_s"], record["end_s"], text))
        tiers = [Tier(*each) for each in intervals.items()] or [Tier("utterance", [])]
        if self._samples:
            lines = textgrid_lines(tiers, self._samples / RATE)
            self._places.write(self._recording, "".join(lines).encode())


def _texts(number: int, record: Record) -> dict[str, str]:
    """By tier."""
    texts = {"utterance": str(number)}
    if "speaker" in record:
        texts["speaker"] = record["speaker"]
    texts["emotion"] = record["emotion"].label
    texts["fear"] = str(record["fear"].probability)
    texts["fear detected"] = "yes" if record["fear"].detected else "no"
    if deception := record["deception"]:
        texts[f"deception (weak, reliability {deception.reliability:.2f})"] = str(
            deception.probability
        )
        texts["fused"] = record["fused"].level
    if record["baseline"]:
        texts["by rules"] = record["baseline"].label
    return texts | {name: head.label for name, head in record.get("heads", {}).items()}
