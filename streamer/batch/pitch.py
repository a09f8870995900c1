"""The rows of `quaver pitch`: the pitch of each frame of a recording."""

from collections.abc import Iterator

import numpy as np

from dsp.pitch import pitch_of_file
from streamer.batch.files import Recording
from streamer.batch.run import OnProgress, Task
from streamer.formatting import Format

# A hundred rows a second are too many to lay out one by one: a block takes one `%`.
HEADER_AND_ROW = {
    Format.csv: ("time_s,f0_hz\n", "%.3f,%.2f\n"),
    Format.jsonl: ("", '{"time_s":%.3f,"f0_hz":%.2f}\n'),
    Format.table: ("   time_s    f0_hz\n", "%9.3f  %7.2f\n"),
}


def pitch_task(format: Format) -> Task:
    header, row = HEADER_AND_ROW[format]

    def rows(recording: Recording, on_progress: OnProgress) -> Iterator[str]:
        for pitch in pitch_of_file(recording.path, on_progress=on_progress):
            yield row * len(pitch.time_s) % tuple(np.column_stack(pitch).ravel().tolist())

    return Task(header, rows, lacking="pitch")
