"""`quaver train`: a model from labelled clips."""

import logging
import shlex
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Option

from streamer.cli import options
from streamer.cli import training_options as training
from streamer.errors import StreamerError
from streamer.formatting import Format

logger = logging.getLogger(__name__)


def train(
    corpora: training.CorporaArgument,
    out: Annotated[
        Path, Option("--out", "-o", metavar="DIR", help="The folder to write; it names the model.")
    ],
    tasks: training.TasksOption = None,
    head: training.HeadOption = None,
    sets: training.SetsOption = None,
    selector: training.SelectorOption = None,
    keep: training.KeepOption = None,
    classifier: training.ClassifierOption = None,
    split: training.SplitOption = None,
    copies: training.CopiesOption = None,
    whole: options.WholeOption = False,
    annotations: options.AnnotationsOption = None,
    base: Annotated[
        str, Option(metavar="NAME|PATH", help="Gives the networks, and the heads not trained here.")
    ] = "default",
    force: Annotated[
        bool, Option("--force", help="Write the model even if a head seems useless.")
    ] = False,
    config: options.ConfigOption = None,
    cache: training.CacheOption = None,
    jobs: options.JobsOption = None,
    format: options.FormatOption = Format.table,
) -> None:
    """Build a model from labelled clips, and measure it on speakers it never heard."""
    from models.bundle import check_destination, load_bundle, save_bundle
    from models.spreadsheets.annotations import read_annotations
    from models.training.corpora import load_corpora
    from models.training.tasks import choose_tasks, clips_for

    name = check_destination(out)
    clips = load_corpora(corpora)
    chosen = choose_tasks(clips, [str(task) for task in tasks or ()], head)
    clips = clips_for(chosen, clips)
    columns = read_annotations(annotations) if annotations else None
    bundle = load_bundle(base)
    method, names = training.method_of(bundle, sets, selector, keep, classifier, bool(columns))
    augmentation = training.augmentation_of(copies)

    from models.training import provenance, train
    from streamer.cli.figures import print_figures

    with training.shown_work(jobs, cache, training.encoder_dir(config)) as work:
        data = train.prepare(
            clips,
            names,
            whole=whole,
            annotations=columns,
            networks=bundle.networks,
            augmentation=augmentation,
            work=work,
        )
        examples = [train.examples_for(task, data) for task in chosen]
        trained = {
            one.task.name: train.train_head(one, method, split=str(split or "speaker"), work=work)
            for one in examples
        }
    recipe = {
        "settings": asdict(method) | {"sets": names, "copies": augmentation.copies, "whole": whole},
        "seed": augmentation.seed,
        **provenance.code_version(),
        "data_sha256": provenance.clips_checksum(clips),
        "base": {"name": bundle.name, "recipe": bundle.recipe},
    }
    bundle = replace(train.replace_heads(bundle, name, trained, names), recipe=recipe)

    results = [figures for one in trained.values() for figures in one.results]
    print_figures(results, format, whole=whole or bool(columns))
    if "fear" in trained:
        rate = bundle.fear_base_rate
        found = 100 * train.fear_detected(trained["fear"], rate)
        logger.info("Fear's base rate is %.2g, which detects %.0f%% of held-out fear.", rate, found)
    faults = [train.why_useless(one, bundle.fear_base_rate) for one in trained.values()]
    if any(faults) and not force:
        raise StreamerError(
            f"no model was written: {'; '.join(filter(None, faults))}. Add clips of more "
            "speakers, leave the head out with --task, or write it anyway with --force."
        )
    save_bundle(bundle, out)

    kept = [task for task in training.Task if task not in trained]
    logger.info(
        "Trained: %s.%s", ", ".join(trained), f" From {base}: {', '.join(kept)}." * bool(kept)
    )
    command = "analyze --whole PATH" if whole or bundle.annotations else "listen"
    command += " --annotations CSV" * bool(bundle.annotations)
    logger.info("Run it with: quaver %s --model %s", command, shlex.quote(str(out)))
