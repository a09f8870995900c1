"""The rows of `quaver analyze`: the decisions on each utterance of a recording."""

from msgspec.structs import asdict

from models.baseline import Baseline
from models.measurement import Measurement
from models.model import Model
from models.reading import EMOTIONS, Reading
from models.spreadsheets.annotations import Annotations
from streamer.batch.files import Recording
from streamer.batch.listing import Grouping, Listing, Record
from streamer.events import SCHEMA
from streamer.formatting import Column, Field

SCORE = ("probability", "detected", "reliability")
VOICE = ("f0_hz", "level_db", "snr_db", "flags", "f0_spread_st", "syllables_per_s")
CSV_FIELDS = (
    *("start_s", "end_s", "model"),
    *(f"{head}.{field}" for head in ("fear", "deception") for field in SCORE),
    "fused.level",
    *(f"fused.probabilities.{level}" for level in ("none", "low", "high")),
    "emotion.label",
    *(f"emotion.probabilities.{emotion}" for emotion in EMOTIONS),
    *(f"voice.{field}" for field in VOICE),
)


def list_readings(
    model: Model,
    grouping: Grouping,
    *,
    baseline: Baseline | None = None,
    annotations: Annotations | None = None,
) -> Listing:
    def describe(start: Record, recording: Recording, measurement: Measurement | None) -> Record:
        if measurement is None:
            decisions = dict.fromkeys(Reading.__struct_fields__) | {"model": model.name}
        else:
            columns = annotations.of(recording.path) if annotations else None
            decisions = asdict(model.decide(measurement, baseline=baseline, annotations=columns))
        if not model.own_heads:
            del decisions["heads"]
        return {"schema": SCHEMA, "type": "utterance", **start, **decisions}

    fields = _fields(model, baseline)
    return Listing(grouping, model.measurer, fields, _columns(model, baseline), describe)


def _fields(model: Model, baseline: Baseline | None) -> list[Field]:
    fields: list[Field] = [*CSV_FIELDS, "baseline.label"] if baseline else [*CSV_FIELDS]
    for head in model.own_heads:
        classes = model.bundle.heads[head].classes
        fields += [
            ("heads", head, "label"),
            *(("heads", head, "probabilities", c) for c in classes),
        ]
    return fields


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
    for head in model.own_heads:
        width = max(map(len, model.bundle.heads[head].classes))
        columns.append(Column(f"heads.{head}.label", head, width))
    return [*columns, Column("voice.flags", "flags")]
