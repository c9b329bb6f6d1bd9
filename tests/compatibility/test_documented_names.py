"""Every name that the manual of 0.3.0 shows still exists, and its Python example runs. That release is the oracle."""

import inspect
import json
import re
import shutil
import sys

import pandas as pd
import pytest
from sklearn.model_selection import cross_val_predict

import foldwise
from foldwise.errors import InputError
from tests.support.processes import BIN_DIRECTORY
from tests.support.projects import Project
from tests.support.releases import copy_project_skeleton, install_release
from tests.support.tables import make_classification_table, make_regression_table, read_csv_as_text

pytestmark = pytest.mark.slow

COMMANDS = ["init", "predict", "evaluate", "promote", "history", "ui", "keys", "clean"]
DOCUMENTED_TARGETS = {"all", "merge", "leaderboard", "track", "predict", "stress", "report"}
SLURM_PROFILE_RULES = {"impute", "train", "score", "explain", "draw", "audit", "curve", "refit", "hide"}
RUN_KINDS = ["cell", "level", "model", "summary", "evaluation"]
# Tables and figures that the report has no more, or not for one resampler. The release's manual names none of them.
REMOVED_FILE_PATTERN = re.compile(
    r"(evaluation/)?report/(dag|choices.*|confusion_shares|importance_by_imputer|features_by_label|resampler_by_model"
    r"|resampled_feature|class_counts)\.\w+"
)

PRINT_SIGNATURES = """
import inspect, json, pkgutil, sys
signatures = {}
for path in sys.argv[1:]:
    parameters = inspect.signature(pkgutil.resolve_name(path)).parameters.values()
    signatures[path] = [[p.name, p.kind.name, repr(p.default)] for p in parameters if p.kind is not p.VAR_KEYWORD]
print(json.dumps(signatures))
"""
# What docs/how-to/python.md shows, with a fitted foldwise step and a class that only this program defines.
PROGRAM = """
import json, sys
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
import foldwise
from foldwise.steps.imputers import MedianImputer

class Mine(LogisticRegression):
    def predict_proba(self, X):
        return super().predict_proba(X)

frame = pd.read_csv("train.csv", index_col="id", keep_default_na=False, na_values=[""])
study = foldwise.compare(
    frame,
    target="y",
    folder=sys.argv[1],
    imputers=[MedianImputer().fit(frame[["a", "b"]])],
    resamplers=["none"],
    models=["lightgbm", Mine(C=3)],
    metric="roc_auc",
    final="MedianImputer/none/Mine",
    folds=3,
    cores=2,
    progress=False,
)
pipeline = study.pipeline(cell="MedianImputer/none/lightgbm")
probabilities = cross_val_predict(pipeline, study.X, study.y, cv=study.splits, method="predict_proba")
values = {
    "recommended": study.verdict["recommended"],
    "scores": study.leaderboard["roc_auc"].tolist(),
    "held_out": study.held_out["prediction"].tolist(),
    "classes": [study.classes, study.model.classes_.tolist()],
    "columns": list(study.model.columns),
    "repeats": len(study.repeats),
    "labels": study.model.predict(frame).tolist(),
    "probabilities": probabilities.round(5).tolist(),
}
print(json.dumps(values))
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return install_release(2, tmp_path_factory)


def run_both(release, directory, program, *arguments):
    """Return what the release's program prints, and what the current one prints."""
    project = Project(directory)
    released = project.run_command(release.bin_directory / program, *arguments).stdout
    current = project.run_command(program, *arguments).stdout
    return released, current


def list_documented_estimators(release):
    table = (release.directory / "docs/python.md").read_text().partition("| module of `foldwise.steps`")[2]
    paths = []
    for module_names, description in re.findall(r"^\| (`.*?) \| (.*) \|$", table, re.MULTILINE):
        for module_name in re.findall(r"`(\w+)`", module_names):
            source = (release.directory / f"src/foldwise/steps/{module_name}.py").read_text()
            class_names = [name for name in re.findall(r"`([A-Z]\w+)`", description) if f"class {name}(" in source]
            paths += [f"foldwise.steps.{module_name}:{name}" for name in class_names]
    return paths


def drop_added_options(parameters, released_parameters):
    """Omit the new keyword-only parameters that have a default, since they affect no existing call."""
    released_names = {name for name, _, _ in released_parameters}
    return [
        [name, kind, default]
        for name, kind, default in parameters
        if name in released_names or kind != "KEYWORD_ONLY" or default == repr(inspect.Parameter.empty)
    ]


def test_python_names_keep_their_parameters(release, tmp_path):
    estimators = list_documented_estimators(release)
    assert len(estimators) == 29
    paths = [*estimators, "foldwise:compare", "foldwise:Study", "foldwise:Study.pipeline"]
    paths += ["foldwise.config.size:checked"]
    released, current = run_both(release, tmp_path, "python", "-c", PRINT_SIGNATURES, *paths)
    expected = json.loads(released)
    signatures = json.loads(current)
    assert {path: drop_added_options(signatures[path], expected[path]) for path in paths} == expected


def test_config_keys_keep_their_defaults(release, tmp_path):
    released, current = run_both(release, tmp_path, "foldwise", "keys")
    key_and_default = re.compile(r"^\| `(\w+)` \| .*? \| (.*?) \|", re.MULTILINE)
    assert len(key_and_default.findall(released)) > 90
    assert set(key_and_default.findall(released)) <= set(key_and_default.findall(current))


