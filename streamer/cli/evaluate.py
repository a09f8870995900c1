"""`quaver evaluate`: how well a method, or a finished model, does on unheard speakers."""

from typing import Annotated

from typer import Option

from streamer.cli import options
from streamer.cli import training_options as training
from streamer.errors import StreamerError
from streamer.formatting import Format


def evaluate(
    corpora: training.CorporaArgument,
    model: Annotated[
        str | None,
        Option(metavar="NAME|PATH", help="Score this model as it stands, and train nothing."),
    ] = None,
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
    fpr: Annotated[
        float, Option(metavar="RATE", min=0, max=1, help="The false-positive rate for recall.")
    ] = 0.01,
    config: options.ConfigOption = None,
    cache: training.CacheOption = None,
    jobs: options.JobsOption = None,
    format: options.FormatOption = Format.table,
) -> None:
    """Cross-validate a method on labelled clips, or score a model on them."""
    if model and (sets or selector or keep or classifier or split or copies):
        raise StreamerError(
            "--model scores a finished model, so --set, --selector, --keep, --classifier, "
            "--split and --copies do not apply."
        )

    from models.bundle import load_bundle
    from models.training.corpora import load_corpora
    from models.training.tasks import choose_tasks, clips_for, tasks_to_score

    clips, wanted = load_corpora(corpora), [str(task) for task in tasks or ()]
    bundle = load_bundle(model or "default")
    if model:
        if bundle.annotations and not annotations:
            raise StreamerError(f"the model {bundle.name} needs --annotations.")
        if annotations and not bundle.annotations:
            raise StreamerError(f"the model {bundle.name} uses no annotations.")
        chosen, names = tasks_to_score(bundle, clips, wanted, head), list(bundle.sets)
    else:
        chosen = choose_tasks(clips, wanted, head)
        clips = clips_for(chosen, clips)
        method, names = training.method_of(
            bundle, sets, selector, keep, classifier, bool(annotations)
        )

    from models.spreadsheets.annotations import read_annotations
    from models.training import cross_validation, evaluation, train
    from streamer.cli.figures import print_figures

    columns = read_annotations(annotations, bundle.annotations) if annotations else None
    results = []
    with training.shown_work(jobs, cache, training.encoder_dir(config)) as work:
        data = train.prepare(
            clips,
            names,
            whole=whole,
            annotations=columns,
            networks=bundle.networks,
            augmentation=training.augmentation_of(0 if model else copies),
            work=work,
        )
        for task in chosen:
            if model:
                results += train.score_bundle(bundle, task, data, fpr=fpr)
                continue
            examples = train.examples_for(task, data)
            chances = cross_validation.cross_validate(
                examples, method, split=split or "speaker", work=work
            )
            results += evaluation.evaluate(examples, chances, fpr=fpr)
    print_figures(results, format, whole=whole or bool(columns))
