import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from models.training.cross_validation import SELECTORS
from models.training.folds import deal, splits
from models.training.neighbours import NeighbourSearch
from models.training.rankings import fisher_ratio
from models.training.selectors import FisherSelector, InformationSelector, SequentialSelector


@parametrize_with_checks([make() for make in SELECTORS.values()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def copies():
    """Columns: a strong feature, nearly its copy, a weaker flag, noise and a constant."""
    random = np.random.default_rng(0)
    y = np.arange(1000) % 2
    strong = random.normal(2 * y)
    flag = y ^ (random.random(1000) < 0.25)
    columns = strong, strong + random.normal(0, 0.3, 1000), flag, random.normal(size=1000), 0 * y
    return np.column_stack(columns), y


def test_fisher_ratio_by_hand():
    x = np.array([[0, 5, 0], [2, 5, 0], [4, 5, 1], [8, 5, 1.0]])
    ratios = fisher_ratio(x, np.array([0, 0, 1, 1]))
    assert ratios[:2] == pytest.approx([(6 - 1) ** 2 / (1 + 4), 0])
    assert 1e6 < ratios[2] < np.inf


def test_a_fixed_number_by_fisher_ratio_is_select_k_best(copies):
    ours = FisherSelector(n_features=3).fit_transform(*copies)
    assert (ours == SelectKBest(fisher_ratio, k=3).fit_transform(*copies)).all()


@pytest.mark.parametrize(
    ("criterion", "first_two"),
    [("maxrel", {0, 1}), ("mrmr", {0, 2}), ("miq", {0, 2}), ("nmifs", {0, 2}), ("minred", {2, 3})],
)
def test_only_maxrel_keeps_a_copy(copies, criterion, first_two):
    order = InformationSelector(criterion).fit(*copies).order_
    assert set(order[:2]) == first_two
    assert order[-1] == 4


@given(st.integers(0, 1000), st.sampled_from([1, 3, 7]))
def test_added_up_distances_predict_as_scikit_learn_does(seed, k):
    x, y = make_classification(60, 6, n_informative=3, n_classes=3, random_state=seed)
    folds = deal(y, seed=seed)
    search = NeighbourSearch(x, y, folds, k=k)
    for feature in (0, 2, 5):
        search.change(feature, 1)
    for columns, change in ([0, 2, 5], ()), ([0, 2, 3, 5], (3, 1)), ([0, 5], (2, -1)):
        expected = cross_val_predict(KNeighborsClassifier(k), x[:, columns], y, cv=splits(folds))
        assert (search.predict(*change) == expected).all()


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_sequential_search_chooses_what_scikit_learns_does(direction):
    x, y = make_classification(200, 7, n_informative=5, n_redundant=0, flip_y=0, random_state=1)
    ours = SequentialSelector(direction, n_features=3, scoring="accuracy").fit(x, y)
    theirs = SequentialFeatureSelector(
        KNeighborsClassifier(), n_features_to_select=3, direction=direction, cv=splits(deal(y))
    ).fit(scale(x), y)
    assert (ours.get_support() == theirs.get_support()).all()


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_sequential_search_stops_when_nothing_improves(direction):
    x, y = make_classification(200, 9, n_informative=3, n_redundant=0, flip_y=0, random_state=1)
    ours = SequentialSelector(direction, scoring="accuracy").fit(x, y)
    theirs = SequentialFeatureSelector(
        KNeighborsClassifier(), tol=1e-9, direction=direction, cv=splits(deal(y))
    ).fit(scale(x), y)
    assert 1 < ours.n_features_ < 8
    assert (ours.get_support() == theirs.get_support()).all()


def test_the_fewest_features_with_the_best_score_are_kept():
    y = np.arange(100) % 2
    x = np.column_stack([np.random.default_rng(0).normal(size=100), y, y])
    assert FisherSelector().fit(x, y).get_support().tolist() == [False, True, False]


def test_with_groups_a_feature_that_only_names_the_speaker_loses():
    random = np.random.default_rng(0)
    speaker = np.repeat(np.arange(30), 8)
    y = speaker % 2
    x = np.column_stack([speaker + random.normal(0, 0.01, 240), random.normal(1.5 * y)])
    selector = SequentialSelector(n_features=1)
    assert selector.fit(x, y).order_[0] == 0
    assert selector.fit(x, y, groups=speaker).order_[0] == 1


def test_a_selector_is_tuned_inside_a_pipeline(copies):
    steps = [("select", InformationSelector(n_features=1)), ("knn", KNeighborsClassifier(15))]
    search = GridSearchCV(Pipeline(steps), {"select__criterion": ["minred", "mrmr"]}, cv=2)
    assert search.fit(*copies).best_params_ == {"select__criterion": "mrmr"}


@pytest.mark.parametrize("wrong", [{"criterion": "best"}, {"n_features": 0}, {"scoring": "auc"}])
def test_a_wrong_parameter_is_named(copies, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        InformationSelector(**wrong).fit(*copies)


@given(st.integers(0, 1000), st.integers(3, 30))
def test_dealing_keeps_groups_whole_and_spreads_a_rare_class(seed, speakers):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(speakers), random.integers(2, 40, speakers))
    y = np.zeros(len(groups), int)
    y[np.searchsorted(groups, random.choice(speakers, 3, replace=False))] = 1
    folds = deal(y, groups, seed=seed)
    assert len(set(zip(groups, folds, strict=True))) == speakers
    assert len(set(folds)) == min(5, speakers)
    assert len(set(folds[y == 1])) == 3
