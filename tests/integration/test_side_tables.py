"""Training and prediction with side tables."""

import json
import shutil
import subprocess
import sys

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
import requests
import yaml
from hypothesis import given
from hypothesis import strategies as st
from mlflow.exceptions import MlflowException

import foldwise
from foldwise.config.schema import load_config
from foldwise.errors import InputError
from foldwise.example import write_example_data
from foldwise.validation.preparation import prepare_dataset
from tests.support.datasets import build_dataset_from_tables
from tests.support.projects import REPOSITORY_ROOT, Project
from tests.support.servers import run_model_server
from tests.support.tables import make_classification_table, read_csv_as_text
from tests.support.training import make_dataset_folds, preprocess_fold, to_matrix

pytestmark = pytest.mark.slow

PANDAS_METHODS = {"mean": "mean", "min": "min", "max": "max", "sum": "sum", "count": "count", "distinct": "nunique"}
AGGREGATE_DESCRIPTION = "the mean of 'amount' in orders.csv, from 90 before 'day'"


@pytest.fixture(scope="module")
def customers():
    return make_classification_table(200).assign(day=pd.date_range("2024-01-01", periods=200))


@pytest.fixture(scope="module")
def orders(customers):
    rng = np.random.default_rng(0)
    dates = pd.Timestamp("2023-10-01") + pd.to_timedelta(rng.integers(400, size=900), "D")
    return pd.DataFrame({"id": rng.choice(customers["id"], 900), "when": dates, "amount": rng.integers(99, size=900)})


@pytest.fixture(scope="module")
def trained_project(tmp_path_factory, customers, orders):
    side_config = {"file": "orders.csv", "aggregate": {"amount": ["mean"]}, "order_by": "when", "windows": [90]}
    directory = tmp_path_factory.mktemp("side_tables") / "project"
    project = Project.create(directory, customers, tables=[side_config], predict="train.csv")
    orders.to_csv(directory / "orders.csv", index=False)
    project.run_snakemake("predict")
    return project


@pytest.fixture
def batch_directory(tmp_path, customers, orders):
    """The training tables under other names, and the side table in another format."""
    directory = tmp_path / "june"
    directory.mkdir()
    customers.drop(columns="y").to_csv(directory / "customers june.csv", index=False)
    orders.to_parquet(directory / "export.parquet")
    return directory


def test_model_describes_its_aggregated_inputs(trained_project):
    model = foldwise.Study(trained_project.directory).model
    assert AGGREGATE_DESCRIPTION in model.columns["amount.mean.last90"]


def test_flat_table_without_the_aggregates_raises(trained_project, customers):
    model = foldwise.Study(trained_project.directory).model
    with pytest.raises(InputError, match=AGGREGATE_DESCRIPTION):
        model.predict(customers)


def test_renamed_files_are_matched_by_their_columns(tmp_path, trained_project, batch_directory):
    output_path = tmp_path / "predictions.csv"
    result = trained_project.run_command("foldwise", "predict", batch_directory, "-o", output_path)
    assert "Matched export.parquet to the table orders.csv" in result.stdout
    assert read_csv_as_text(output_path).equals(read_csv_as_text(trained_project.results / "predictions.csv"))


def test_two_matching_files_need_the_table_option(tmp_path, trained_project, batch_directory):
    shutil.copy(trained_project.directory / "orders.csv", batch_directory / "old.csv")
    command = ["foldwise", "predict", batch_directory, "-o", tmp_path / "predictions.csv"]
    assert "--table orders.csv=FILE" in trained_project.run_command(*command, expect_success=False).stderr
    trained_project.run_command(*command, "--table", "orders.csv=old.csv")


@pytest.fixture(scope="module")
def explained_predictions(trained_project, tmp_path_factory):
    """The output of `foldwise predict --explain` for the project's own tables, without the ids."""
    output_path = tmp_path_factory.mktemp("explained") / "predictions.csv"
    trained_project.run_command("foldwise", "predict", trained_project.directory, "--explain", "-o", output_path)
    return pd.read_csv(output_path, keep_default_na=False).drop(columns="id")


@pytest.fixture(scope="module")
def pyfunc_model(trained_project):
    return mlflow.pyfunc.load_model(str(trained_project.results / "model"))


def list_records(frame):
    return json.loads(frame.to_json(orient="records", date_format="iso", double_precision=15))


def nest_orders(customers, orders):
    return [
        customer | {"orders": list_records(orders[orders["id"] == customer["id"]].drop(columns="id"))}
        for customer in list_records(customers.drop(columns="y"))
    ]


