import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.data.grouping import Grouping
from foldwise.errors import InputError
from foldwise.model_selection.folds import make_folds, make_folds_from_grouping, regroup_folds
from tests.support.datasets import build_dataset_from_tables, make_visits_table
from tests.support.training import make_dataset_folds, make_splitter

SEEDS = st.integers(0, 1000)


def make_random_folds(seed, *, has_groups=False, has_times=False, repeat_count=1, holdout_fraction=0.2):
    rng = np.random.default_rng(seed)
    y = np.repeat([0, 1, 2], [150, 48, 2])
    groups = rng.integers(100, size=200) if has_groups else None
    times = rng.integers(30, size=200) if has_times else None
    splitter = make_splitter(y, groups, times)
    return make_folds(splitter, fold_count=4, repeat_count=repeat_count, holdout_fraction=holdout_fraction, seed=seed)


def make_five_folds(splitter, repeat_count):
    return make_folds(splitter, fold_count=5, repeat_count=repeat_count, holdout_fraction=0, seed=0)


def list_splits_with_holdout(folds):
    return [*folds.splits, (folds.development_indices, folds.holdout_indices)]


@given(SEEDS, st.booleans())
def test_each_repeat_tests_every_development_row_once(seed, has_groups):
    folds = make_random_folds(seed, has_groups=has_groups, repeat_count=2)
    development_indices = folds.development_indices.tolist()
    assert sorted([*development_indices, *folds.holdout_indices]) == list(range(200))
    for repeat in folds.repeats:
        assert sorted([*folds.splits[index].test_indices for index in repeat]) == development_indices
    for train_indices, test_indices in folds.splits:
        assert sorted([*train_indices, *test_indices]) == development_indices
    assert folds.splits[0].test_indices.tolist() != folds.splits[4].test_indices.tolist()


@pytest.mark.parametrize("has_groups", [False, True])
def test_calibration_folds_are_the_rest_of_the_repeat(has_groups):
    assert make_random_folds(0, has_groups=has_groups, repeat_count=2).get_calibration_folds(5) == [4, 6, 7]


def test_folds_are_stratified():
    folds = make_random_folds(0, holdout_fraction=0)
    assert [np.sum(folds.get_y_test(index) == 1) for index in range(4)] == [12] * 4


@given(SEEDS, st.booleans())
def test_no_group_is_in_both_sets_of_a_split(seed, has_times):
    folds = make_random_folds(seed, has_groups=True, has_times=has_times)
    groups = folds.splitter.groups
    for train_indices, test_indices in list_splits_with_holdout(folds):
        assert set(groups[train_indices]).isdisjoint(groups[test_indices])


@given(SEEDS)
def test_test_rows_are_later_than_training_rows(seed):
    folds = make_random_folds(seed, has_times=True)
    times = folds.splitter.times
    for train_indices, test_indices in list_splits_with_holdout(folds):
        assert times[train_indices].max() < times[test_indices].min()


def test_time_ordered_folds_are_calibrated_on_earlier_folds():
    folds = make_random_folds(0, has_times=True)
    assert [folds.get_calibration_folds(index) for index in range(4)] == [[], [0], [0, 1], [0, 1, 2]]


def test_first_time_ordered_fold_is_not_scored():
    assert make_random_folds(0, has_times=True).scored_folds == [1, 2, 3]


def test_blocks_are_groups_and_periods():
    folds = make_random_folds(0, has_groups=True, has_times=True)
    group_blocks, period_blocks = folds.block_assignments
    assert len(set(group_blocks)) == len(set(folds.splitter.groups[folds.scored_indices]))
    assert set(period_blocks) == set(range(6))


def test_job_results_are_merged_in_the_order_of_the_fits():
    folds = make_random_folds(0)
    merged_splits = folds.merge_job_results([folds.get_job_splits(index, 3) for index in range(3)])
    np.testing.assert_equal(merged_splits, folds.fit_splits)


@pytest.mark.parametrize(
    ("y", "times"), [(np.array([0, 0, 1]), None), (np.arange(20) % 2, np.arange(20) % 3)], ids=["rows", "times"]
)
def test_too_little_data_for_the_folds_is_refused(y, times):
    with pytest.raises(InputError, match="Lower `folds`"):
        make_five_folds(make_splitter(y, times=times), repeat_count=1)


