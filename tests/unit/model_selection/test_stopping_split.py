import numpy as np
import pytest

from foldwise.model_selection.splits import Splitter
from foldwise.model_selection.stopping_split import describe_large_table, select_validation_rows
from foldwise.tasks.classification.task import ClassificationTask


def create_splitter(row_count, positive_count, **structure):
    y = np.random.default_rng(0).permutation(np.arange(row_count) < positive_count).astype(int)
    return Splitter(ClassificationTask.from_labels(["no", "yes"], y), y, **structure)


@pytest.mark.parametrize(
    ("row_count", "positive_count", "expected"), [(5_999, 3_000, False), (6_000, 500, True), (50_000, 499, False)]
)
def test_large_table_has_enough_rows_and_enough_minority_rows(row_count, positive_count, expected):
    assert (describe_large_table(create_splitter(row_count, positive_count)) is not None) == expected


def test_validation_rows_are_whole_groups():
    groups = np.arange(1_000) // 10
    indices = np.arange(200, 1_000)
    mask = select_validation_rows(create_splitter(1_000, 400, groups=groups), indices, seed=0)
    assert 240 <= mask.sum() <= 300
    assert set(groups[indices[mask]]).isdisjoint(groups[indices[~mask]])


def test_validation_rows_are_the_latest():
    times = np.random.default_rng(0).integers(100, size=1_000)
    mask = select_validation_rows(create_splitter(1_000, 400, times=times), np.arange(1_000), seed=0)
    assert 220 <= mask.sum() <= 280
    assert times[mask].min() > times[~mask].max()


def test_rows_of_a_single_time_are_split_at_random():
    mask = select_validation_rows(create_splitter(1_000, 400, times=np.zeros(1_000, int)), np.arange(1_000), seed=0)
    assert mask.sum() == 334


@pytest.mark.parametrize(("positive_count", "expected"), [(600, 4_000), (1_500, 2_400), (5_000, 1_200)])
def test_validation_set_grows_as_the_minority_shrinks(positive_count, expected):
    assert select_validation_rows(create_splitter(12_000, positive_count), np.arange(12_000), seed=0).sum() == expected