def test_dict_of_frames_gives_the_reasons_of_the_command(pyfunc_model, customers, orders, explained_predictions):
    actual = pyfunc_model.predict({"customers": customers, "orders": orders}, params={"explain": True})
    pd.testing.assert_frame_equal(actual, explained_predictions)


def test_nested_row_alone_gives_the_reasons_of_the_batch(pyfunc_model, customers, orders, explained_predictions):
    actual = pyfunc_model.predict(nest_orders(customers.iloc[[77]], orders), params={"explain": True})
    assert actual.iloc[0].tolist() == explained_predictions.iloc[77].tolist()


@pytest.mark.parametrize("params", [{"explain": "yes"}, {"reasons": True}, [True]])
def test_invalid_params_are_refused(pyfunc_model, customers, orders, params):
    with pytest.raises(MlflowException, match="'explain'"):
        pyfunc_model.predict(nest_orders(customers.head(1), orders), params=params)


def test_signature_summary_and_example_show_the_nested_table(trained_project, pyfunc_model):
    summary = trained_project.read_json("final.json")
    example = trained_project.read_json("model/serving_input_example.json")["dataframe_split"]
    signature = pyfunc_model.metadata.signature
    assert summary["nested_record"]["orders"] == [{"amount": "a number", "when": "a date"}]
    assert example["columns"] == list(summary["nested_record"])
    assert set(signature.inputs.input_names()) == {*summary["columns"], *summary["nested_record"]}
    assert [(param.name, param.default) for param in signature.params] == [("explain", False)]


@pytest.mark.skipif(not shutil.which("uv"), reason="uv is not installed")
def test_model_serves_raw_rows_and_reasons_from_its_own_requirements(
    trained_project, customers, orders, explained_predictions, tmp_path
):
    model_directory = trained_project.results / "model"
    environment = tmp_path / "environment"
    subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, environment], cwd=tmp_path, check=True)
    install = ["uv", "pip", "install", "--quiet", "--python", environment, "-r", model_directory / "requirements.txt"]
    subprocess.run(install, cwd=tmp_path, check=True)
    assert not [*environment.glob("lib/*/site-packages/matplotlib"), *environment.glob("lib/*/site-packages/shap")]

    tables = {"customers": list_records(customers), "orders.csv": list_records(orders)}
    with run_model_server(model_directory, tmp_path, environment / "bin") as url:
        for body in ({"dataframe_records": nest_orders(customers, orders)}, {"inputs": tables}):
            response = requests.post(url, json=body | {"params": {"explain": True}}, timeout=120)
            pd.testing.assert_frame_equal(pd.DataFrame(response.json()["predictions"]), explained_predictions)
        assert requests.post(url, json=trained_project.read_json("model/serving_input_example.json"), timeout=120).ok
        response = requests.post(url, json={"inputs": {"customers": tables["customers"]}}, timeout=120)
    assert response.status_code == 400
    assert "lacks the table 'orders'" in response.json()["message"]


def test_iterative_imputation_of_the_example_tables_is_finite(tmp_path):
    # The example's columns have exact linear dependencies, which is the hardest case for chained regressions.
    write_example_data(tmp_path, 7043)
    config = load_config(yaml.safe_load((REPOSITORY_ROOT / "config/config.yaml").read_text()))
    dataset = prepare_dataset(config, tmp_path)
    for split in make_dataset_folds(dataset, fold_count=5).splits:
        _, fold = preprocess_fold(dataset, "iterative", split)
        assert np.isfinite(to_matrix(fold.X_train)).all()


@given(seed=st.integers(0, 10_000))
def test_windowed_aggregates_equal_a_loop_over_the_rows(tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"group": rng.integers(5, size=25), "time": rng.integers(20, size=25), "y": np.arange(25) % 2})
    events = pd.DataFrame({"group": rng.integers(1, 6, 60), "time": rng.integers(20, size=60), "number": range(60)})
    events["v"] = np.where(rng.random(60) < 0.2, np.nan, rng.integers(-3, 4, 60))
    side_config = {
        "file": "events.csv",
        "key": "group",
        "order_by": "time",
        "as_of": "time",
        "aggregate": {"v": list(PANDAS_METHODS)},
        "windows": [5],
    }
    files = {"train.csv": rows, "events.csv": events}
    dataset = build_dataset_from_tables(tmp_path_factory.mktemp("events"), files, tables=[side_config])

    window_values = []
    for row in rows.itertuples():
        is_in_window = events["time"].between(row.time - 5, row.time, inclusive="left")
        window_values.append(events["v"][is_in_window & (events["group"] == row.group)])
    for function, method in PANDAS_METHODS.items():
        expected = [values.agg(method) for values in window_values]
        assert dataset.labelled.features[f"v.{function}.last5"].tolist() == pytest.approx(expected, nan_ok=True)
