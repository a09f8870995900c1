"""Section 4.3 of the fear and deception paper: fusing the two classifiers."""

import numpy as np

from models.fusion import fuse, pignistic
from models.heads import Array
from models.reading import Score
from models.training.reproduction import plots, published
from models.training.reproduction.document import Document
from models.training.reproduction.experiment import Outcome

COUPLES = ("F, D", "F, ¬D", "¬F, D", "¬F, ¬D")
LEVEL_OF_COUPLE = np.array(["high", "low", "low", "none"])
LEVELS = ("high", "low", "none")
CLIPS_DRAWN = 70  # as in the paper's Figure 8

Pairs = list[tuple[Score, Score]]  # fear and deception, for each clip


def couples(pairs: Pairs) -> Array:
    """(clips, COUPLES) of probabilities."""
    f, d = np.array([[pignistic(score) for score in pair] for pair in pairs]).T
    return np.column_stack([f * d, f * (1 - d), (1 - f) * d, (1 - f) * (1 - d)])


def by_likeliest_level(pairs: Pairs) -> np.ndarray:
    """The rule of section 3.2, which the monitor uses."""
    return np.array([fuse(*pair).level for pair in pairs])


def by_likeliest_couple(pairs: Pairs) -> np.ndarray:
    """The rule of section 4.3."""
    return LEVEL_OF_COUPLE[couples(pairs).argmax(axis=1)]


def write(document: Document, fear: list[Outcome], deception: list[Outcome]) -> None:
    ours = [_subsets(*pair) for pair in zip(fear, deception, strict=True)]
    _box_plots(document, [{name: couples(pairs) for name, pairs in one.items()} for one in ours])

    document.heading(3, "Figure 8: the three levels for fear clips")
    figure = plots.levels([_series(one["Fear"]) for one in ours])
    document.figure("levels", "Probability of each level for a sample of fear clips", figure)

    document.heading(3, "Table 2: the rate of each level")
    document.text("""
        Each cell gives high / low / none, in percent. The paper has two decision rules. Section 3.2
        takes the likeliest level, where `low` is the sum of two couples. Section 4.3 takes the
        likeliest couple, which gives `low` less often. It prints one table, shown beside both.""")
    document.comparison(
        ["Rule", "Clips"],
        [
            [rule, subset, " / ".join(map(str, printed)), *(_rates(by(o[subset])) for o in ours)]
            for rule, by in (("3.2", by_likeliest_level), ("4.3", by_likeliest_couple))
            for subset, printed in published.LEVELS.items()
        ],
    )
    document.text("""
        No corpus is labelled for both fear and deception, so this table cannot show that fusion is
        right. The deception classifier has heard only courtrooms, and its score for an actor is
        close to arbitrary. `high` needs both classifiers to fire, and ours rarely finds fear.""")


def _subsets(fear: Outcome, deception: Outcome) -> dict[str, Pairs]:
    """Both scores for each test clip. As in the paper, reliability is plain accuracy."""

    def scores(classifier: Outcome, corpus: Outcome) -> list[Score]:
        own = classifier is corpus
        values = classifier.scores if own else classifier.score_strangers(corpus.tested.data.x)
        reliability = classifier.criteria()["Accuracy"]
        return [Score(value, value >= 0.5, reliability) for value in values]

    subsets = {}
    for corpus, names in (fear, ("Fear", "Non-fear")), (deception, ("Deception", "Truth")):
        pairs = list(zip(scores(fear, corpus), scores(deception, corpus), strict=True))
        for name, label in zip(names, (1, 0), strict=True):
            subsets[name] = [pairs[row] for row in np.flatnonzero(corpus.tested.y == label)]
    return subsets


def _box_plots(document: Document, ours: list[dict[str, Array]]) -> None:
    document.heading(3, "Figures 4 to 7: the four couples")
    document.text("F is fear, D is deception, and ¬ is their absence.")
    figure = plots.couples(ours, [name.replace(", ", "\n") for name in COUPLES])
    document.figure("couples", "Box plots of the four couples' probabilities", figure)
    document.comparison(
        "Couple with the highest median",
        [
            [name, COUPLES[couple], *(COUPLES[np.median(o[name], axis=0).argmax()] for o in ours)]
            for name, couple in published.LIKELIEST_COUPLE.items()
        ],
    )


def _series(pairs: Pairs) -> dict[str, Array]:
    """Each level's probability for clips taken evenly from the whole range."""
    chances = [fuse(*pair).probabilities for pair in pairs]
    chances.sort(key=lambda one: (-one["high"], one["none"]))
    drawn = np.unique(np.linspace(0, len(chances) - 1, CLIPS_DRAWN).astype(int))
    return {level: np.array([chances[row][level] for row in drawn]) for level in LEVELS}


def _rates(levels: np.ndarray) -> str:
    return " / ".join(f"{100 * np.mean(levels == level):.0f}" for level in LEVELS)
