"""The masking of values under each missingness mechanism."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.diagnostics.masking import mask_values


@given(st.sampled_from(["mcar", "mar", "mnar"]), st.sampled_from([0.1, 0.3, 0.5]), st.integers(0, 99))
def test_mask_has_the_requested_rate_and_mechanism(mechanism, missing_rate, seed):
    complete = pd.DataFrame(np.random.default_rng(seed).normal(size=(2000, 4))).add_prefix("x")

    missing_mask = mask_values(complete, mechanism, missing_rate, seed).isna()

    masked_name = missing_mask.mean().idxmax()
    drivers = list(complete.columns[complete.corrwith(missing_mask[masked_name]).abs() > 0.2])
    expected_drivers = {"mcar": [], "mar": list(complete.columns[~missing_mask.any()]), "mnar": [masked_name]}
    assert missing_mask.mean(axis=None) == pytest.approx(missing_rate, abs=0.002)
    assert drivers == expected_drivers[mechanism]


def test_mcar_mask_is_independent_of_data_generated_with_the_same_seed():
    complete = pd.DataFrame(np.random.default_rng(0).logistic(size=(4, 2000)).T).add_prefix("x")
    missing_mask = mask_values(complete, "mcar", 0.3, random_state=0).isna()
    assert complete.corrwith(missing_mask).abs().max() < 0.1


def test_mnar_mask_depends_on_the_category():
    complete = pd.DataFrame({"colour": pd.Categorical(["red", "green"] * 500)})
    missing_mask = mask_values(complete, "mnar", 0.3, random_state=0)["colour"].isna()
    assert np.ptp(missing_mask.groupby(complete["colour"]).mean()) > 0.4
