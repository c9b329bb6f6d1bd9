import numpy as np

from foldwise.imputation.auto.blocks import MAX_BLOCK_SIZE, partition_features


def test_constant_and_empty_features_are_in_no_block():
    [block] = partition_features(np.array([[1, 5, np.nan, 1], [2, 5, np.nan, np.nan], [3, 5, np.nan, 2]]))
    assert block.tolist() == [0, 3]


def test_correlated_features_of_a_wide_table_share_a_block():
    rng = np.random.default_rng(0)
    matrix = np.tile(rng.normal(size=(200, MAX_BLOCK_SIZE)), 2) + rng.normal(0, 0.3, (200, 2 * MAX_BLOCK_SIZE))
    blocks = partition_features(matrix)
    assert [len(block) for block in blocks] == [MAX_BLOCK_SIZE] * 2
    assert [len(set(block % MAX_BLOCK_SIZE)) for block in blocks] == [MAX_BLOCK_SIZE // 2] * 2
