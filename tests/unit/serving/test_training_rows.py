from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.inspection.overlap import TrainingRowFilter
from foldwise.serving.training_digests import load_training_digests, save_training_digest
from foldwise.serving.training_rows import TrainingTable, find_training_rows
from tests.support.scored_batches import make_batch


def make_rows(row_count, seed, *, is_coarse=False):
    rng = np.random.default_rng(seed)
    values = rng.integers(2, size=(row_count, 3)).astype(float) if is_coarse else rng.normal(size=(row_count, 3))
    rows = pd.DataFrame(values, columns=["a", "b", "c"])
    rows.insert(0, "y", rng.choice(["no", "yes"], row_count))
    rows.insert(0, "id", [f"{seed}-{index}" for index in range(row_count)])
    return rows


def find_rows(rows, tables, *, training_rows=frozendict(), id_column="id", digests=frozendict()):
    """`training_rows` gives a filter to the models `new` and `old`, by name."""
    rows = rows.reset_index(drop=True)
    features = rows[["a", "b", "c"]]
    batches = []
    for name in ("new", "old"):
        batch = make_batch(name, features, rows["y"], np.zeros((len(rows), 2)), classes=["no", "yes"])
        if id_column:
            batch = replace(batch, id_column=id_column, ids=rows[id_column])
        if name in training_rows:
            row_filter = TrainingRowFilter.from_features(training_rows[name][["a", "b", "c"]])
            batch = replace(batch, filter_matches=row_filter.match_rows(features))
        batches.append(batch)
    return find_training_rows(batches, rows["y"], tables, digests)


@pytest.mark.parametrize("id_column", ["id", None])
def test_each_training_row_is_identified(id_column):
    training_rows = make_rows(500, 0)
    rows = pd.concat([training_rows.sample(3, random_state=0), make_rows(200, 1)])
    result = find_rows(rows, [TrainingTable(training_rows, "new")], id_column=id_column)
    assert np.flatnonzero(result.mask).tolist() == [0, 1, 2]


def test_corrected_training_rows_are_identified_by_id():
    training_rows = make_rows(500, 0)
    rows = pd.concat([training_rows.tail(50).round(1), make_rows(200, 1)])
    assert find_rows(rows, [TrainingTable(training_rows, "new")]).mask.tolist() == [True] * 50 + [False] * 200


@pytest.mark.parametrize("is_coarse", [False, True])
def test_new_rows_that_reuse_the_ids_are_kept(is_coarse):
    training_rows = make_rows(500, 0, is_coarse=is_coarse)
    rows = make_rows(500, 1, is_coarse=is_coarse).assign(id=training_rows["id"])
    assert not find_rows(rows, [TrainingTable(training_rows, "new")]).mask.any()


def test_coarse_training_rows_without_an_id_are_identified_by_their_order():
    training_rows = make_rows(500, 0, is_coarse=True)
    rows = pd.concat([training_rows.tail(100), make_rows(200, 1, is_coarse=True)])
    result = find_rows(rows, [TrainingTable(training_rows, "new")], id_column=None)
    assert result.mask.tolist() == [True] * 100 + [False] * 200
    assert "only if they are in their original order" in result.warnings[0]


def test_copies_in_the_training_table_do_not_make_its_features_coarse():
    original_rows = make_rows(200, 0)
    rows = pd.concat([original_rows.sample(20, random_state=0), make_rows(200, 1)])
    table = TrainingTable(pd.concat([original_rows] * 3), "new")
    assert find_rows(rows, [table], id_column=None).mask.sum() == 20


def test_training_rows_that_only_a_filter_detects_are_refused():
    january, february = make_rows(500, 0), make_rows(500, 1)
    rows = pd.concat([january, february, make_rows(500, 2)])
    with pytest.raises(InputError, match="of the 1,000 rows to compare are training rows of old"):
        find_rows(rows, [TrainingTable(february, "new")], training_rows={"old": january})


@pytest.mark.parametrize("id_column", ["id", None])
def test_rows_that_left_a_rolling_window_are_identified_by_the_digest(tmp_path, monkeypatch, id_column):
    monkeypatch.chdir(tmp_path)
    rows = make_rows(420, 0)
    rows.head(300).to_parquet("merged.parquet")
    save_training_digest("old", tmp_path / "merged.parquet", ["a", "b"])
    digests = load_training_digests(["new", "old"])
    result = find_rows(rows, [TrainingTable(rows[30:330], "new")], id_column=id_column, digests=digests)
    assert (result.mask.tolist(), result.warnings) == ([True] * 330 + [False] * 90, [])


def test_a_model_without_a_digest_raises_a_warning_if_the_file_has_training_rows():
    rows = make_rows(1_000, 0)
    tables = [TrainingTable(rows[10:300], "new")]
    [warning] = find_rows(rows, tables, training_rows={"old": rows[:290]}).warnings
    assert "no record of the training rows of old" in warning
    assert not find_rows(rows[300:], tables, training_rows={"old": rows[:290]}).warnings


def test_rows_of_a_third_model_are_kept_only_if_both_filters_rule_them_out():
    january, february = make_rows(500, 0), make_rows(500, 1)
    tables = [TrainingTable(pd.concat([january, february]), "third")]
    assert not find_rows(february, tables, training_rows={"new": january, "old": january}).mask.any()
    assert find_rows(february, tables, training_rows={"new": february, "old": january}).mask.all()
    assert find_rows(february, tables, training_rows={"new": january}).mask.all()


def test_models_without_a_table_raise_a_warning():
    new_warning, old_warning = find_rows(make_rows(100, 1), [], training_rows={"new": make_rows(100, 0)}).warnings
    assert "no record of the training rows of new" in new_warning
    assert "training rows of old in this file cannot be detected" in old_warning
