"""`foldwise.compare` and `Study`, with the real workflow behind them."""

import doctest
import json

import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml
from nbclient import NotebookClient
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict

import foldwise
from foldwise.errors import InputError
from tests.support.projects import REPOSITORY_ROOT, Project
from tests.support.tables import make_classification_table

pytestmark = pytest.mark.slow

SINGLE_PIPELINE = {"imputers": ["mean"], "resamplers": ["none"], "models": ["logistic"], "folds": 3, "shap_rows": 10}
COMPARE_AFTER_MLFLOW = """
import mlflow
mlflow.pyfunc.load_model({model!r})
mlflow.set_tracking_uri("sqlite:///own.db")
import foldwise
study = foldwise.compare("train.csv", target="y", folder="study", progress=False, **{grid!r})
print(study.verdict["recommended"], [model.name for model in mlflow.search_registered_models()])
"""


def assert_scikit_learn_reproduces_every_pipeline(study):
    for name in study.leaderboard.index:
        actual = cross_val_predict(study.pipeline(name), study.X, study.y, cv=study.splits, method="predict_proba")
        stored = pd.read_parquet(study.folder / "results/cells" / name / "held_out.parquet")
        first_repeat = stored.drop_duplicates("id").set_index("id").loc[study.X.index]
        np.testing.assert_allclose(actual, first_repeat.filter(like="p_"), atol=1e-6, err_msg=name)


def make_table_with_towns_and_dates(row_count):
    table = make_classification_table(row_count, ["stay", "go", "pause"])
    towns = [f"t{row % 45}" for row in range(row_count)]
    return table.assign(town=towns, day=pd.date_range("2024-01-01", periods=row_count, freq="7h"))


def test_scikit_learn_reproduces_the_default_grid(tmp_path):
    project = Project.create(tmp_path, make_table_with_towns_and_dates(160), folds=2, classes=["stay", "pause", "go"])
    config_path = tmp_path / "config/config.yaml"
    config = yaml.safe_load(config_path.read_text())
    for key in ("imputers", "resamplers", "models"):
        del config[key]
    config_path.write_text(yaml.safe_dump(config))
    project.run_snakemake("leaderboard")
    study = foldwise.Study(tmp_path)
    assert len(study.leaderboard) == 35
    assert study.classes == ["stay", "pause", "go"]
    assert_scikit_learn_reproduces_every_pipeline(study)
    assert study.leaderboard.index[0] in repr(study)


def test_scikit_learn_reproduces_searches_and_unlabelled_rows_with_a_holdout(tmp_path):
    table = make_table_with_towns_and_dates(220)
    table.loc[:19, "y"] = ""
    config = {
        "imputers": [{"method": "label_conditional", "groups": [["stay"]], "use_unlabelled": True, "indicators": True}],
        "resamplers": ["random_over", "smote_enn"],
        "models": ["logistic", "two_phase"],
        "tune": {"trials": 2, "folds": 2, "models": ["logistic"]},
    }
    Project.create(tmp_path, table, folds=2, repeats=2, holdout=0.2, **config).run_snakemake("leaderboard")
    study = foldwise.Study(tmp_path)
    assert len(study.X) == pytest.approx(160, abs=2)
    assert len(study.repeats) == 2
    assert_scikit_learn_reproduces_every_pipeline(study)


@pytest.fixture(scope="module")
def frame():
    table = make_classification_table(240).set_index("id")
    rows = np.arange(240)
    return table.assign(
        y=np.where(table["y"] == "yes", 5, 4),
        region=pd.Categorical(rows % 3 + 1),
        size=pd.Categorical.from_codes(rows % 3, ["S", "M", "L"], ordered=True),
        zip=(rows % 4 + 10001).astype(str),
        flag=rows % 5 == 0,
        day=pd.date_range("2024-01-01", periods=240, tz="Europe/Berlin"),
        visits=pd.array([None, *rows[1:] % 6], dtype="Int64"),
    )


@pytest.fixture(scope="module")
def config(frame):
    models = ["logistic", LogisticRegression(C=5)]
    return SINGLE_PIPELINE | {"models": models, "predict": frame.head(7).drop(columns="y")}


@pytest.fixture(scope="module")
def study(frame, config, tmp_path_factory):
    return foldwise.compare(frame, target="y", folder=tmp_path_factory.mktemp("api") / "my study", **config)


def test_column_types_follow_the_dtypes(study):
    types = {column["column"]: column["type"] for column in Project(study.folder).read_json("data.json")["columns"]}
    expected = {
        "region": "category",
        "size": "ordered",
        "zip": "category",
        "flag": "boolean",
        "day": "date",
        "visits": "number",
    }
    assert {name: types[name] for name in expected} == expected


def test_features_equal_the_frame(study, frame):
    X = study.X.loc[frame.index]
    assert X["a"].equals(frame["a"])
    assert X["size"].equals(frame["size"])
    assert (X["day"] == frame["day"].dt.tz_localize(None)).all()


