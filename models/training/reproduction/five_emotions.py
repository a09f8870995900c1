"""The five-emotion paper: a linear SVM, naive Bayes and the rule model on voice24."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from models import rules
from models.heads import Array
from models.reading import EMOTIONS
from models.training import metrics
from models.training.departures import against_neutral
from models.training.estimators import VARIANCE_FLOOR
from models.training.folds import deal, splits
from models.training.reproduction import plots, published, voice_plots
from models.training.reproduction.document import NOT_GIVEN, Document
from models.training.reproduction.experiment import accuracy
from models.training.rule_model import RuleClassifier
from models.training.tasks import Examples

FOLDS = 10
DRAWS = 5
METHODS = {
    "SVM": make_pipeline(StandardScaler(), SVC(kernel="linear")),
    "Naive Bayes": make_pipeline(StandardScaler(), GaussianNB(var_smoothing=VARIANCE_FLOOR)),
    "Rules": RuleClassifier(),
}
LEARNERS = ("SVM", "Naive Bayes")
PAPERS_ORDER = [EMOTIONS.index(emotion) for emotion in published.EMOTIONS]


class Answers(NamedTuple):
    tested: Examples
    predicted: np.ndarray

    def confusion(self) -> Array:
        """In percent and in the paper's order, without the rows that have no clips."""
        counts = metrics.confusion(self.tested.y, self.predicted, len(EMOTIONS))
        counts = counts[PAPERS_ORDER][:, PAPERS_ORDER]
        counts = counts[counts.any(axis=1)]
        return 100 * counts / counts.sum(axis=1, keepdims=True)


def write(document: Document, examples: Examples, seed: int) -> None:
    document.heading(2, "Five emotions")
    document.text("""
        Costantini, Cesarini and Casali (2022), *A Subset of Acoustic Features for Machine
        Learning-based and Statistical Approaches in Speech Emotion Recognition*. Its protocol is
        10-fold cross-validation; for unseen speakers, each is left out in turn.""")
    document.heading(3, "Table 1: the clips")
    document.table(
        ["Emotion", "EMOVO, published", "EMOVO, ours", "Retirement home, and our stand-in"],
        [
            [emotion, 84, np.sum(examples.y == EMOTIONS.index(emotion)), count]
            for emotion, count in published.HOME_CLIPS.items()
        ],
    )
    voice_plots.write(document, examples.data)

    document.heading(3, "Tables 5 and 6: EMOVO")
    _compare(document, "EMOVO", examples, [np.arange(len(examples.y))], seed)
    _explain(document, examples, seed)
    _rule_model(document, examples)

    document.heading(3, "Tables 2 to 4: a stand-in for the retirement home")
    document.text(f"""
        **This is a stand-in.** The paper's recordings are private. Ours are EMOVO's acted clips,
        drawn {DRAWS} times with replacement to the same counts (83% neutral, no fear), with the
        copies of a clip kept in one fold. It tests what imbalance does to each method, and says
        nothing about old people's everyday speech, whose emotions are much milder.""")
    _compare(document, "Home", examples, list(_stand_ins(examples.y, seed)), seed)
    document.text("""
        Acted emotions are easier to tell from neutral than a resident's, so the SVM need not fall
        into always answering "neutral" as the paper's did. But its neutral class is a few clips of
        a few voices, much repeated, and a stranger's neutral voice can lie outside it. With no fear
        to fit, the rule model's "fear" counts as "neutral".

        Always answering "neutral" has an accuracy of 83% and an unweighted recall of 25%. The paper
        calls the first "unweighted" and the second "weighted" accuracy. (Its Table 2 implies an
        accuracy of 85% for the SVM, where its text says 69.7%.)""")


def _explain(document: Document, examples: Examples, seed: int) -> None:
    personal = replace(examples, data=replace(examples.data, x=against_neutral(examples.data)))
    rows = [np.arange(len(examples.y))]
    svm, bayes = (accuracy(*_answer(m, personal, rows, False, seed)).value for m in LEARNERS)
    document.text(f"""
        Under a random split the classifiers have heard each actor play each emotion. With a new
        actor, habitual pitch and level can pass for an emotion. The rule model is spared that, as
        it judges each actor against their own neutral clips; the paper did not try it on EMOVO.

        The paper does not say whether its classifiers' features were also taken relative to each
        speaker. As a check, and in neither column, doing so under its protocol gives {svm:.0%} for
        the SVM and {bayes:.0%} for naive Bayes. (Its Table 5 averages 71%, where its text says
        73%.)""")


