"""Predicting with a finished run's model: by the command, from the registry, and over HTTP."""

import io
import json
import subprocess
import sys

import pandas as pd
import pytest
import requests
from mlflow.pyfunc.scoring_server import parse_csv_input
from mlflow.types.schema import ColSpec, Schema

from foldwise.io.writers import unescape_formula
from foldwise.serving.batch import BatchSource, predict_batch
from tests.support.processes import BIN_DIRECTORY, find_free_port, run_server
from tests.support.tables import SPECIAL_COLUMN_NAMES, assert_same_predictions, read_csv_as_text

LOAD_CURRENT_VERSION = """
import sys, mlflow, pandas as pd
mlflow.set_tracking_uri(sys.argv[1])
rows = pd.read_csv(sys.argv[2], keep_default_na=False, na_values=[""])
print(mlflow.pyfunc.load_model("models:/foldwise@current").predict(rows).to_csv(index=False))
"""


@pytest.fixture
def expected(finished_project):
    return read_csv_as_text(finished_project.results / "predictions.csv").map(unescape_formula)


@pytest.fixture
def new_rows(finished_project):
    return read_csv_as_text(finished_project.directory / "new.csv")


@pytest.fixture
def predict(finished_project, tmp_path):
    def predict_rows(rows, explain=False):
        rows.to_csv(tmp_path / "in.csv", index=False)
        source = BatchSource(tmp_path / "in.csv")
        predict_batch(finished_project.results / "model", source, tmp_path / "out.csv", explain=explain)
        return read_csv_as_text(tmp_path / "out.csv").map(unescape_formula)

    return predict_rows


@pytest.fixture(scope="module")
def invocations_url(finished_project, tmp_path_factory):
    port = find_free_port()
    command = [BIN_DIRECTORY / "mlflow", "models", "serve", "-m", finished_project.results / "model"]
    command += ["--env-manager", "local", "-p", port]
    with run_server(command, tmp_path_factory.mktemp("server"), f"http://127.0.0.1:{port}/ping"):
        yield f"http://127.0.0.1:{port}/invocations"


def post_csv(url, text):
    return requests.post(url, data=text.encode(), headers={"Content-Type": "text/csv"}, timeout=60)


def post_json(url, body):
    return requests.post(url, json=body, timeout=60)


def read_predictions(response):
    assert response.ok, response.text
    return pd.DataFrame(response.json()["predictions"])


def test_ids_and_labels_stay_as_given_in_input_order(expected, new_rows):
    assert list(expected) == ["id", "y", "p_=流失", "p_>50K", "p_stay"]
    assert expected["id"].equals(new_rows["id"])
    assert set(expected["y"]) == {"stay", "=流失", ">50K"}


