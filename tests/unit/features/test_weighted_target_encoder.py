"""Target means with row weights."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import TargetEncoder

from foldwise.features.row_metadata import WEIGHT_COLUMN
from foldwise.features.weighted_target_encoder import WeightedTargetEncoder
from foldwise.steps.encoder import TableEncoder


@pytest.mark.parametrize("smooth", [10.0, "auto"])
@pytest.mark.parametrize(("target_type", "value_count"), [("binary", 2), ("multiclass", 3), ("continuous", 50)])
def test_encodings_equal_those_of_repeated_rows(target_type, value_count, smooth):
    rng = np.random.default_rng(0)
    codes = rng.integers(-1, 9, (200, 1))
    y = rng.integers(value_count, size=200)
    counts = rng.integers(1, 6, 200)
    encoder = WeightedTargetEncoder(is_continuous=target_type == "continuous", smooth=smooth).fit(codes, y, counts)
    expected = TargetEncoder(target_type=target_type, smooth=smooth).fit(codes.repeat(counts, axis=0), y.repeat(counts))
    new_codes = np.arange(-2, 11)[:, None]
    np.testing.assert_allclose(encoder.transform(new_codes), expected.transform(new_codes))


def test_table_encoder_weights_the_target_means():
    rng = np.random.default_rng(0)
    shops = rng.integers(40, size=4000)
    is_heavy = rng.random(4000) < 0.3
    X = pd.DataFrame({"shop": [f"s{shop}" for shop in shops], WEIGHT_COLUMN: np.where(is_heavy, 50.0, 1)})
    y = (shops % 2 == is_heavy).astype(int)
    encoder = TableEncoder(random_state=0)
    for encoded in (encoder.fit_transform(X, y), encoder.transform(X[["shop"]])):
        assert list(encoded) == ["shop (frequency)", "shop (share of 1)"]
        assert np.corrcoef(encoded["shop (share of 1)"], shops % 2)[0, 1] > 0.95
