import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.tasks.regression.reader import RegressionTargetReader
from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_regression_table


def test_the_target_in_another_unit_is_excluded(tmp_path):
    table = make_regression_table()
    table["in_thousands"] = table["y"] / 1000
    [warning] = build_dataset_from_tables(tmp_path, table, id="id", task="regression").summary.validity_warnings
    assert warning.startswith("'in_thousands' is excluded because it restates the target")


def test_only_a_mostly_observed_number_with_a_high_rank_correlation_leaks():
    rng = np.random.default_rng(0)
    y = np.arange(200.0)
    features = pd.DataFrame(
        {
            "reversed": -y + rng.normal(0, 5, 200),
            "noisy": y + rng.normal(0, 50, 200),
            "sparse": np.where(y < 50, y, np.nan),
            "constant": 1.0,
        }
    )
    assert list(RegressionTargetReader().find_leakage(features, y, classes=[])) == ["reversed"]


def test_an_invalid_value_is_rejected_without_the_hint_about_categories(tmp_path):
    with pytest.raises(InputError, match=r"line 4: 'many' in 'y' is not a number\. .* add it to `missing`\.$"):
        build_dataset_from_tables(tmp_path, "x,y\n1,2.5\n2,3\n3,many\n4,7\n", task="regression")


def test_a_constant_target_is_rejected(tmp_path):
    with pytest.raises(InputError, match="The target 'y' has one value only"):
        build_dataset_from_tables(tmp_path, "x,y\n1,5\n2,5\n3,NA\n", task="regression")