def test_model_predicts_raw_rows_in_the_type_of_the_target(study, frame):
    expected = pd.read_csv(study.folder / "results/predictions.csv")
    assert study.model.predict(frame.head(7)).tolist() == expected["y"].tolist()
    assert study.model.classes_.tolist() == [4, 5]
    np.testing.assert_allclose(study.model.predict_proba(frame.head(7)), expected[["p_4", "p_5"]], atol=1e-6)


def test_model_names_a_missing_column(study, frame):
    with pytest.raises(InputError, match="no column 'a'"):
        study.model.predict(frame.drop(columns="a"))


def test_study_displays_its_verdict_and_leaderboard(study):
    estimate = Project(study.folder).read_json("final.json")["estimate"]["score"]
    assert set(study.leaderboard.index) == {"mean/none/logistic", "mean/none/LogisticRegression"}
    assert study.verdict["recommended"] == study.leaderboard.index[0]
    for text in (repr(study), study._repr_html_()):
        assert f"{estimate:.3f}" in text
        assert "mean/none/LogisticRegression" in text


def test_out_of_fold_predictions_give_the_estimate(study):
    estimate = Project(study.folder).read_json("final.json")["estimate"]["score"]
    assert f1_score(study.held_out["label"], study.held_out["prediction"], average="macro") == pytest.approx(estimate)
    assert_scikit_learn_reproduces_every_pipeline(study)


def test_second_call_reruns_only_what_changed(study, frame, config, capsys):
    project = Project(study.folder)
    foldwise.compare(frame.copy(), "y", study.folder, **config)
    assert "Nothing to be done" in capsys.readouterr().out

    foldwise.compare(frame, "y", study.folder, **config | {"models": ["logistic", LogisticRegression(C=0.01)]})
    assert " jobs, " in capsys.readouterr().out
    fit_jobs = {job for job in project.get_completed_jobs() if job.startswith(("merge", "impute", "train"))}
    assert fit_jobs == {f"train+mean+none+LogisticRegression+{fold}" for fold in range(3)}
    run_params = [run.data.params for run in project.search_runs(experiment="my study")]
    assert {params["model.C"] for params in run_params if params["model"] != "logistic"} == {"5", "0.01"}


def test_workflow_error_is_raised_with_its_cause(frame, tmp_path):
    with pytest.raises(InputError, match=r"^The target 'colur' is not a column.*Did you mean 'colour'"):
        foldwise.compare(frame, "colur", tmp_path, progress=False, **SINGLE_PIPELINE)


def test_docstring_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner()
    for documented in (foldwise.compare, foldwise.Study):
        example = doctest.DocTestParser().get_doctest(documented.__doc__, {}, documented.__name__, None, None)
        results = runner.run(example)
        assert results.attempted > 0
        assert results.failed == 0


def test_notebook_predicts_with_a_custom_step(tmp_path):
    notebook = nbformat.read(REPOSITORY_ROOT / "examples/quickstart.ipynb", as_version=4)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert "Use the final model" in outputs
    assert "<table" in outputs
    project = Project(tmp_path / "loans")
    leaderboard = project.read_leaderboard()
    assert (leaderboard["status"] == "ok").all()
    assert "debt_ratio" in set(leaderboard["model"])
    assert any("debt_ratio" in pipeline_name for pipeline_name in project.read_json("final.json")["members"])
    pd.DataFrame({"income": [9e4, 2e4], "debt": [1e3, 4e4], "job": "office"}).to_csv(tmp_path / "new.csv", index=False)
    project.run_command("foldwise", "predict", tmp_path / "new.csv", "-o", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["default"].tolist() == [False, True]


def test_pipeline_without_imputation_rules_equals_the_run(tmp_path):
    table = make_classification_table(120)
    table["a"] = table["a"].fillna(0)
    table = table.assign(total=table["a"] + 2, two=2, a=table["a"].mask(table.index % 3 == 0))
    fills = [{"sum": "total", "plus": ["a", "two"]}]
    feature_sets = [{"method": "all", "certain_fills": False}]
    project = Project.create(
        tmp_path, table, fills=fills, drop=["total", "two"], feature_sets=feature_sets, **SINGLE_PIPELINE
    )
    project.run_snakemake("leaderboard")
    assert_scikit_learn_reproduces_every_pipeline(foldwise.Study(tmp_path))


def test_compare_works_after_loading_a_model_and_setting_a_relative_tracking_uri(finished_project, tmp_path):
    make_classification_table().to_csv(tmp_path / "train.csv", index=False)
    script = COMPARE_AFTER_MLFLOW.format(model=str(finished_project.results / "model"), grid=SINGLE_PIPELINE)
    output = Project(tmp_path).run_command("python", "-Bc", script).stdout
    assert output.splitlines()[-1] == "mean/none/logistic ['study']"
