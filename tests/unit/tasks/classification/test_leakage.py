import numpy as np
import pandas as pd
import pytest

from foldwise.tasks.classification.leakage import describe_equivalence, find_leakage
from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_classification_table


def test_leaking_columns_are_reported(tmp_path):
    table = make_classification_table(400)
    is_positive = table["y"] == "yes"
    table["copy"] = is_positive * 5.0
    table["refund"] = np.where(is_positive & (table.index % 2 == 0), table.index, np.nan)
    summary = build_dataset_from_tables(tmp_path, table, id="id", keep=["copy"]).summary
    assert set(summary.leakage_candidates) == {"copy", "refund"}
    assert summary.leakage_candidates["refund"].endswith("rows, all of class 'yes'")
    assert summary.leakage_warnings[0].startswith("Warning: 'copy' may leak the target: on its own it reaches")


@pytest.mark.parametrize(
    ("expected_reason", "make_column"),
    [
        ("it is missing for exactly the rows of 'r'", lambda table: table["b"].fillna(1).where(table["y"] != "r")),
        ("it is 0.0 for exactly the rows of 'p'", lambda table: (table["y"] != "p") * (table.index + 1.5)),
        ("for exactly the rows of", lambda table: table["y"].map({"p": "stays", "q": "leaves", "r": "leaves"})),
        ("each of its categories maps to one class", lambda table: table["y"] + (table.index % 4).astype(str)),
    ],
)
def test_a_column_that_restates_the_target_is_excluded_unless_it_is_kept(tmp_path, expected_reason, make_column):
    table = make_classification_table(400, ["p", "q", "r"])
    table["after"] = make_column(table)
    dataset = build_dataset_from_tables(tmp_path, table, id="id")
    [warning] = dataset.summary.validity_warnings
    assert "after" not in dataset.labelled.features
    assert expected_reason in warning
    assert "`keep`" in warning
    assert "after" in build_dataset_from_tables(tmp_path, table, id="id", keep=["after"]).labelled.features


def test_a_number_that_separates_the_classes_leaks_but_is_not_equivalent():
    y = np.arange(200) % 2
    values = pd.Series(y + np.linspace(0, 0.5, 200))
    assert describe_equivalence(values, y, ["no", "yes"]) is None
    assert list(find_leakage(values.to_frame("x"), y, ["no", "yes"])) == ["x"]


def test_a_match_on_few_rows_is_not_reported():
    y = np.arange(8) % 2
    features = pd.DataFrame({"copy": y.astype(float)})
    assert describe_equivalence(features["copy"], y, ["no", "yes"]) is None
    assert find_leakage(features, y, ["no", "yes"]) == {}
