"""`foldwise evaluate --against` and `foldwise promote`, for a champion and a model retrained on a further month."""

import json
import shutil

import pandas as pd
import pytest
from sklearn.metrics import f1_score

from foldwise.serving.batch import BatchSource, predict_batch
from foldwise.serving.metadata import read_model_metadata
from foldwise.serving.model_comparison import compare_models
from foldwise.serving.results import ModelReference
from foldwise.tracking.deployment import download_model, promote_version
from foldwise.tracking.project import open_project_store
from tests.support.projects import Project
from tests.support.tables import make_classification_table

pytestmark = pytest.mark.slow


def make_month(seed):
    table = make_classification_table(300, missing_rate=0, seed=seed)
    return table.assign(id=f"{seed}-" + table["id"])


@pytest.fixture(scope="module")
def retrained_project(tmp_path_factory):
    """Version 1 lacks the useful columns. `later.csv` has the month that version 2 added, and a new one."""
    directory = tmp_path_factory.mktemp("retrained")
    project = Project.create(directory, make_month(0), resamplers=["none"], drop=["a", "b"])
    project.run_snakemake()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        with open_project_store() as store:
            promote_version(store, None)
            download_model(store, "1", directory / "first")
    pd.concat([make_month(0), make_month(1)]).to_csv(directory / "train.csv", index=False)
    project.update_config(drop=[])
    project.run_snakemake()
    pd.concat([make_month(1), make_month(2)]).to_csv(directory / "later.csv", index=False)
    project.output = project.run_command(
        "foldwise", "evaluate", "later.csv", "--model", "@current", "--against", "@champion"
    ).stdout
    return project


@pytest.fixture(scope="module")
def comparison(retrained_project):
    return json.loads((retrained_project.directory / "evaluations/later/metrics.json").read_text())["comparison"]


def test_difference_is_that_of_scikit_learn_on_the_new_rows(retrained_project, comparison, tmp_path):
    scores = []
    for model_path in ("first/model", "results/model"):
        source = BatchSource(retrained_project.directory / "later.csv")
        predict_batch(retrained_project.directory / model_path, source, tmp_path / "out.csv")
        scores.append(f1_score(make_month(2)["y"], pd.read_csv(tmp_path / "out.csv")["y"][300:], average="macro"))
    assert [comparison["score_a"], comparison["score_b"]] == pytest.approx(scores)
    assert (comparison["outcome"], comparison["row_count"], comparison["training_row_count"]) == ("better", 300, 300)


def test_the_champions_training_rows_are_excluded_without_the_training_table(retrained_project, tmp_path, monkeypatch):
    shutil.copytree(retrained_project.results / ".rows", tmp_path / "results/.rows")
    shutil.copytree(retrained_project.results / "model", tmp_path / "second")
    pd.concat([make_month(0).head(20), make_month(2)]).to_csv(tmp_path / "export.csv", index=False)
    monkeypatch.chdir(tmp_path)
    models = [
        ModelReference(name=directory.name, model_id=read_model_metadata(directory).model_id, directory=directory)
        for directory in (tmp_path / "second", retrained_project.directory / "first/model")
    ]
    comparison = compare_models(*models, BatchSource(tmp_path / "export.csv"))
    assert (comparison.training_row_count, comparison.row_count) == (20, 300)


def test_terminal_report_and_mlflow_show_the_outcome(retrained_project, comparison):
    summary = "Compared with version 1, the result of version 2 is better: macro F1"
    assert summary in retrained_project.output
    assert "Excluded 300 rows matching the training data." in retrained_project.output
    assert summary in (retrained_project.directory / "evaluations/later/report.html").read_text(encoding="utf-8")
    [run] = [run for run in retrained_project.search_runs("evaluation") if run.data.params["against"] == "version 1"]
    assert run.data.tags["foldwise.outcome"] == "better"
    assert run.data.metrics["difference_macro_f1_low"] == comparison["low"]


def test_model_with_other_bundled_code_runs_on_that_code(retrained_project, comparison, tmp_path, monkeypatch):
    model_directory = shutil.copytree(retrained_project.directory / "first/model", tmp_path / "model")
    with (model_directory / "code/foldwise/__init__.py").open("a") as source_file:
        source_file.write(f"open({str(tmp_path / 'imported')!r}, 'w').close()\n")
    monkeypatch.chdir(retrained_project.directory)
    model = ModelReference.from_dict(comparison["model"] | {"directory": "results/model"})
    against = ModelReference.from_dict(comparison["against"] | {"directory": model_directory})
    assert (
        compare_models(model, against, BatchSource(retrained_project.directory / "later.csv")).to_dict() == comparison
    )
    assert (tmp_path / "imported").exists()


def test_training_rows_alone_are_refused_and_nothing_is_written(retrained_project):
    command = ["foldwise", "evaluate", "train.csv", "--against", "first/model"]
    error = retrained_project.run_command(*command, expect_success=False).stderr
    assert "0 of the 600 labelled rows can be used" in error
    assert not (retrained_project.directory / "evaluations/train").exists()


def test_promote_shows_the_latest_comparison_in_either_direction(retrained_project, monkeypatch):
    monkeypatch.chdir(retrained_project.directory)

    def promote(version):
        with open_project_store() as store:
            return "\n".join(promote_version(store, version))

    assert "Compared with version 1 on later.csv, the result of version 2 is better: macro F1" in promote("2")
    retrained_project.run_command("foldwise", "evaluate", "later.csv", "--model", "1", "--against", "results/model")
    assert (retrained_project.directory / "evaluations/later-2/report.html").exists()
    assert "Compared with version 2 on later.csv, the result of version 1 is worse: macro F1" in promote("1")

    client = retrained_project.create_mlflow_client()
    run_ids = [run.info.run_id for run in retrained_project.search_runs("evaluation")]
    for run_id in run_ids:
        client.delete_run(run_id)
    output = promote("2")
    for run_id in run_ids:
        client.restore_run(run_id)
    assert "run `foldwise evaluate FILE --model @2 --against @1`" in output
