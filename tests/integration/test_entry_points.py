"""A model that is trained through any entry point predicts the same through every other."""

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
import requests
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from foldwise.errors import DriftWarning
from foldwise.serving.batch import BatchSource, predict_batch
from foldwise.serving.estimators import load_saved_model
from foldwise.serving.packaging import package_model
from tests.support.servers import run_model_server
from tests.support.studies import build_study
from tests.support.tables import make_classification_table
from tests.support.typed_tables import (
    COLUMN_KINDS,
    CONTAINERS,
    FILE_WRITERS,
    JSON_BODIES,
    format_parquet,
    make_typed_table,
)

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::foldwise.errors.InputWarning")]


def train_model(frame, file_name, directory):
    FILE_WRITERS[file_name](frame, directory / file_name)
    config = {"train": file_name, "group_by": False, "time_by": False}
    study = build_study(directory, frame, pipeline_names=["mean/none/logistic"], **config)
    package_model(study.model, directory / "model", [])
    return directory / "model"


def post_request(url, **arguments):
    response = requests.post(url, timeout=60, **arguments)
    assert response.ok, response.text[-1000:]
    return response.json()


def predict_over_http(rows, url):
    arguments = {name: {"json": format_body(rows)} for name, format_body in JSON_BODIES.items()}
    for content_type, content in {
        "text/csv": rows.to_csv(index=False).encode(),
        "application/vnd.apache.parquet": format_parquet(rows),
    }.items():
        arguments[content_type] = {"data": content, "headers": {"Content-Type": content_type}}
    return {name: pd.DataFrame(post_request(url, **options)["predictions"]) for name, options in arguments.items()}


def predict_files(rows, model_directory, directory):
    tables = {}
    for file_name, write_file in FILE_WRITERS.items():
        write_file(rows, directory / file_name)
        predict_batch(model_directory, BatchSource(directory / file_name), directory / "out.csv")
        tables[file_name] = pd.read_csv(directory / "out.csv")
    return tables


# Each example starts a server. tests/unit/data/test_entry_points.py draws more tables, and compares their features.
@settings(max_examples=2, phases=[Phase.explicit, Phase.generate])
@given(
    kinds=st.lists(st.sampled_from(sorted(COLUMN_KINDS)), min_size=8, max_size=12, unique=True),
    training_file=st.sampled_from(sorted(FILE_WRITERS)),
    seed=st.integers(0, 2**16),
)
@example(kinds=list(COLUMN_KINDS), training_file="pandas.feather", seed=0)
def test_predictions_do_not_depend_on_the_entry_point(tmp_path_factory, kinds, training_file, seed):
    directory = tmp_path_factory.mktemp("entry_points")
    frame = make_typed_table(kinds, 340, seed)
    rows = frame.tail(40).drop(columns="y")
    model_directory = train_model(frame.head(300), training_file, directory)
    model = load_saved_model(model_directory)
    assert set(model.columns) == set(rows)
    expected = model.predict_proba(rows)[:, 1]
    assert expected.std() > 0.05

    tables = predict_files(rows, model_directory, directory)
    pyfunc_model = mlflow.pyfunc.load_model(str(model_directory))
    tables |= {name: pyfunc_model.predict(convert(rows)) for name, convert in CONTAINERS.items()}
    with run_model_server(model_directory, directory) as url:
        tables |= predict_over_http(rows, url)
    for name, table in tables.items():
        np.testing.assert_allclose(table["p_True"], expected, atol=2e-6, err_msg=name)
    for row in (rows.iloc[0], rows.iloc[0].to_dict()):
        assert model.predict_proba(row)[0, 1] == pytest.approx(expected[0], abs=2e-6)
        assert pyfunc_model.predict(row)["p_True"].item() == pytest.approx(expected[0], abs=2e-6)


@pytest.mark.parametrize(
    ("labels", "expected_classes"),
    [
        (pd.Series([1, -1]), [-1, 1]),
        (pd.Series(["bad", "Good"]), ["Good", "bad"]),
        (pd.Series(pd.Categorical(["high", "low"], ["low", "unused", "high"], ordered=True)), ["low", "high"]),
    ],
)
def test_classes_have_the_type_and_order_of_the_target(tmp_path, labels, expected_classes):
    frame = make_classification_table(classes=[0, 1])
    frame["y"] = labels.array[frame["y"].to_numpy()]
    model = load_saved_model(train_model(frame, "pandas.feather", tmp_path))
    assert model.classes_.tolist() == expected_classes
    assert (model.predict(frame) == frame["y"]).mean() > 0.7
    is_second_class = frame["y"] == expected_classes[1]
    assert model.predict_proba(frame)[is_second_class, 1].mean() > 0.5


def test_each_interface_gives_the_drift_alerts_of_the_command(tmp_path):
    frame = make_classification_table(400, classes=[False, True])
    model_directory = train_model(frame.head(300), "pandas.feather", tmp_path)
    clean_rows = frame.tail(100).drop(columns="y")
    shifted_rows = clean_rows.assign(b=clean_rows["b"] * 100)
    shifted_rows.to_csv(tmp_path / "shifted.csv", index=False)
    alerts = predict_batch(model_directory, BatchSource(tmp_path / "shifted.csv"), tmp_path / "out.csv").drift_alerts
    assert alerts[0].startswith("In 'b'")

    with pytest.warns(DriftWarning) as caught:
        load_saved_model(model_directory).predict(shifted_rows)
    assert [str(warning.message) for warning in caught] == alerts
    with run_model_server(model_directory, tmp_path) as url:
        assert post_request(url, json=JSON_BODIES["iso records"](shifted_rows))["warnings"] == alerts
        response = post_request(url, json=JSON_BODIES["iso records"](clean_rows))
    assert list(response) == ["predictions"]
    assert {repr(row["y"]) for row in response["predictions"]} == {"False", "True"}
