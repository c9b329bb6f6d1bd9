"""Raw columns, from the files through the folds and the audit to the final model."""

import pickle

import numpy as np
import pandas as pd
import pytest

from foldwise.config.tables import FileConfig
from foldwise.ensemble import explanation, model
from foldwise.errors import InputError, NotApplicableError
from foldwise.inspection import imputation_error
from foldwise.io.frames import read_frame
from foldwise.model_selection.training_data import TrainingData
from tests.support.datasets import build_dataset_from_tables, join_notes
from tests.support.panels import make_patient_table
from tests.support.structured_tables import make_panel_table
from tests.support.studies import build_study
from tests.support.tables import make_classification_table
from tests.support.training import make_component, make_dataset_folds, preprocess_fold

LOCF = {"method": "locf", "group_by": "patient", "time_by": "day"}
CUSTOM = {"name": "custom", "method": f"{__name__}.ForwardFiller"}


class ForwardFiller:
    """A custom imputer that sorts its rows by the raw columns, and returns them too."""

    def fit(self, X, y):
        self.first_row = X.dropna().iloc[0, :-2]
        return self

    def transform(self, X):
        group_name, time_name = X.columns[-2:]
        X = X.sort_values(time_name)
        return X.fillna(X.groupby(group_name).ffill()).fillna(self.first_row)


def carry_forward(table):
    return table.sort_values("day").groupby("patient")["dose"].ffill().sort_index()


def assert_carries_forward(imputed, table):
    expected = carry_forward(table)
    assert expected.count() > table["dose"].count()
    pd.testing.assert_series_equal(imputed["dose"][expected.notna()], expected.dropna())


@pytest.mark.parametrize("feature_set", ["all", "pairs", {"method": "select", "k": 2}])
@pytest.mark.parametrize("options", [{}, {"use_unlabelled": True}])
def test_parameters_name_excluded_columns(tmp_path, feature_set, options):
    table = make_patient_table()
    dataset = build_dataset_from_tables(tmp_path, table, id="id", drop=["day"], group_by="patient", imputers=[LOCF])
    _, fold = preprocess_fold(dataset, LOCF | options, feature_set=feature_set)
    assert_carries_forward(fold.X_train, table.loc[fold.X_train.index])
    assert_carries_forward(fold.X_test, table.loc[fold.X_test.index])


@pytest.mark.parametrize("raw_columns", [True, ["patient", "day"]])
def test_custom_imputer_gets_raw_columns(tmp_path, raw_columns):
    table = make_patient_table()
    imputer = CUSTOM | {"raw_columns": raw_columns}
    dataset = build_dataset_from_tables(tmp_path, table, id="id", time_by="day", imputers=[imputer])
    preprocessor, fold = preprocess_fold(dataset, imputer)
    assert_carries_forward(fold.X_test, table.loc[fold.X_test.index])
    assert preprocessor["imputer"].stores_entity_values_


def test_time_ordered_panel_keeps_its_inferred_group(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, make_patient_table(), id="id", time_by="day", imputers=["locf"])
    assert dataset.preprocessor.raw_sources_ == {"(raw group)": "patient", "(raw time)": "day"}
    assert "take 'patient' as the group and 'day' as the time" in join_notes(dataset)


@pytest.mark.parametrize(("name", "expected"), [("visit_day", "visit_day"), ("steps_per_day", None)])
def test_grouped_panel_gets_the_time_that_orders_each_group(tmp_path, name, expected):
    table = make_patient_table().rename(columns={"day": name})
    table.insert(0, "birth_year", table["patient"].str.len() + 1950)
    dataset = build_dataset_from_tables(tmp_path, table, id="id", group_by="patient", imputers=["group_mean"])
    assert dataset.grouping.time_column is None
    assert dataset.preprocessor.raw_sources_.get("(raw time)") == expected


def test_other_imputers_add_no_raw_column(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, make_patient_table(), id="id", time_by="day", imputers=["mean"])
    assert dataset.labelled.raw_columns is None


@pytest.mark.parametrize("imputer", ["group_mean", "locf", CUSTOM | {"raw_columns": True}], ids=str)
def test_imputer_does_not_apply_to_a_table_without_groups_and_times(tmp_path, imputer):
    dataset = build_dataset_from_tables(tmp_path, make_classification_table(), id="id", imputers=[imputer])
    with pytest.raises(NotApplicableError, match="none is configured or inferred"):
        preprocess_fold(dataset, imputer)


@pytest.mark.parametrize(("name", "message"), [("y", "is the target"), ("patent", "Did you mean 'patient'")])
def test_invalid_column_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        build_dataset_from_tables(tmp_path, make_patient_table(), imputers=[LOCF | {"group_by": name}])


