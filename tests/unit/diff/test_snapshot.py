import numpy as np
import pytest

from foldwise.diff.row_keys import derive_row_key, get_key_id, read_row_keys, save_row_key
from foldwise.diff.snapshot import select_scored_rows
from tests.support.studies import build_study
from tests.support.tables import make_classification_table

TABLE = make_classification_table(80)


def prepare_data(directory, table=TABLE, **config):
    return build_study(directory, table, pipeline_names=["mean/none/logistic"], repeats=1, **config).data


def derive_key(directory, table=TABLE, **config):
    data = prepare_data(directory, table, **config)
    return derive_row_key(data.dataset, data.folds.task)


@pytest.mark.parametrize(
    "config", [{"drop": ["a", "colour"]}, {"features": [{"name": "c", "method": "product", "of": ["a", "b"]}]}]
)
def test_an_edit_of_the_columns_changes_no_value_hash(tmp_path, config):
    table = TABLE.drop(columns="id")
    before, after = (prepare_data(tmp_path, table, **options) for options in ({}, config))
    expected = select_scored_rows(before.dataset, before.folds).value_hashes
    np.testing.assert_array_equal(select_scored_rows(after.dataset, after.folds).value_hashes, expected)


def test_the_key_depends_on_nothing_but_ids_and_labels(tmp_path):
    edited_table = TABLE.drop(columns="a").sample(frac=1, random_state=0)
    assert derive_key(tmp_path, edited_table, seed=7, classes=["yes", "no"]) == derive_key(tmp_path)


def test_the_key_depends_on_every_label(tmp_path):
    table = TABLE.copy()
    table.loc[79, "y"] = {"no": "yes", "yes": "no"}[table.loc[79, "y"]]
    assert derive_key(tmp_path, table) != derive_key(tmp_path)


def test_a_project_keeps_every_key_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for key in ("aa", "bb", "aa"):
        save_row_key(key)
    assert read_row_keys() == {get_key_id("aa"): "aa", get_key_id("bb"): "bb"}
