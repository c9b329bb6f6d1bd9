"""The search for columns that may leak the target."""

import numpy as np

from foldwise.diagnostics.leakage import find_leakage_candidates
from foldwise.model_selection.training_data import TrainingData
from tests.support.datasets import build_dataset_from_tables
from tests.support.diagnostic_tables import make_clinical_table
from tests.support.tables import make_classification_table
from tests.support.training import make_dataset_folds


def find_candidates(directory, table):
    dataset = build_dataset_from_tables(directory, table)
    return find_leakage_candidates(TrainingData(dataset, make_dataset_folds(dataset)), random_state=0)


def test_two_sets_of_determining_columns_are_both_detected(tmp_path):
    table = make_clinical_table()
    billed = np.random.default_rng(1).normal(size=len(table)).round(2)
    candidates = find_candidates(tmp_path, table.assign(billed=billed, refunded=billed + table["y"]))
    assert {"billed", "refunded", "followed"} <= set(candidates.columns)
    assert "severity" not in candidates.columns


def test_table_without_leakage_has_no_candidate(tmp_path):
    table = make_clinical_table().drop(columns=["died", "followed"])
    assert find_candidates(tmp_path, table).columns == []


def test_dominant_column_is_a_candidate_that_does_not_determine_the_target(tmp_path):
    table = make_classification_table(1500, missing_rate=0).drop(columns=["id", "b"])
    assert find_candidates(tmp_path, table).to_dict() == {"columns": ["a"], "give_target": False}