def test_command_gives_the_predictions_of_the_workflow(finished_project, tmp_path):
    finished_project.run_command("foldwise", "predict", "new.csv", "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == (finished_project.results / "predictions.csv").read_bytes()


def test_registered_model_predicts_in_another_process_and_directory(finished_project, expected, tmp_path):
    tracking_uri = f"sqlite:///{finished_project.results / 'mlflow.db'}"
    command = [sys.executable, "-c", LOAD_CURRENT_VERSION, tracking_uri, finished_project.directory / "new.csv"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert_same_predictions(read_csv_as_text(io.StringIO(process.stdout)), expected)


def test_model_requirements_are_exact_pins(finished_project):
    requirements = (finished_project.results / "model/requirements.txt").read_text().splitlines()
    assert all("==" in requirement.partition(";")[0] for requirement in requirements)
    assert any(requirement.startswith("scikit-learn==") for requirement in requirements)


def test_served_model_predicts_csv(invocations_url, new_rows, expected):
    assert_same_predictions(read_predictions(post_csv(invocations_url, new_rows.to_csv(index=False))), expected)


def test_served_model_ignores_trailing_commas(invocations_url, new_rows, expected):
    header, *lines = new_rows.to_csv(index=False).splitlines()
    text = "\n".join([header, *(f"{line}," for line in lines)])
    assert_same_predictions(read_predictions(post_csv(invocations_url, text)), expected)


def test_served_model_reads_semicolons_and_a_byte_order_mark(invocations_url, new_rows, expected):
    text = "\ufeff" + new_rows.to_csv(index=False, sep=";")
    assert_same_predictions(read_predictions(post_csv(invocations_url, text)), expected)


def test_served_model_refuses_ragged_csv(invocations_url, new_rows):
    header, first_line, second_line, *other_lines = new_rows.to_csv(index=False).splitlines()
    for ragged_line in (second_line.rpartition(",")[0], f"{second_line},surplus"):
        response = post_csv(invocations_url, "\n".join([header, first_line, ragged_line, *other_lines]))
        assert response.status_code == 400
        assert "line 3" in response.text


def test_served_model_predicts_single_json_records(invocations_url, finished_project, expected):
    typed_rows = pd.read_csv(finished_project.directory / "new.csv", keep_default_na=False, na_values=[""])
    for index, record in enumerate(json.loads(typed_rows.head(12).to_json(orient="records"))):
        response = post_json(invocations_url, {"dataframe_records": [record]})
        assert_same_predictions(read_predictions(response), expected.iloc[[index]])


def test_served_model_predicts_json_columns(invocations_url, new_rows, expected):
    response = post_json(invocations_url, {"inputs": new_rows.head(3).drop(columns="id").to_dict("list")})
    assert_same_predictions(read_predictions(response), expected.head(3))


def test_served_model_accepts_its_input_example(invocations_url, finished_project):
    assert post_json(invocations_url, finished_project.read_json("model/serving_input_example.json")).ok


def test_served_model_names_a_missing_column(invocations_url, new_rows):
    records = new_rows.drop(columns="colour").head(1).to_dict("records")
    response = post_json(invocations_url, {"dataframe_records": records})
    assert response.status_code == 400
    assert "colour" in response.text


def test_mlflow_csv_parser_still_reads_the_category_none_as_missing():
    """When this fails, check whether final/mlflow_hooks.py still needs to replace that parser."""
    frame = parse_csv_input(io.StringIO("c\nNone\n"), Schema([ColSpec("string", "c")]))
    assert frame["c"].isna().all()


def test_prediction_does_not_depend_on_the_batch(predict, new_rows, expected):
    single_predictions = [predict(new_rows.iloc[[index]]) for index in range(15)]
    assert pd.concat(single_predictions, ignore_index=True).equals(expected.head(15))


def test_extra_and_reordered_columns_change_nothing(predict, new_rows, expected):
    assert predict(new_rows.iloc[:, ::-1].assign(extra="anything", y="?")).equals(expected)


def test_integers_without_decimals_change_nothing(predict, new_rows, expected):
    name = SPECIAL_COLUMN_NAMES["count"]
    assert predict(new_rows.assign(**{name: new_rows[name].str.removesuffix(".0")})).equals(expected)


@pytest.mark.parametrize("name", ["colour", SPECIAL_COLUMN_NAMES["member"]])
def test_unseen_category_is_treated_as_missing(predict, new_rows, name):
    assert predict(new_rows.assign(**{name: "never seen"})).equals(predict(new_rows.assign(**{name: ""})))


def test_rows_of_only_missing_values_are_predicted(predict, new_rows):
    assert len(predict(new_rows.assign(**dict.fromkeys(new_rows.columns[1:], "")))) == len(new_rows)


def test_empty_batch_gives_no_predictions(predict, new_rows):
    assert predict(new_rows.head(0)).empty


def test_command_names_a_missing_column(finished_project, new_rows, tmp_path):
    new_rows.drop(columns="colour").to_csv(tmp_path / "in.csv", index=False)
    command = ["foldwise", "predict", tmp_path / "in.csv", "-o", tmp_path / "out.csv"]
    assert "in.csv has no column 'colour'" in finished_project.run_command(*command, expect_success=False).stderr
    assert not (tmp_path / "out.csv").exists()


def test_command_never_overwrites_its_input(finished_project):
    process = finished_project.run_command("foldwise", "predict", "new.csv", "-o", "new.csv", expect_success=False)
    assert "must be a separate file" in process.stderr


def test_reasons_name_the_informative_column_and_do_not_depend_on_the_batch(predict, new_rows):
    explained = predict(new_rows, explain=True)
    assert explained["reason_1"].str.startswith(SPECIAL_COLUMN_NAMES["a"] + " = ").mean() > 0.4
    assert predict(new_rows.iloc[[7]], explain=True).iloc[0].equals(explained.iloc[7])


def test_holdout_is_scored_and_takes_no_part_in_the_comparison(finished_project):
    summary = finished_project.read_json("final.json")
    out_of_fold = pd.read_parquet(finished_project.results / "cells/knn/none/logistic/held_out.parquet")
    assert summary["holdout"]["rows"] + summary["estimate"]["rows"] == 240
    assert summary["holdout"]["score"] > 0.5
    assert len(out_of_fold) == summary["estimate"]["rows"]


def test_csv_files_contain_no_formula(finished_project):
    results = finished_project.results
    for path in [*results.glob("*.csv"), *results.glob("report/*.csv"), *results.glob("cells/*/*/*/*.csv")]:
        values = pd.read_csv(path, header=None, dtype=str, keep_default_na=False).stack()
        is_formula = values.str.match(r"[=+@-]") & pd.to_numeric(values, errors="coerce").isna()
        assert not is_formula.any(), path
    assert "'=1+1" in set(read_csv_as_text(results / "report/importance.csv")["column"])
