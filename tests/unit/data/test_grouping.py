"""The groups and the time order that constrain the folds."""

import numpy as np
import pytest

from foldwise.data.grouping import merge_partitions
from foldwise.errors import InputError
from tests.support.datasets import build_dataset_from_tables, make_noise_table
from tests.support.training import preprocess_fold

ROW_INDICES = np.arange(600)
FIRST_TIME_BLOCK_SIZE = 60


def test_partitions_are_merged_transitively():
    partitions = [np.array([0, 0, 1, -1, -1]), np.array([0, 1, 1, 2, 3])]
    assert merge_partitions(partitions).tolist() == [0, 0, 0, 1, 2]


def test_group_by_and_time_by_are_encoded(tmp_path):
    text = "shop,week,x,y\nq,30,1,a\np,10,2,b\nq,20,4,b\n"
    grouping = build_dataset_from_tables(tmp_path, text, group_by="shop", time_by="week").grouping
    assert grouping.groups.tolist() == [0, 1, 0]
    assert grouping.time_codes.tolist() == [2, 0, 1]
    assert not grouping.is_inferred


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"group_by": "y"}, "group_by must be a column other than the id and the target"),
        ({"time_by": "x"}, "train.csv, line 3: 'x' is empty, and `time_by` needs a value"),
        ({"time_by": "shop"}, "time_by: 'shop' is neither a date nor a number"),
    ],
)
def test_invalid_split_column_raises(tmp_path, config, message):
    with pytest.raises(InputError, match=message):
        build_dataset_from_tables(tmp_path, "shop,x,y\np,1,a\nq,,b\np,3,b\n", **config)


@pytest.mark.parametrize(
    ("config", "is_flipped", "is_compared"),
    [
        ({"group_by": "group"}, ROW_INDICES // 3 == 7, ROW_INDICES // 3 == 7),
        ({"time_by": "week", "group_by": False}, ROW_INDICES >= 540, ROW_INDICES >= FIRST_TIME_BLOCK_SIZE),
    ],
    ids=["same group", "later rows"],
)
def test_target_encoding_ignores_labels_of_dependent_rows(tmp_path, config, is_flipped, is_compared):
    def encode_towns(table):
        dataset = build_dataset_from_tables(tmp_path, table, **config)
        _, fold = preprocess_fold(dataset, split=(ROW_INDICES, ROW_INDICES))
        return fold.X_train["town (share of yes)"][is_compared]

    towns = [f"t{number}" for number in np.random.default_rng(0).integers(40, size=len(ROW_INDICES))]
    table = make_noise_table(len(ROW_INDICES)).assign(town=towns, group=ROW_INDICES // 3, week=ROW_INDICES // 6)
    flipped_labels = table["y"].mask(is_flipped, table["y"].map({"yes": "no", "no": "yes"}))
    np.testing.assert_array_equal(encode_towns(table), encode_towns(table.assign(y=flipped_labels)))