@pytest.mark.parametrize("command", COMMANDS)
def test_commands_keep_their_flags(release, tmp_path, command):
    released, current = run_both(release, tmp_path, "foldwise", command, "--help")
    flag = re.compile(r"(?<!\S)--?[a-z][\w-]*")
    assert set(flag.findall(released)) <= set(flag.findall(current))


def test_released_example_project_keeps_its_rules_and_methods(release, tmp_path):
    project = Project(tmp_path)
    project.run_command(release.bin_directory / "foldwise", "init", ".")
    rules = re.findall(r"^\w+", project.run_command("snakemake", "--list-rules").stdout, re.MULTILINE)
    assert set(rules) >= DOCUMENTED_TARGETS | SLURM_PROFILE_RULES
    project.run_snakemake("leaderboard", "--dry-run", "--quiet", "--configfile", "config/full.yaml")


def list_key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in list_key_paths(item, f"{prefix}[]")}
    if isinstance(value, dict):
        return {prefix} | {path for key, item in value.items() for path in list_key_paths(item, f"{prefix}/{key}")}
    return {prefix}


def list_result_names(project):
    """List each result file with its columns or keys, and each MLflow run's tags, params and metrics."""
    names = set()
    for path in project.results.rglob("*"):
        name = path.relative_to(project.results).as_posix()
        if name.startswith(("work", "logs", "mlartifacts", "model/code", ".")) or REMOVED_FILE_PATTERN.fullmatch(name):
            continue
        names.add((name, ""))
        if path.suffix == ".csv":
            names |= {(name, column) for column in pd.read_csv(path)}
        elif path.suffix == ".parquet":
            names |= {(name, column) for column in pd.read_parquet(path)}
        elif path.suffix == ".json":
            names |= {(name, key) for key in list_key_paths(json.loads(path.read_text()))}
    for kind in RUN_KINDS:
        for run in project.search_runs(kind):
            names |= {(kind, key) for key in [*run.data.tags, *run.data.params, *run.data.metrics]}
    return names


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_results_keep_their_files_columns_and_keys(release, tmp_path, task):
    table = make_classification_table() if task == "classification" else make_regression_table()
    config = {"task": task, "predict": "train.csv", "holdout": 0.2, "subgroups": ["member"], "folds": 2}
    config |= {"imputers": ["mean", "median"], "resamplers": ["none"]}
    names = []
    for name, bin_directory in [("released", release.bin_directory), ("current", BIN_DIRECTORY)]:
        project = Project.create(tmp_path / name, table, **config)
        copy_project_skeleton(release, project.directory)
        project.run_command(bin_directory / "snakemake", "--cores", 8, "all", "stress")
        names.append(list_result_names(project))
    released, current = names
    assert len(released) > 500
    assert released - current == set()


@pytest.fixture(scope="module")
def notebook_project(release, tmp_path_factory):
    """The study that `PROGRAM` wrote under the release, with what it printed."""
    parent = Project(tmp_path_factory.mktemp("notebook"))
    make_classification_table().to_csv(parent.directory / "train.csv", index=False)
    project = Project(parent.directory / "released")
    project.output = parent.run_command(release.bin_directory / "python", "-c", PROGRAM, "released").stdout
    return project


def test_documented_program_gives_the_same_values(notebook_project):
    parent = Project(notebook_project.directory.parent)
    output = parent.run_command(sys.executable, "-c", PROGRAM, "current").stdout
    assert json.loads(output) == json.loads(notebook_project.output)


def test_model_with_bytecode_of_another_python_is_refused_by_name(notebook_project):
    command = ["foldwise", "predict", "../train.csv", "-o", "refused.csv"]
    process = notebook_project.run_command(*command, expect_success=False, env={"PATH": str(BIN_DIRECTORY)})
    assert process.returncode == 1
    assert "bytecode of Python 3.12" in process.stderr


def test_model_with_bytecode_runs_under_its_own_python_on_path(notebook_project, release, monkeypatch):
    monkeypatch.setenv("PATH", f"{BIN_DIRECTORY}:{release.bin_directory}")
    expected_labels = json.loads(notebook_project.output)["labels"]
    notebook_project.run_command("foldwise", "predict", "../train.csv", "-o", "out.csv")
    assert read_csv_as_text(notebook_project.directory / "out.csv")["y"].tolist() == expected_labels
    rows = read_csv_as_text(notebook_project.directory / "../train.csv")
    assert foldwise.Study(notebook_project.directory).model.predict(rows).tolist() == expected_labels


def test_stored_estimators_open_unless_they_hold_bytecode(notebook_project):
    study = foldwise.Study(notebook_project.directory)
    pipeline = study.pipeline("MedianImputer/none/lightgbm")
    probabilities = cross_val_predict(pipeline, study.X, study.y, cv=study.splits, method="predict_proba")
    assert probabilities.round(5).tolist() == json.loads(notebook_project.output)["probabilities"]
    with pytest.raises(InputError, match=r"Python 3\.12.*foldwise\.compare"):
        study.pipeline("MedianImputer/none/Mine")


def test_compare_continues_a_project_of_the_release(notebook_project):
    parent = Project(notebook_project.directory.parent)
    shutil.copytree(notebook_project.directory, parent.directory / "continued")
    output = parent.run_command(sys.executable, "-c", PROGRAM, "continued").stdout
    assert json.loads(output) == json.loads(notebook_project.output)
