"""`quaver train`: a model from labelled clips."""

import logging
import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from streamer.cli import options
from streamer.cli import training_options as training
from streamer.formatting import Format

logger = logging.getLogger(__name__)


def train(
    corpora: training.CorporaArgument,
    out: Annotated[
        Path, Option("--out", "-o", metavar="DIR", help="The folder to write; it names the model.")
    ],
    tasks: training.TasksOption = None,
    sets: training.SetsOption = None,
    selector: training.SelectorOption = None,
    keep: training.KeepOption = None,
    classifier: training.ClassifierOption = None,
    split: training.SplitOption = None,
    whole: options.WholeOption = False,
    annotations: options.AnnotationsOption = None,
    base: Annotated[
        str, Option(metavar="NAME|PATH", help="The model that gives the heads not trained here.")
    ] = "default",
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
    chosen = choose_tasks(clips, [str(task) for task in tasks or ()])
    clips = clips_for(chosen, clips)
    columns = read_annotations(annotations) if annotations else None
    method, names = training.method_of(selector, keep, classifier), training.sets_of(sets)
    bundle = load_bundle(base)

    from models.training import train
    from streamer.cli.figures import print_figures

    with training.shown_work(jobs, cache) as work:
        model = train.embedding_model(bundle, names, training.encoder_dir(config))
        data = train.prepare(clips, names, whole=whole, annotations=columns, model=model, work=work)
        examples = [train.examples_for(task, data) for task in chosen]
        trained = {
            one.task: train.train_head(one, method, split=str(split or "speaker"), work=work)
            for one in examples
        }
    bundle = train.replace_heads(bundle, name, trained, names)
    save_bundle(bundle, out)

    results = [figures for one in trained.values() for figures in one.results]
    print_figures(results, format, whole=whole or bool(columns))
    kept = [task for task in training.Task if task not in trained]
    logger.info(
        "Trained: %s.%s", ", ".join(trained), f" From {base}: {', '.join(kept)}." * bool(kept)
    )
    command = "analyze --whole PATH" if whole or bundle.annotations else "listen"
    command += " --annotations CSV" * bool(bundle.annotations)
    logger.info("Run it with: quaver %s --model %s", command, shlex.quote(str(out)))
