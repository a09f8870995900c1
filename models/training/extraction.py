"""Measures many clips, in parallel and through a cache, by the monitor's own path."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from importlib.metadata import version

import numpy as np

from dsp.decoder import read_audio
from dsp.errors import AudioError, QuaverError
from dsp.features import NAMES
from models.bundle import Weights, checksum, shipped_network
from models.embedders import feature_names, load_embedder
from models.heads import Array
from models.measurement import Measurer
from models.training.augmentation.copies import Augmentation
from models.training.cache import FeatureCache
from models.training.clips import Clip
from models.training.dataset import Dataset
from models.training.parallel import DEFAULT, Work

VERSION = 2  # raise it when a feature's value changes between releases
AS_RECORDED = Augmentation()
FEWEST_FOR_PROCESSES = 300  # fewer clips are done before a process has started
MOST_NAMED = 10
_LEADING = 3  # columns before the features of a measured row: its copy, start and end

Measured = dict[str, Array]  # by set: the clip's rows, end to end


def extract(
    clips: Sequence[Clip],
    sets: Sequence[str],
    *,
    whole: bool,
    networks: Mapping[str, Weights] | None = None,
    augmentation: Augmentation = AS_RECORDED,
    work: Work = DEFAULT,
) -> Dataset:
    """A row for each utterance, or with `whole` for each clip that holds speech, and its copies.

    The gate and the student are those of `networks`, or else `default`'s.
    """
    names = {name: feature_names(name) for name in sets}
    used = {
        name: (networks or {}).get(name) or shipped_network(name)
        for name in {"gate"} | {"student"} & names.keys()
    }
    sums = {name: checksum(weights) for name, weights in used.items()}
    code = " ".join([str(VERSION), *map(version, ("quaver", "av", "soxr")), str(sums["gate"])])
    stamps = {name: f"{code} {sums.get(name)}" for name in sets}
    keys = [_keys(clip, stamps, whole, augmentation) for clip in clips]
    with closing(FeatureCache(work.cache_dir)) as cache:
        measured = [
            {name: rows for name, key in its.items() if (rows := cache.get(*key)) is not None}
            for its in keys
        ]
        due = [index for index, found in enumerate(measured) if len(found) < len(names)]
        embedders = {
            name: load_embedder(name, used.get(name), work.encoder_dir)
            for name in sets
            if due and name not in NAMES
        }
        measurer = Measurer(sets if due else (), embedders, used["gate"])
        measure = partial(
            _measure, measurer=measurer, sets=sets, whole=whole, augmentation=augmentation
        )
        # A network spends its time outside the GIL, and is too large to send to a process.
        prefer = "threads" if embedders or len(due) < FEWEST_FOR_PROCESSES else "processes"
        if prefer == "processes":
            measure(clips[due[0]])  # any kernel is compiled once here, and not in each process
        stage = f"Measuring {len(due):,} clips"
        results = work.map(stage, measure, [clips[index] for index in due], prefer=prefer)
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
        [one[name].reshape(-1, _LEADING + len(columns)) for one in measured]
        for name, columns in names.items()
    ]
    counts = list(zip(clips, map(len, blocks[0]), strict=True))
    leading = np.vstack(blocks[0])[:, :_LEADING]
    return Dataset(
        clips=[clip for clip, count in counts for _ in range(count)],
        names=sum(names.values(), ()),
        x=np.hstack([np.vstack(rows)[:, _LEADING:] for rows in blocks]),
        spans=leading[:, 1:].copy(),
        copy=leading[:, 0].astype(int),
        silent=tuple(clip for clip, count in counts if not count),
    )


def _keys(
    clip: Clip, stamps: dict[str, str], whole: bool, augmentation: Augmentation
) -> dict[str, tuple[str, str]]:
    status = clip.path.stat()
    what = f"{clip.path.absolute().as_uri()} {whole} {augmentation.copies}"
    state = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {augmentation.stamp(clip)}"
    return {name: (f"{what} {name}", f"{state} {stamp}") for name, stamp in stamps.items()}


def _measure(
    clip: Clip, measurer: Measurer, sets: Sequence[str], whole: bool, augmentation: Augmentation
) -> Measured | AudioError:
    try:
        samples = read_audio(clip.path)
    except AudioError as error:
        return error
    rows = [
        ((heard.copy, *heard.span), measurement.features)
        for heard in augmentation.hear(clip, samples, measurer.gate_weights, whole=whole)
        if (measurement := measurer.measure(heard.utterances))
    ]
    return {
        name: np.ravel([np.r_[leading, found[name]] for leading, found in rows]) for name in sets
    }
