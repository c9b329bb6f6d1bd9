"""The tables of predictions."""

import pytest

from foldwise.ensemble.prediction_table import build_prediction_table, build_submission_table


def predict_labelled_rows(study, **options):
    rows = study.data.dataset.labelled
    return build_prediction_table(study.model, rows, study.model.predict(rows.to_pipeline_input()), **options)


@pytest.fixture(scope="module")
def table(classification_study):
    return predict_labelled_rows(classification_study)


def test_table_has_ids_labels_and_probabilities(classification_study, table):
    assert list(table) == ["id", "y", "p_no", "p_yes"]
    assert table["id"].tolist() == classification_study.data.dataset.labelled.ids.tolist()
    assert set(table["y"]) == {"no", "yes"}


def test_reasons_are_appended_on_request(classification_study, table):
    with_reasons = predict_labelled_rows(classification_study, with_reasons=True)
    assert list(with_reasons) == [*table, "reason_1", "reason_2", "reason_3"]
    assert with_reasons[list(table)].equals(table)


def test_bound_is_renamed_if_the_target_has_its_name(regression_study):
    assert list(predict_labelled_rows(regression_study)) == ["id", "high", "low", "high_"]


def test_submission_has_ids_and_labels(classification_study, table):
    assert build_submission_table(classification_study.model, table, as_codes=False).equals(table[["id", "y"]])


def test_submission_codes_are_class_indices(classification_study, table):
    submission = build_submission_table(classification_study.model, table, as_codes=True)
    assert submission["y"].tolist() == table["y"].map({"no": 0, "yes": 1}).tolist()