def test_id_and_dropped_side_column_are_read_for_new_rows(tmp_path):
    table = make_patient_table()
    table["id"] = pd.date_range("2024", periods=len(table)).strftime("%Y-%m-%d")
    files = {"train.csv": table.drop(columns="patient"), "side.csv": table[["id", "patient"]]}
    imputers = [LOCF | {"time_by": "id"}]
    dataset = build_dataset_from_tables(
        tmp_path, files, id="id", tables=["side.csv"], drop=["patient"], imputers=imputers
    )
    rows = dataset.load_prediction_rows(tmp_path, FileConfig(file="train.csv"))
    for raw_columns in (dataset.labelled.raw_columns, rows.raw_columns):
        assert raw_columns["(raw) patient"].tolist() == table["patient"].tolist()
        assert raw_columns["(raw) id"].tolist() == pd.to_datetime(table["id"]).tolist()


@pytest.mark.parametrize("config", [{"group_by": "country"}, {"group_by": False, "keep": ["country"]}], ids=str)
def test_per_column_imputes_within_a_group_or_high_cardinality_column(tmp_path, config):
    table = make_panel_table(country_count=130).drop(columns=["year", "id"], errors="ignore")
    table["level"] = table["country"].str.removeprefix("C").astype(float)
    expected = table["level"].copy()
    table.loc[::12, "level"] = np.nan
    imputer = {"method": "per_column", "columns": {"level": {"within": ["country"]}}}
    dataset = build_dataset_from_tables(tmp_path, table, task="regression", imputers=[imputer], **config)
    preprocessor, fold = preprocess_fold(dataset, imputer, make_dataset_folds(dataset, fold_count=10).splits[0])
    assert fold.test_missing_mask["level"].any()
    for imputed in (fold.X_train, fold.X_test):
        pd.testing.assert_series_equal(imputed["level"], expected[imputed.index])
    assert preprocessor["imputer"].stores_entity_values_


def test_audit_reads_the_test_rows_outside_its_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(imputation_error, "MAX_TEST_ROWS", 60)
    table = make_patient_table(patient_count=40, day_count=60)
    dataset = build_dataset_from_tables(tmp_path, table, id="id", group_by="patient", imputers=[LOCF])
    data = TrainingData(dataset, make_dataset_folds(dataset))
    preprocessor = data.make_fold_preprocessor(make_component("all"), make_component(LOCF), many_levels="drop", seed=0)
    errors = imputation_error.evaluate_imputer(preprocessor, data.folds.splits[0]).column_errors
    assert errors.set_index("column").loc["dose", "error"] < 0.25


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return build_study(
        tmp_path_factory.mktemp("study"),
        make_patient_table(),
        pipeline_names=["locf/none/logistic"],
        imputers=[LOCF],
        group_by="patient",
    )


def read_new_rows(study, frame):
    preprocessor = study.model.data_preprocessor
    return preprocessor.transform(read_frame(frame, "The input", preprocessor.input_columns_)).to_pipeline_input()


def test_final_model_declares_its_rows_and_holds_no_group_name(study):
    assert study.model_summary.parts_with_training_rows == ["locf/none/logistic"]
    assert b"erson" not in pickle.dumps(study.model)


def test_final_model_recognizes_a_training_group(study):
    table = make_patient_table()
    new_rows = table.query("day == 7").assign(day=8, dose=np.nan)
    [imputed] = study.model.preprocess_features(read_new_rows(study, new_rows)).values()
    assert imputed["dose"].tolist() == carry_forward(table)[new_rows.index].tolist()


def test_final_model_requires_the_group(study):
    with pytest.raises(InputError, match="patient"):
        read_new_rows(study, make_patient_table().drop(columns="patient"))


def test_chunks_change_no_prediction_or_reason(study, monkeypatch):
    features = read_new_rows(study, make_patient_table(patient_count=3, seed=1).replace("Person", "New", regex=True))
    expected = study.model.predict(features)
    expected_reasons = explanation.build_reason_table(study.model, features, expected.y_pred)
    monkeypatch.setattr(model, "PREDICTION_CHUNK_ROWS", 5)
    monkeypatch.setattr(explanation, "REASON_CHUNK_ROWS", 5)
    np.testing.assert_allclose(study.model.predict(features).y_score, expected.y_score)
    reasons = explanation.build_reason_table(study.model, features, expected.y_pred)
    pd.testing.assert_frame_equal(reasons, expected_reasons)


def test_final_model_without_a_panel_imputer_does_not_read_the_group(tmp_path):
    study = build_study(
        tmp_path, make_patient_table(), pipeline_names=["mean/none/logistic"], imputers=["mean", LOCF], drop=["patient"]
    )
    assert "patient" not in study.model.data_preprocessor.input_columns_
    assert study.model_summary.parts_with_training_rows == []
