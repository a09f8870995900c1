"""The rows of `quaver features`: the named features of each utterance of a recording."""

import os
from collections.abc import Iterable

from dsp.errors import QuaverError
from models.bundle import Bundle, load_bundle
from models.embedders import SIZES, feature_names, load_embedder
from models.measurement import Measurement, Measurer
from models.model import Model
from streamer.batch.files import Recording
from streamer.batch.listing import Grouping, Listing, Record
from streamer.formatting import Column

DEFAULT_SETS = ("pitch72", "voice24")
EMBEDDING = "embedding"  # stands for the set that the model's own network gives


def list_features(
    sets: str | Iterable[str] | None, model: str | os.PathLike[str] | Model, grouping: Grouping
) -> Listing:
    """The model's gate cuts the utterances, so that the rows are those of `analyze`."""
    bundle = model.bundle if isinstance(model, Model) else load_bundle(os.fspath(model))
    asked = [name.lower() for name in ([sets] if isinstance(sets, str) else sets or DEFAULT_SETS)]
    chosen = list(dict.fromkeys(_embedding(bundle) if n == EMBEDDING else n for n in asked))
    names = [name for feature_set in chosen for name in feature_names(feature_set)]
    embedders = {
        name: load_embedder(name, bundle.networks.get(name)) for name in chosen if name in SIZES
    }
    fields = ["start_s", "end_s", *names]

    def describe(start: Record, _: Recording, measurement: Measurement | None) -> Record:
        if measurement is None:
            return start | dict.fromkeys(fields)
        values = [measurement.start_s, measurement.end_s]
        for feature_set in chosen:
            values += measurement.features[feature_set].tolist()
        return start | dict(zip(fields, values, strict=True))

    columns = [Column(field, width=8, spec=".2f") for field in fields[:2]]
    columns += [Column(name, "", 10, ".4g") for name in names]
    measurer = Measurer(chosen, embedders, bundle.network("gate"))
    return Listing(grouping, measurer, fields, columns, describe)


def _embedding(bundle: Bundle) -> str:
    for name in bundle.sets:
        if name in SIZES:
            return name
    raise QuaverError(f'the model "{bundle.name}" has no embedding. `default` and `accurate` have.')
