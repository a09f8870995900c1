"""`analyze`, `features` and `pitch` for Python: the commands' rows, as pandas DataFrames."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from dsp.errors import AudioError, QuaverError
from dsp.resample import MAX_CHANNELS
from streamer.batch.channels import (
    EACH,
    Blocks,
    SoundChoice,
    choose_sound,
    read_channels,
    split_channels,
    usable_cores,
)
from streamer.batch.files import Recording, find_recordings
from streamer.formatting import Format

if TYPE_CHECKING:
    from models.model import Model
    from streamer.batch.listing import Listing

AnyPath = str | os.PathLike[str]
Audio = AnyPath | Iterable[AnyPath] | ArrayLike
Channel = int | Literal["each"] | None
Errors = Literal["raise", "warn"]
Item = TypeVar("Item")

_ARRAY = Recording(Path("array"))  # stands for samples, which have no file


def analyze(
    audio: Audio,
    *,
    rate: int | None = None,
    model: "AnyPath | Model" = "default",
    whole: bool = False,
    channel: Channel = None,
    speakers: AnyPath | None = None,
    track: int | None = None,
    raw: str | None = None,
    baseline: AnyPath | None = None,
    errors: Errors = "raise",
) -> pd.DataFrame:
    """The decisions on each utterance, with the columns of `quaver analyze --format csv`.

    Args:
        audio: A file or folder, several of them, or samples shaped (n,) or (n, channels).
        rate: In Hz; for samples, and only for them.
        model: A shipped model's name, a bundle's path, or what `load_model` returned.
        whole: One row a file, channel or speaker, treating all its speech as one utterance.
        channel: One channel, counted from 1, or "each". By default they are mixed.
        speakers: An RTTM or TextGrid, or a folder of them. The rows are then by speaker.
        track: Which sound track, counted from 1. By default, the one that a player takes.
        raw: The files have no header, and hold this, such as "s16le:16000:1".
        baseline: A file from `quaver enroll`.
        errors: With "warn", a bad file gives a warning and the rows that can be read.

    Example:
        quaver.analyze("interview.wav", channel="each").groupby("channel")["voice.f0_hz"].median()
    """
    from models.baseline import load_baseline
    from models.model import Model, load_model
    from streamer.batch.analyze import list_readings
    from streamer.batch.listing import group_rows

    inputs = _Inputs(audio, rate, choose_sound(channel, track, raw), errors)
    judge = model if isinstance(model, Model) else load_model(os.fspath(model))
    calm = load_baseline(baseline, judge) if baseline else None
    grouping = group_rows(inputs.recordings, inputs.choice, whole, _path(speakers))
    listing = list_readings(judge, grouping, baseline=calm)
    return _tabulate(listing, inputs, list(inputs.read(listing.records)))


def features(
    audio: Audio,
    *,
    rate: int | None = None,
    sets: str | Iterable[str] | None = None,
    model: "AnyPath | Model" = "default",
    whole: bool = False,
    channel: Channel = None,
    speakers: AnyPath | None = None,
    track: int | None = None,
    raw: str | None = None,
    errors: Errors = "raise",
) -> pd.DataFrame:
    """The features of each utterance, with the columns of `quaver features`.

    `sets` are names of feature sets, or "embedding" for the model's; by default, pitch72 and
    voice24. The other arguments are those of `analyze`.
    """
    from streamer.batch.features import list_features
    from streamer.batch.listing import group_rows

    inputs = _Inputs(audio, rate, choose_sound(channel, track, raw), errors)
    grouping = group_rows(inputs.recordings, inputs.choice, whole, _path(speakers))
    listing = list_features(sets, model, grouping)
    return _tabulate(listing, inputs, list(inputs.read(listing.records)))


def pitch(
    audio: Audio,
    *,
    rate: int | None = None,
    channel: Channel = None,
    track: int | None = None,
    raw: str | None = None,
    errors: Errors = "raise",
) -> pd.DataFrame:
    """`time_s` and `f0_hz` every 10 ms, 0 where unvoiced, as `quaver pitch` prints them.

    A folder or a list of paths adds the column `file`. The arguments are those of `analyze`.
    """
    from streamer.batch.pitch import CHANNEL, F0, TIME, pitch_fields, pitch_rows

    inputs = _Inputs(audio, rate, choose_sound(channel, track, raw), errors)
    parts = list(inputs.read(lambda each, blocks: ((each.name, r) for r in pitch_rows(blocks))))
    rows = np.concatenate([np.empty((0, 3)), *(part for _, part in parts)])
    names = np.array([name for name, _ in parts], object)
    columns = {
        "file": names.repeat([len(part) for _, part in parts]),
        "channel": rows[:, CHANNEL].astype(int),
        "time_s": rows[:, TIME].round(3),
        "f0_hz": rows[:, F0].round(2),
    }
    fields = pitch_fields(by_file=inputs.several, by_channel=inputs.choice.channel == EACH)
    return pd.DataFrame({field: columns[field] for field in fields})


class _Inputs:
    """The recordings, or the one array, that a caller gave."""

    def __init__(self, audio: Any, rate: int | None, choice: SoundChoice, errors: Errors) -> None:
        if errors not in ("raise", "warn"):
            raise QuaverError(f'errors must be "raise" or "warn", not {errors!r}.')
        self.choice, self.rate, self._errors = choice, rate, errors
        one = isinstance(audio, str | os.PathLike)
        if rate is not None:
            self._samples = _as_samples(audio, rate)
            self.recordings, self.several = [_ARRAY], False
        else:
            self.recordings = find_recordings(
                map(_as_path, [audio] if one else audio), raw=bool(choice.raw)
            )
            self.several = not one or Path(audio).is_dir()

    def read(self, items: Callable[[Recording, Blocks], Iterable[Item]]) -> Iterator[Item]:
        if self.rate is not None:
            channels = self._samples.shape[1]
            yield from items(
                _ARRAY, split_channels([self._samples], int(self.rate), channels, self.choice)
            )
            return
        for recording in self.recordings:
            blocks = read_channels(recording, self.choice, read_ahead=usable_cores() > 1)
            try:
                with closing(blocks):
                    yield from items(recording, blocks)
            except QuaverError as error:
                if self._errors == "raise":
                    raise type(error)(f"{recording.name}: {error}") from None
                warnings.warn(f"{recording.name}: {error}", stacklevel=3)


def _as_path(item: Any) -> Path:
    if not isinstance(item, str | os.PathLike):
        raise AudioError(f"expected a path, got a {type(item).__name__}. For samples, give rate=.")
    return Path(item)


def _as_samples(audio: Any, rate: float) -> NDArray[np.number]:
    """Shaped (n, channels)."""
    samples = np.asarray(audio)
    if samples.dtype.kind not in "fiu" or samples.ndim not in (1, 2):
        raise AudioError("rate= is for an array of samples, shaped (n,) or (n, channels).")
    if rate != int(rate):
        raise AudioError(f"the rate must be a whole number of Hz, not {rate}.")
    if samples.dtype.kind != "f" and samples.itemsize > 4:
        raise AudioError(
            "64-bit integers have no known full scale. Give floats, or int16 or int32."
        )
    if samples.ndim == 2 and samples.shape[1] > MAX_CHANNELS:
        raise AudioError(f"samples are shaped (n, channels), not {samples.shape}. Transpose them.")
    return samples[:, None] if samples.ndim == 1 else samples


def _path(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)


def _tabulate(listing: "Listing", inputs: _Inputs, records: Iterable[Any]) -> pd.DataFrame:
    layout = listing.layout(Format.csv, inputs.recordings)
    rows = [list(map(_cell, values)) for values in map(layout.values, records)]
    frame = pd.DataFrame(rows, columns=layout.names)
    return frame.assign(file=np.nan) if inputs.rate else frame


def _cell(value: Any) -> Any:
    """As pandas would read it from the CSV."""
    value = (" ".join(value) or None) if isinstance(value, list) else value
    return np.nan if value is None else value