def _stand_ins(y: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    generator = np.random.default_rng(seed)
    for _ in range(DRAWS):
        yield np.concatenate(
            [
                generator.choice(np.flatnonzero(y == EMOTIONS.index(emotion)), count)
                for emotion, count in published.HOME_CLIPS.items()
            ]
        )


def _answer(
    method: str, examples: Examples, draws: list[np.ndarray], unseen: bool, seed: int
) -> Answers:
    data, labels = examples.data, np.array(EMOTIONS)[examples.y]
    x = against_neutral(data, hold_out=unseen) if method == "Rules" else data.x
    tested = []
    predicted: list[int] = []
    for rows in draws:
        groups = data.each("person")[rows] if unseen else rows
        folds = deal(labels[rows], groups, count=FOLDS, seed=seed)
        # The paper set its thresholds by hand, with all its clips in view.
        on_all = method == "Rules" and not unseen
        for train, test in [(slice(None), slice(None))] if on_all else splits(folds):
            model = clone(METHODS[method]).fit(x[rows[train]], labels[rows[train]])
            tested.append(rows[test])
            predicted += map(EMOTIONS.index, model.predict(x[rows[test]]))
    return Answers(examples.where(np.concatenate(tested)), np.array(predicted))


def _compare(
    document: Document, corpus: str, examples: Examples, draws: list[np.ndarray], seed: int
) -> None:
    names = [name for name in published.EMOTIONS if EMOTIONS.index(name) in examples.y[draws[0]]]
    diagonal = range(len(names)), [published.EMOTIONS.index(name) for name in names]
    rows, matrices = [], {}
    for method in METHODS:
        ours = [_answer(method, examples, draws, unseen, seed) for unseen in (False, True)]
        printed, stated = published.CONFUSION[corpus].get(method), published.ACCURACY[corpus]
        matrices[method] = [np.array(printed) if printed else None, *(o.confusion() for o in ours)]
        accuracies = [f"{stated[method]:g}%" if method in stated else NOT_GIVEN]
        accuracies += [f"{accuracy(*one):.0%}" for one in ours]
        recalls = [
            NOT_GIVEN if m is None else f"{m[diagonal].mean():.0f}%" for m in matrices[method]
        ]
        rows += [[method, "Accuracy", *accuracies], [method, "Unweighted recall", *recalls]]
        if corpus == "EMOVO":
            document.headlines.append([f"Five emotions on EMOVO, {method}: accuracy", *accuracies])
    document.comparison(["Method", "Figure"], rows)
    figure = plots.confusions(matrices, names, published.EMOTIONS)
    document.figure(f"confusion-{corpus.lower()}", "Confusion matrices of each method", figure)


def _rule_model(document: Document, examples: Examples) -> None:
    document.heading(3, "Section 4.3: the rule model")
    labels = np.array(EMOTIONS)[examples.y]
    fitted = RuleClassifier().fit(against_neutral(examples.data, hold_out=False), labels)
    z_scores = against_neutral(examples.data)
    shipped = RuleClassifier(thresholds=rules.THRESHOLDS).fit(z_scores, labels)
    document.text(f"""
        The paper names neither each variable's features nor its threshold. These features are
        Quaver's, chosen on EmoDB and CREMA-D. Quaver's own thresholds, fitted there too, score
        {shipped.score(z_scores, labels):.0%} on EMOVO as they stand. For unseen speakers, a neutral
        clip is never part of the baseline that it is judged against. For the paper's protocol the
        thresholds are fitted to all the clips, as the authors set theirs by hand.""")
    document.table(
        ["Variable", "True when", "Threshold fitted to EMOVO", "Quaver's threshold"],
        [
            [
                f"`{variable}`",
                " and ".join(f"`{n}` {'rises' if s > 0 else 'falls'}" for n, s in signs.items()),
                fitted.thresholds_[variable],
                rules.THRESHOLDS[variable],
            ]
            for variable, signs in rules.VARIABLES.items()
        ],
    )
