"""The rows of `quaver features`: the named features of each utterance of a recording."""

from collections.abc import Iterator, Sequence

from models.extractor import feature_names, measure_file, warm_up
from models.measurement import Measurer
from streamer.batch.files import Recording
from streamer.batch.run import OnProgress, Task
from streamer.formatting import Column, Format, Layout


def features_task(sets: Sequence[str], format: Format, *, file_column: Column, whole: bool) -> Task:
    names = [name for feature_set in sets for name in feature_names(feature_set)]
    times = [Column(field, width=8, spec=".2f") for field in ("start_s", "end_s")]
    layout = Layout(format, [file_column, *times, *(Column(name, "", 10, ".4g") for name in names)])
    measurer = Measurer(sets)
    fields = ["start_s", "end_s", *names]

    def rows(recording: Recording, on_progress: OnProgress) -> Iterator[str]:
        for utterance in measure_file(
            recording.path, measurer, whole=whole, on_progress=on_progress
        ):
            values = [utterance.start_s, utterance.end_s]
            for feature_set in sets:
                values += utterance.features[feature_set].tolist()
            yield layout.line({"file": recording.name, **dict(zip(fields, values, strict=True))})

    def unmeasured(recording: Recording) -> str:
        return layout.line({"file": recording.name, **dict.fromkeys(fields)}) if whole else ""

    return Task(layout.header(), rows, lambda: warm_up(measurer), unmeasured)
