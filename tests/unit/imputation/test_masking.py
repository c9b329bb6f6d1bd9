import numpy as np
import pytest

from foldwise.imputation.masking import mask_like_missing_rows

ROW_COUNT = 5000


def mask_observed_rows(missing_mask):
    row_indices = np.flatnonzero(~missing_mask[:, 0])
    return mask_like_missing_rows(missing_mask, 0, row_indices, np.random.default_rng(1)), row_indices


def test_only_the_feature_is_masked_if_values_are_missing_independently():
    mask, _ = mask_observed_rows(np.random.default_rng(0).random((ROW_COUNT, 6)) < 0.2)
    assert mask[:, 0].all()
    assert not mask[:, 1:].any()


def test_masked_rows_have_the_missing_rates_of_the_rows_that_lack_the_feature():
    rng = np.random.default_rng(0)
    missing_mask = rng.random((ROW_COUNT, 4)) < 0.1
    missing_mask[rng.random(ROW_COUNT) < 0.15, :3] = True
    mask, row_indices = mask_observed_rows(missing_mask)
    masked_rows = mask | missing_mask[row_indices]
    expected_rows = missing_mask[missing_mask[:, 0]]
    assert masked_rows.mean(axis=0) == pytest.approx(expected_rows.mean(axis=0), abs=0.03)
    assert masked_rows[:, 1:3].all(axis=1).mean() == pytest.approx(expected_rows[:, 1:3].all(axis=1).mean(), abs=0.04)


def test_a_complete_feature_is_masked_alone():
    mask, _ = mask_observed_rows(np.array([[False, True], [False, False]]))
    assert mask.tolist() == [[True, False], [True, False]]
