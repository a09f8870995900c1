"""Measures many clips, in parallel and through a cache, by the monitor's own extractor."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from dsp.errors import AudioError, QuaverError
from dsp.features import NAMES
from models.extractor import Sets, feature_names, measure_file
from models.heads import Array
from models.model import Model
from models.training.cache import FeatureCache, extractor_stamp
from models.training.clips import Clip
from models.training.dataset import Dataset
from models.training.parallel import DEFAULT, Work

FEWEST_FOR_PROCESSES = 300  # fewer clips are done before a process has started
MOST_NAMED = 10

Measured = dict[str, Array]  # by set: each utterance's start, end and features, end to end


def extract(
    clips: Sequence[Clip],
    sets: Sequence[str],
    *,
    whole: bool,
    model: Model | None = None,
    work: Work = DEFAULT,
) -> Dataset:
    """A row for each utterance, or with `whole` for each clip that holds speech.

    Sets that come from a network need the `model` that has it.
    """
    names = {name: feature_names(name) for name in sets}
    code, networks = extractor_stamp(), model.embedder_checksums if model else {}
    if not model and set(sets) - NAMES.keys():
        raise ValueError("an embedding needs the model whose network makes it")
    stamps = {name: f"{code} {networks.get(name)}" for name in sets}
    measure = partial(_measure, by=model.measurer if model else sets, sets=sets, whole=whole)
    keys = [_keys(clip.path, stamps, whole) for clip in clips]
    with closing(FeatureCache(work.cache_dir)) as cache:
        measured = [
            {name: rows for name, key in its.items() if (rows := cache.get(*key)) is not None}
            for its in keys
        ]
        due = [index for index, found in enumerate(measured) if len(found) < len(names)]
        # A network spends its time outside the GIL, and is too large to send to a process.
        prefer = "threads" if model or len(due) < FEWEST_FOR_PROCESSES else "processes"
        if prefer == "processes":
            measure(clips[due[0]].path)  # any kernel is compiled once here, and not in each process
        paths = [clips[index].path for index in due]
        results = work.map(f"Measuring {len(due):,} clips", measure, paths, prefer=prefer)
        failures = []
        for index, result in zip(due, results, strict=True):
            if isinstance(result, AudioError):
                failures.append(f"{clips[index].place}: {result}")
                continue
            measured[index] = result
            for name, values in result.items():
                cache.put(*keys[index][name], values)
    if failures:
        count = f"{len(failures)} of {len(clips)} clips cannot be read. Mend or remove them:"
        raise QuaverError("\n".join([count, *failures[:MOST_NAMED]]))
    return _assemble(clips, names, measured)


def _assemble(
    clips: Sequence[Clip], names: dict[str, tuple[str, ...]], measured: list[Measured]
) -> Dataset:
    blocks = [
        [one[name].reshape(-1, 2 + len(columns)) for one in measured]
        for name, columns in names.items()
    ]
    counts = list(zip(clips, map(len, blocks[0]), strict=True))
    return Dataset(
        clips=[clip for clip, count in counts for _ in range(count)],
        names=sum(names.values(), ()),
        x=np.hstack([np.vstack(rows)[:, 2:] for rows in blocks]),
        spans=np.vstack(blocks[0])[:, :2].copy(),
        silent=tuple(clip for clip, count in counts if not count),
    )


def _keys(path: Path, stamps: dict[str, str], whole: bool) -> dict[str, tuple[str, str]]:
    status, where = path.stat(), path.absolute().as_uri()
    file = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return {name: (f"{where} {name} {whole}", f"{file} {stamp}") for name, stamp in stamps.items()}


def _measure(path: Path, by: Sets, sets: Sequence[str], whole: bool) -> Measured | AudioError:
    try:
        found = list(measure_file(path, by, whole=whole))
    except AudioError as error:
        return error
    return {
        name: np.ravel([np.r_[one.start_s, one.end_s, one.features[name]] for one in found])
        for name in sets
    }
