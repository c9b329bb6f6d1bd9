from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score, log_loss, root_mean_squared_error

from foldwise.errors import InputError
from foldwise.serving.model_comparison import NOMINAL_ALPHA, compare_batches
from tests.support.scored_batches import make_batch, simulate_batches

TASKS = ["classification", "regression"]


def test_classification_scores_agree_with_scikit_learn():
    new, old = simulate_batches(0, error_scales=(0.2, 2))
    comparison = compare_batches(new, old)
    y = new.labels == "yes"
    new_score, old_score = [f1_score(y, batch.y_pred == 1, average="macro") for batch in (new, old)]
    assert (comparison.score_b, comparison.score_a) == pytest.approx((new_score, old_score))
    assert comparison.difference == pytest.approx(new_score - old_score)
    assert comparison.secondary[0].difference == pytest.approx(log_loss(y, new.y_score) - log_loss(y, old.y_score))
    assert comparison.summary.startswith("Compared with old, the result of new is better: macro F1")
    assert comparison.row_count == 300


def test_regression_scores_agree_with_scikit_learn_and_ignore_the_bounds():
    new, old = simulate_batches(0, task="regression", error_scales=(2, 0.2))
    comparison = compare_batches(replace(new, y_score=new.y_score + np.array([0, -np.inf, 5])), old)
    new_score, old_score = [root_mean_squared_error(new.labels, batch.y_pred) for batch in (new, old)]
    assert comparison.difference == pytest.approx(new_score - old_score)
    assert comparison.outcome == "worse"


def test_interval_of_the_log_loss_is_that_of_a_paired_t_test():
    new, old = simulate_batches(0)
    y = np.asarray(new.labels == "yes", int)
    losses = [-np.log(batch.y_score[np.arange(len(y)), y]) for batch in (new, old)]
    expected = stats.ttest_rel(*losses).confidence_interval(1 - NOMINAL_ALPHA)
    comparison = compare_batches(replace(new, metric_name="log_loss"), old)
    assert (comparison.low, comparison.high) == pytest.approx(tuple(expected))
    assert comparison.notes == ["Both are scored by log loss, although old has `metric: macro_f1`."]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("group_count", [None, 15])
def test_equally_good_models_are_rarely_called_better_or_worse(task, group_count):
    outcomes = Counter(
        compare_batches(*simulate_batches(seed, task=task, group_count=group_count)).outcome for seed in range(100)
    )
    assert outcomes["better"] + outcomes["worse"] <= 5


def test_groups_of_either_model_widen_the_interval():
    new, old = simulate_batches(0, task="regression", row_count=2000, group_count=10)
    ungrouped_new = replace(new, group_column=None)
    grouped = compare_batches(ungrouped_new, old)
    ungrouped = compare_batches(ungrouped_new, replace(old, group_column=None))
    assert grouped.high - grouped.low > 2 * (ungrouped.high - ungrouped.low)


def test_periods_widen_the_interval_unless_there_are_few():
    new, old = simulate_batches(0, task="regression", row_count=2000, group_count=10)
    new, old = [replace(batch, group_column=None) for batch in (new, old)]
    plain = compare_batches(new, old)
    by_period = compare_batches(replace(new, time_column="site"), old)
    one_period = compare_batches(replace(new, time_column="month", features=new.features.assign(month=3.0)), old)
    assert by_period.high - by_period.low > 2 * (plain.high - plain.low)
    assert one_period.high == plain.high


@pytest.mark.parametrize(
    ("group_count", "group_column", "reason"), [(2, "site", "2 group(s)"), (20, "shop", "'shop' is missing")]
)
def test_too_few_or_missing_groups_give_scores_but_no_conclusion(group_count, group_column, reason):
    new, old = simulate_batches(0, group_count=group_count, error_scales=(0, 5))
    comparison = compare_batches(replace(new, group_column=group_column), old)
    assert comparison.outcome == "unknown"
    assert comparison.difference > 0
    assert comparison.low is None
    assert reason in comparison.summary


@pytest.mark.parametrize("task", TASKS)
def test_the_same_model_twice_is_the_same(task):
    new, _ = simulate_batches(0, task=task)
    comparison = compare_batches(new, new)
    assert (comparison.outcome, comparison.difference) == ("same", 0)
    assert comparison.notes == ["The two are the same model."]


def test_class_order_and_letter_case_do_not_matter():
    new, old = simulate_batches(0)
    reordered = replace(old, output_names=["Yes", "No"], y_score=old.y_score[:, ::-1], y_pred=1 - old.y_pred)
    assert compare_batches(new, reordered) == compare_batches(new, old)


def test_rows_are_paired_by_id():
    new, old = [replace(batch, id_column="id") for batch in simulate_batches(0)]
    comparison = compare_batches(new, old.take(np.arange(300)[:49:-1]))
    expected = compare_batches(new.take(np.arange(50, 300)), old)
    assert comparison.difference == expected.difference
    assert (comparison.row_count, comparison.unscored_row_count) == (250, 50)