@pytest.mark.parametrize(
    ("row_count", "minority_fraction", "repeat_count", "expected_fit_count", "expected_repeat_count"),
    [
        (500, 0.2, None, 15, 3),
        (5000, 0.2, None, 5, 1),
        (15_000, 0.2, None, 5, 1),
        (25_000, 0.2, None, 2, 1),
        (500_000, 0.2, None, 1, 1),
        (500_000, 0.0005, None, 5, 1),
        (500, 0.2, 1, 5, 1),
        (500_000, 0.2, 1, 5, 1),
    ],
)
def test_cross_validation_is_sized_to_the_table(
    row_count, minority_fraction, repeat_count, expected_fit_count, expected_repeat_count
):
    y = (np.arange(row_count) < minority_fraction * row_count).astype(int)
    folds = make_five_folds(make_splitter(y), repeat_count)
    assert len(folds.fit_splits) == expected_fit_count
    assert len(folds.repeats) == expected_repeat_count
    assert len(folds.fit_splits) + len(folds.unused_splits) == 5 * expected_repeat_count
    assert folds.splits_per_repeat >= 5


def test_unused_folds_are_described():
    folds = make_five_folds(make_splitter(np.arange(25_000) % 2), repeat_count=None)
    [note] = folds.describe_unused_splits()
    assert folds.describe() == "2 of 5 stratified folds, scored in 6 parts"
    assert "10,000 of the 25,000 rows" in note


@pytest.mark.parametrize(("group_size", "expected_fit_count"), [(2, 1), (200, 5)])
def test_fit_is_scored_in_splits_that_keep_groups_whole(group_size, expected_fit_count):
    groups = np.arange(100_000) // group_size
    y = np.random.default_rng(0).integers(2, size=len(groups))
    folds = make_five_folds(make_splitter(y, groups), repeat_count=None)
    assert len(folds.fit_splits) == expected_fit_count

    test_groups = [np.unique(groups[split.test_indices]) for split in folds.splits + folds.unused_splits]
    np.testing.assert_array_equal(np.sort(np.concatenate(test_groups)), np.unique(groups))
    for train_indices, test_indices in folds.splits:
        assert not np.isin(groups[test_indices], groups[train_indices]).any()

    partitioned_indices = folds.partition_by_split([split.test_indices for split in folds.fit_splits])
    np.testing.assert_equal(partitioned_indices, [split.test_indices for split in folds.splits])


@pytest.mark.parametrize(
    ("grouping", "expected_count"),
    [
        (Grouping(groups=np.arange(200) % 4, is_inferred=True), 4),
        (Grouping(time_codes=np.arange(200) % 4, is_inferred=True), 3),
    ],
    ids=["groups", "times"],
)
def test_inferred_grouping_gets_as_many_folds_as_it_allows(grouping, expected_count):
    splitter = make_splitter(np.arange(200) // 100)
    folds = make_folds_from_grouping(
        splitter.task, splitter.y, grouping, fold_count=5, repeat_count=1, holdout_fraction=0, seed=0
    )
    assert len(folds.splits) == expected_count


@pytest.mark.parametrize(
    ("column_count", "repeat_count", "expected_count"), [(500, None, 3), (501, None, 1), (501, 2, 2)]
)
def test_wide_table_is_not_repeated_by_default(column_count, repeat_count, expected_count):
    splitter = make_splitter(np.arange(300) % 2)
    folds = make_folds(
        splitter, fold_count=5, repeat_count=repeat_count, holdout_fraction=0, seed=0, column_count=column_count
    )
    assert len(folds.repeats) == expected_count


def test_many_groups_are_stratified_and_separated(tmp_path):
    table = make_visits_table(group_count=1500)
    table["y"] = np.where(table["patient_id"].str.endswith("00"), "yes", "no")
    dataset = build_dataset_from_tables(tmp_path, table)
    groups = dataset.grouping.groups
    for train_indices, test_indices in make_dataset_folds(dataset, 5).splits:
        assert set(groups[train_indices]).isdisjoint(groups[test_indices])
        assert len(test_indices) == 1500
        assert dataset.y[test_indices].sum() in (10, 15)


@pytest.mark.parametrize(("group_count", "expected_fit_count"), [(50, 5), (1500, 2)])
def test_regrouped_folds_separate_the_groups_with_as_few_fits_as_suffice(group_count, expected_fit_count):
    groups = np.arange(3000) % group_count
    folds = make_five_folds(make_splitter(np.arange(3000) // 1500), repeat_count=1)
    fit_splits = regroup_folds(folds, Grouping(groups=groups), seed=0).fit_splits
    assert len(fit_splits) == expected_fit_count
    assert all(set(groups[train]).isdisjoint(groups[test]) for train, test in fit_splits)
