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
    sets: training.SetsOption = None,
    selector: training.SelectorOption = None,
    keep: training.KeepOption = None,
    classifier: training.ClassifierOption = None,
    split: training.SplitOption = None,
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
    if model and (sets or selector or keep or classifier or split):
        raise StreamerError(
            "--model scores a finished model, so --set, --selector, --keep, --classifier and "
            "--split do not apply."
        )

    from models.bundle import load_bundle
    from models.training.corpora import load_corpora
    from models.training.tasks import choose_tasks, clips_for

    clips = load_corpora(corpora)
    chosen = choose_tasks(clips, [str(task) for task in tasks or ()])
    bundle = load_bundle(model) if model else None
    if bundle and bundle.annotations and not annotations:
        raise StreamerError(f"the model {bundle.name} needs --annotations.")
    if bundle and annotations and not bundle.annotations:
        raise StreamerError(f"the model {bundle.name} uses no annotations.")
    if not bundle:
        clips = clips_for(chosen, clips)
    method = training.method_of(selector, keep, classifier)

    from models.spreadsheets.annotations import read_annotations
    from models.training import cross_validation, evaluation, train
    from streamer.cli.figures import print_figures

    columns = None
    if annotations:
        columns = read_annotations(annotations, bundle.annotations if bundle else ())
    results = []
    with training.shown_work(jobs, cache) as work:
        names = bundle.sets if bundle else training.sets_of(sets)
        base = bundle or load_bundle("default")
        by = train.embedding_model(base, names, training.encoder_dir(config))
        data = train.prepare(clips, names, whole=whole, annotations=columns, model=by, work=work)
        for task in chosen:
            if bundle:
                results += train.score_bundle(bundle, task, data, fpr=fpr)
                continue
            examples = train.examples_for(task, data)
            chances = cross_validation.cross_validate(
                examples, method, split=split or "speaker", work=work
            )
            results += evaluation.evaluate(examples, chances, fpr=fpr)
    print_figures(results, format, whole=whole or bool(columns))
