"""The rows of `quaver analyze`: the decisions on each utterance of a recording."""

from collections.abc import Iterator

from msgspec.structs import asdict

from models.analyzer import analyze_file, warm_up
from models.baseline import Baseline
from models.model import Model
from models.reading import EMOTIONS, Reading
from models.spreadsheets.annotations import Annotations
from streamer.batch.files import Recording
from streamer.batch.run import OnProgress, Task
from streamer.events import SCHEMA
from streamer.formatting import Column, Format, Layout

SCORE = ("probability", "detected", "reliability")
VOICE = ("f0_hz", "level_db", "snr_db", "flags", "f0_spread_st", "syllables_per_s")
CSV_FIELDS = (
    *("file", "start_s", "end_s", "model"),
    *(f"{head}.{field}" for head in ("fear", "deception") for field in SCORE),
    "fused.level",
    *(f"fused.probabilities.{level}" for level in ("none", "low", "high")),
    "emotion.label",
    *(f"emotion.probabilities.{emotion}" for emotion in EMOTIONS),
    *(f"voice.{field}" for field in VOICE),
)


def readings_task(
    model: Model,
    format: Format,
    *,
    file_column: Column,
    whole: bool,
    baseline: Baseline | None,
    annotations: Annotations | None,
) -> Task:
    fields = [*CSV_FIELDS, "baseline.label"] if baseline else CSV_FIELDS
    layout = Layout(format, [file_column, *_columns(model, baseline)], fields=fields)

    def line(recording: Recording, decisions: dict[str, object]) -> str:
        return layout.line(
            {"schema": SCHEMA, "type": "utterance", "file": recording.name, **decisions}
        )

    def rows(recording: Recording, on_progress: OnProgress) -> Iterator[str]:
        columns = annotations.of(recording.path) if annotations else None
        for reading in analyze_file(
            recording.path,
            model,
            whole=whole,
            baseline=baseline,
            annotations=columns,
            on_progress=on_progress,
        ):
            yield line(recording, asdict(reading))

    def undecided(recording: Recording) -> str:
        nulls = dict.fromkeys(Reading.__struct_fields__)
        return line(recording, nulls | {"model": model.name}) if whole else ""

    return Task(layout.header(), rows, lambda: warm_up(model), undecided)


def _columns(model: Model, baseline: Baseline | None) -> list[Column]:
    columns = [
        Column("start_s", "start s", 8, ".2f"),
        Column("end_s", "end s", 8, ".2f"),
        Column("voice.f0_hz", "Hz", 4, ".0f"),
        Column("emotion.label", "emotion"),
        Column("fear.probability", "fear", spec=".2f"),
        Column("fear.detected", "detected"),
    ]
    if model.deception_reliability is not None:
        columns += [
            Column("deception.probability", "deception (weak)", spec=".2f"),
            Column("fused.level", "fused"),
        ]
    if baseline:
        columns.append(Column("baseline.label", "by rules"))
    return [*columns, Column("voice.flags", "flags")]