def test_rows_without_a_prediction_of_one_model_are_excluded_for_both():
    new, old = simulate_batches(0, task="regression")
    old.y_score[:20] = np.nan
    comparison = compare_batches(new, old)
    assert comparison.score_b == pytest.approx(root_mean_squared_error(new.labels[20:], new.y_pred[20:]))
    assert comparison.unscored_row_count == 20


def make_batches_with_a_new_class():
    labels = np.resize(["a", "b", "c", "d"], 120)
    features = pd.DataFrame({"x": np.arange(120.0)})
    new = make_batch("new", features, labels, np.eye(3)[np.resize([0, 1, 2, 0], 120)], classes=["a", "b", "c"])
    old = make_batch("old", features, labels, np.eye(2)[np.resize([1, 0, 0, 0], 120)], classes=["b", "a"])
    return new, old


def test_class_that_one_model_lacks_counts_as_its_error_in_both_directions():
    new, old = make_batches_with_a_new_class()
    comparison = compare_batches(new, old)
    assert comparison.score_a == pytest.approx(f1_score(list("abc"), list("abb"), average="macro"))
    assert (comparison.outcome, comparison.row_count, comparison.unscored_row_count) == ("better", 90, 30)
    assert "Rows labelled 'c' count as errors of old." in comparison.notes
    assert compare_batches(old, new).difference == pytest.approx(-comparison.difference)


def test_log_loss_and_costs_are_refused_for_a_missing_class():
    new, old = make_batches_with_a_new_class()
    with pytest.raises(InputError, match="log loss on those rows is infinite"):
        compare_batches(replace(new, metric_name="log_loss"), old)
    with pytest.raises(InputError, match="do not cover 'c'"):
        compare_batches(replace(old, metric_name="cost", costs=1 - np.eye(2)), new)


def test_both_are_scored_with_the_costs_of_the_first():
    new, old = simulate_batches(0)
    costs = np.array([[0, 1], [5, 0]])
    comparison = compare_batches(
        replace(new, metric_name="cost", costs=costs), replace(old, metric_name="cost", costs=costs.T)
    )
    assert comparison.score_a == pytest.approx(costs[np.asarray(new.labels == "yes", int), old.y_pred].mean())
    assert "the costs of new" in comparison.notes[0]


@pytest.mark.parametrize(
    ("change_batch", "message"),
    [
        (lambda old: replace(old, target_name="z"), "their targets are 'y' and 'z'"),
        (lambda old: replace(old, task_name="regression"), "their tasks are classification and regression"),
        (lambda old: replace(old, output_names=["no", "maybe"]), "classes are defined differently"),
        (lambda old: old.take(np.arange(299)), "they read 300 and 299 rows"),
        (lambda old: old.take(np.arange(300)[::-1]), "different labels for one row"),
    ],
)
def test_incomparable_models_are_refused_with_the_reason(change_batch, message):
    new, old = simulate_batches(0)
    with pytest.raises(InputError, match=f"Cannot compare new with old: .*{message}"):
        compare_batches(new, change_batch(old))


def test_too_few_rows_are_refused():
    with pytest.raises(InputError, match="29 of the 29 labelled rows can be used"):
        compare_batches(*simulate_batches(0, row_count=29))


@pytest.mark.parametrize("task", TASKS)
def test_absent_or_constant_labels_are_refused(task):
    new, old = simulate_batches(0, task=task)
    with pytest.raises(InputError, match="no target column 'y'"):
        compare_batches(replace(new, auxiliary=pd.DataFrame()), old)
    with pytest.raises(InputError, match="needs 2 distinct labels"):
        compare_batches(replace(new, auxiliary=new.auxiliary.assign(y=new.labels[0])), old)


def test_both_models_are_scored_with_the_weights_of_the_first():
    new, old = simulate_batches(0, task="regression")
    weights = np.arange(300.0) % 5
    comparison = compare_batches(replace(new, weight_column="w", auxiliary=new.auxiliary.assign(w=weights)), old)
    expected = [root_mean_squared_error(new.labels, batch.y_pred, sample_weight=weights) for batch in (new, old)]
    assert [comparison.score_b, comparison.score_a] == pytest.approx(expected)
    assert comparison.row_count == 240
    assert "Both are scored with the weights 'w', although old was trained without weights." in comparison.notes


def test_a_comparison_without_the_weight_column_is_called_unweighted():
    new, old = [replace(batch, weight_column="w") for batch in simulate_batches(0, task="regression")]
    comparison = compare_batches(new, old)
    assert comparison.score_b == pytest.approx(root_mean_squared_error(new.labels, new.y_pred))
    assert any(line.startswith("Warning: The scores are unweighted") for line in comparison.details)
