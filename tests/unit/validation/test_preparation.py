"""Nothing but the validation scheme is decided on the holdout set."""

import numpy as np

from foldwise.config.schema import load_config
from foldwise.validation.preparation import prepare_dataset
from tests.support.structured_tables import make_independent_table
from tests.support.training import make_dataset_splitter

HOLDOUT_FRACTION = 0.2


def prepare_with_holdout(directory, table, **config):
    table.to_csv(directory / "train.csv", index=False)
    config = load_config({"train": "train.csv", "target": "y"} | config)
    return prepare_dataset(config, directory, holdout_fraction=HOLDOUT_FRACTION, seed=0)


def get_holdout_mask(directory, table):
    _, indices = make_dataset_splitter(prepare_with_holdout(directory, table)).split_holdout(HOLDOUT_FRACTION, 0)
    return np.isin(table.index, indices)


def test_lookup_rule_is_not_learned_from_the_holdout_set(tmp_path):
    table = make_independent_table(200)
    is_holdout = get_holdout_mask(tmp_path, table)
    table["zone"] = np.where(table.index % 2, "odd", "even")
    table["rate"] = np.where(table.index % 2, 1.0, 2.0)
    table.loc[(table["zone"] == "odd") & ~is_holdout, "rate"] = np.nan
    dataset = prepare_with_holdout(tmp_path, table, fills=[{"lookup": "rate", "by": ["zone"]}])
    [rule] = dataset.preprocessor.imputation_rules_
    assert rule.table.index.tolist() == ["even"]


def test_column_filters_ignore_the_holdout_set(tmp_path):
    table = make_independent_table(200)
    is_holdout = get_holdout_mask(tmp_path, table)
    table["constant"] = np.where(is_holdout, table["x0"], 1)
    table["label_copy"] = np.where(is_holdout, "no", table["y"])
    assert set(prepare_with_holdout(tmp_path, table).excluded_columns) == {"constant", "label_copy"}
