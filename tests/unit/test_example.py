"""The synthetic example data resembles the telco competition's."""

import numpy as np
import pandas as pd
import pytest
import yaml

from foldwise.config.schema import load_config
from foldwise.example import ID_COLUMN, TARGET_COLUMN, generate_example_tables, write_example_data
from foldwise.validation.preparation import prepare_dataset
from tests.support.projects import REPOSITORY_ROOT

TELCO_CUSTOMER_COUNT = 7043


@pytest.fixture(scope="module")
def summary(tmp_path_factory):
    directory = tmp_path_factory.mktemp("example")
    write_example_data(directory, TELCO_CUSTOMER_COUNT)
    config = load_config(yaml.safe_load((REPOSITORY_ROOT / "config/config.yaml").read_text()))
    return prepare_dataset(config, directory).summary


def test_row_counts_equal_those_of_the_competition(summary):
    assert summary.row_count == 5634
    assert summary.labelled_count == 4226


def test_class_proportions_match_the_competition(summary):
    proportions = [count / summary.labelled_count for count in summary.class_counts.values()]
    assert proportions == pytest.approx([0.74, 0.12, 0.04, 0.05, 0.03, 0.03], abs=0.015)


def test_missing_rate_matches_the_competition(summary):
    median_missing_count = np.median([column.missing_count for column in summary.columns])
    assert median_missing_count / summary.row_count == pytest.approx(0.234, abs=0.01)


def test_every_imputation_rule_applies_without_conflicts(summary):
    assert all(statistics.imputed_count > 0 for statistics in summary.imputation_rules)
    assert all(statistics.conflict_count == 0 for statistics in summary.imputation_rules)


def test_generation_is_deterministic():
    first_tables, _ = generate_example_tables(40)
    second_tables, _ = generate_example_tables(40)
    for stem, table in first_tables.items():
        pd.testing.assert_frame_equal(table, second_tables[stem])


def test_true_labels_cover_all_customers_and_agree_with_the_status_table():
    tables, labels = generate_example_tables(40)
    status = tables["status"]
    assert len(labels) == 40
    assert labels[status[ID_COLUMN]].tolist() == status[TARGET_COLUMN].tolist()
