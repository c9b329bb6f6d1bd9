"""A half eliminates only what is clearly worse and useless, and never reads the other half's labels."""

import copy

import numpy as np
import pytest
from scipy.special import expit

from foldwise.metrics.classification import MACRO_F1
from foldwise.model_selection.folds import make_folds
from foldwise.racing.elimination import Eliminator, Entrant, can_stop_after
from foldwise.racing.halves import list_candidate_exclusions, split_halves
from foldwise.racing.state import Elimination, HalfRace, Race
from tests.support.studies import make_selector
from tests.support.training import make_splitter

BEST = "mean/none/best"
NOISE = "mean/none/noise"


def simulate_table(row_count=5_000, seed=0):
    """Return the folds, and two independent terms whose sum is the true log odds."""
    rng = np.random.default_rng(seed)
    terms = rng.normal(size=(2, row_count)) * [[2.2], [1.5]]
    y = (rng.random(row_count) < expit(terms.sum(axis=0))).astype(int)
    return make_folds(make_splitter(y), fold_count=5, repeat_count=1, holdout_fraction=0, seed=seed), terms


def to_probabilities(log_odds):
    return np.column_stack([expit(-log_odds), expit(log_odds)])


def draw_noise(row_count):
    return np.random.default_rng(99).normal(size=row_count)


def find_eliminations(folds, log_odds_by_name, *, fit_count=1, storing_names=(), **options):
    test_indices = np.concatenate([split.test_indices for split in folds.fit_splits[:fit_count]])
    entrants = {
        name: Entrant(to_probabilities(log_odds[test_indices]), stores_rows=name in storing_names)
        for name, log_odds in log_odds_by_name.items()
    }
    defaults = {"strategy": "ensemble", "max_size": 6, "tune_decisions": True, "allow_training_rows": False}
    eliminator = Eliminator(folds, metric=MACRO_F1, margin=None, seed=0, **defaults | options)
    return eliminator.find_eliminations(entrants, half_index=0, fit_count=fit_count)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("tune_decisions", "metric_title"), [(True, "log loss"), (False, "macro F1")])
def test_worse_pipeline_is_eliminated_and_a_copy_of_the_best_is_not(seed, tune_decisions, metric_title):
    folds, terms = simulate_table(seed=seed)
    log_odds = {BEST: terms.sum(axis=0), "mean/none/copy": terms.sum(axis=0), NOISE: draw_noise(5_000)}
    eliminations = find_eliminations(folds, log_odds, strategy="best", tune_decisions=tune_decisions)
    assert eliminations == {NOISE: Elimination(fit_count=1, leader=BEST, metric_title=metric_title)}


def test_pipeline_that_is_only_miscalibrated_is_kept():
    folds, terms = simulate_table()
    log_odds = {BEST: terms.sum(axis=0), "mean/smote/best": terms.sum(axis=0) + 2}
    assert find_eliminations(folds, log_odds, strategy="best") == {}


def test_worse_pipeline_is_kept_if_it_helps_the_ensemble():
    folds, terms = simulate_table()
    log_odds = {BEST: terms[0], "mean/none/complement": terms[1]}
    assert list(find_eliminations(folds, log_odds, fit_count=4, strategy="best")) == ["mean/none/complement"]
    assert find_eliminations(folds, log_odds, fit_count=4) == {}


def test_leader_that_stores_rows_does_not_eliminate_the_deployable_pipeline():
    folds, terms = simulate_table()
    log_odds = {BEST: terms.sum(axis=0), "mean/none/partial": terms[1]}
    assert list(find_eliminations(folds, log_odds, storing_names=[BEST], allow_training_rows=True)) == [
        "mean/none/partial"
    ]
    assert find_eliminations(folds, log_odds, storing_names=[BEST]) == {}


def test_named_final_pipeline_and_the_best_of_each_imputer_are_kept():
    folds, terms = simulate_table()
    noise = draw_noise(5_000)
    log_odds = {BEST: terms.sum(axis=0), NOISE: noise, "knn/none/partial": terms[1], "knn/none/noise": noise}
    assert list(find_eliminations(folds, log_odds, strategy=NOISE)) == ["knn/none/noise"]


def test_difference_within_the_margin_is_kept():
    folds, terms = simulate_table(60_000)
    log_odds = {BEST: terms.sum(axis=0), "mean/none/close": terms.sum(axis=0) + 0.3 * draw_noise(60_000)}
    assert find_eliminations(folds, log_odds, fit_count=4, strategy="best") == {}


def test_small_half_eliminates_nothing():
    folds, _ = simulate_table(400)
    log_odds = {BEST: 100 * (folds.y - 0.5), NOISE: draw_noise(400)}
    assert find_eliminations(folds, log_odds) == {}
    assert list(find_eliminations(folds, log_odds, fit_count=3)) == [NOISE]


def test_time_ordered_folds_and_the_last_fit_eliminate_nothing():
    folds, terms = simulate_table()
    log_odds = {BEST: terms.sum(axis=0), NOISE: draw_noise(5_000)}
    assert find_eliminations(folds, log_odds, fit_count=5, strategy="best") == {}
    splitter = copy.replace(folds.splitter, times=np.arange(5_000))
    time_folds = make_folds(splitter, fold_count=5, repeat_count=1, holdout_fraction=0, seed=0)
    assert find_eliminations(time_folds, log_odds, strategy="best") == {}


def test_race_waits_until_every_class_has_been_tested():
    y = np.resize([0, 1], 1_000)
    folds = make_folds(make_splitter(y), fold_count=5, repeat_count=1, holdout_fraction=0, seed=0)
    y = np.where(np.arange(1_000) == folds.splits[2].test_indices[0], 2, y)
    folds = copy.replace(folds, splitter=make_splitter(y))
    assert [can_stop_after(folds, fit_count) for fit_count in range(1, 6)] == [False, False, True, True, False]


def test_half_ignores_the_rows_of_the_other_half():
    folds, terms = simulate_table()
    other_indices = split_halves(folds, seed=0)[0].train_indices
    log_odds = {BEST: terms.sum(axis=0), NOISE: draw_noise(5_000)}
    expected = find_eliminations(folds, log_odds, strategy="best")
    log_odds[BEST][other_indices] *= -1
    log_odds[NOISE][other_indices] = 100 * (folds.y[other_indices] - 0.5)
    assert find_eliminations(folds, log_odds, strategy="best") == expected
    assert list(expected) == [NOISE]


def test_estimate_of_a_half_uses_only_the_pipelines_that_the_other_half_has_left():
    folds, terms = simulate_table(1_000)
    y_scores = {BEST: to_probabilities(terms.sum(axis=0)), NOISE: to_probabilities(draw_noise(1_000))}
    elimination = Elimination(fit_count=1, leader=NOISE, metric_title="log loss")
    race = Race(
        [HalfRace(eliminations={BEST: elimination, "x": elimination}), HalfRace(eliminations={"x": elimination})]
    )
    selector = make_selector(folds.y, y_scores, strategy="best", folds=folds, tune_decisions=False)
    selector.exclusions = list_candidate_exclusions(race, folds, seed=0)

    selection = selector.cross_validate(random_state=0)

    other_indices, half_indices = split_halves(folds, seed=0)[0]
    [predictions] = selection.sorted_predictions
    np.testing.assert_allclose(predictions.y_score[other_indices], y_scores[NOISE][other_indices])
    np.testing.assert_allclose(predictions.y_score[half_indices], y_scores[BEST][half_indices])
    assert list(selection.ensemble.weights) == [BEST]
