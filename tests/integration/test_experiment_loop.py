"""Edit, rerun and compare: five edits and a retraining, for both tasks, on the embedded store and on a server."""

import json
import re
import zipfile
from contextlib import ExitStack
from pathlib import Path

import pytest

import foldwise
from foldwise.errors import InputError
from tests.support.projects import Project, get_closing_text
from tests.support.servers import run_mlflow_server, run_postgresql
from tests.support.tables import make_classification_table, make_regression_table

pytestmark = pytest.mark.slow

ROW_COUNT = 500
ADDED_ROW_COUNT = 100
ID_PREFIX = "customer-"
CUSTOM_MODELS = """
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

def make_classification_model():
    return DecisionTreeClassifier(max_depth=2, random_state=0)

def make_regression_model():
    return DecisionTreeRegressor(max_depth=2, random_state=0)
"""
TASKS = {"classification": (make_classification_table, "logistic"), "regression": (make_regression_table, "linear")}
EDIT_NAMES = ["imputer", "custom", "dropped", "derived", "tuned"]


class EditedProject(Project):
    """A project after all its runs, with the closing text and the report of each by run name."""

    def __init__(self, directory):
        super().__init__(directory)
        self.tracking_uri = None
        self.experiment_name = None
        self.linear_model = None
        self.estimate = None
        self.closing_texts = {}
        self.reports = {}

    def run_edit(self, name, **config):
        self.update_config(name=name, **config)
        self.closing_texts[name] = get_closing_text(self.run_snakemake().stderr)
        self.reports[name] = (self.results / "report.html").read_text()

    def get_summary_runs(self):
        return {run.info.run_name: run for run in self.search_runs("summary", self.tracking_uri, self.experiment_name)}

    def download_artifacts(self, name, path, directory):
        run_id = self.get_summary_runs()[name].info.run_id
        client = self.create_mlflow_client(self.tracking_uri)
        return Path(client.download_artifacts(run_id, path, str(directory)))

    def read_logged_diff(self, name, directory):
        [path] = self.download_artifacts(name, "diff", directory).glob("*/diff.json")
        return json.loads(path.read_text())

    def run_diff(self, *references):
        self.run_command("foldwise", "diff", *references, "-o", "comparison")
        return json.loads((self.directory / "comparison/diff.json").read_text())


@pytest.fixture(scope="module", params=TASKS)
def task(request):
    return request.param


@pytest.fixture(scope="module")
def tracking_uri(task, tmp_path_factory):
    """One task uses the embedded store, and the other a server."""
    with ExitStack() as stack:
        if task == "regression":
            yield None
        else:
            database_uri = stack.enter_context(run_postgresql())
            yield stack.enter_context(run_mlflow_server(database_uri, tmp_path_factory.mktemp("server")))


@pytest.fixture(scope="module")
def project(task, tracking_uri, tmp_path_factory):
    make_table, linear_model = TASKS[task]
    table = make_table(ROW_COUNT + ADDED_ROW_COUNT).drop(columns="b")
    table["id"] = ID_PREFIX + table["id"]
    grid = {"imputers": ["mean", "knn"], "resamplers": ["none"], "models": [linear_model], "repeats": 1}
    directory = tmp_path_factory.mktemp(task)
    project = EditedProject.create(
        directory, table.head(ROW_COUNT), task=task, experiment=task, tracking_uri=tracking_uri, **grid
    )
    project.tracking_uri = tracking_uri
    project.experiment_name = task
    project.linear_model = linear_model
    (directory / "my_models.py").write_text(CUSTOM_MODELS)

    project.run_edit("first", note="from the config")
    client = project.create_mlflow_client(tracking_uri)
    first_run_id = project.get_summary_runs()["first"].info.run_id
    client.set_tag(first_run_id, "reviewed", "yes")
    client.set_tag(first_run_id, "mlflow.note.content", "edited in the UI")
    project.run_command("foldwise", "promote")

    project.run_edit("imputer", imputers=["mean", {"name": "knn", "k": 25}], note=None)
    project.run_edit("custom", models=[linear_model, {"name": "tree", "method": f"my_models.make_{task}_model"}])
    project.run_edit("dropped", drop=["a"])
    project.run_edit("derived", features=[{"name": "twice", "method": "product", "of": ["a", "2"]}])
    project.run_edit("tuned", tune={"trials": 2, "folds": 2, "models": [linear_model]})
    table.to_csv(directory / "train.csv", index=False)
    project.run_edit("retrained")
    project.estimate = project.read_json("final.json")["estimate"]["score"]
    project.run_command("foldwise", "clean")
    return project


def test_each_rerun_ends_with_the_answer(project):
    assert "previous run" not in project.closing_texts["first"]
    for previous_name, name in zip(["first", *EDIT_NAMES], [*EDIT_NAMES, "retrained"], strict=True):
        assert re.search(rf"Since the previous run.*, {previous_name} \(.* Final model ", project.closing_texts[name])


def test_the_report_its_copy_and_the_description_have_the_changes(project, tmp_path):
    assert "Since the previous run" not in project.reports["first"]
    assert project.reports["dropped"].count("Since the previous run") == 1
    assert "drop: added &quot;a&quot;" in project.reports["dropped"]
    assert project.download_artifacts("dropped", "report.html", tmp_path).read_text() == project.reports["dropped"]
    assert 'drop: added "a"' in project.get_summary_runs()["dropped"].data.tags["mlflow.note.content"]


def test_many_edits_on_the_same_rows_are_pointed_out(project):
    names = [name for name, text in project.closing_texts.items() if "edits have been judged on the same rows" in text]
    assert names == ["tuned"]


def test_each_run_names_its_parent_its_changes_and_the_outcome(project):
    runs = project.get_summary_runs()
    tags = runs["dropped"].data.tags
    assert tags["foldwise.parent"] == runs["custom"].info.run_id
    assert tags["foldwise.changes"].startswith('drop: added "a"')
    assert tags["foldwise.outcome"] == "worse"
    assert runs["derived"].data.tags["foldwise.outcome"] == "better"


def test_an_imputers_parameter_changes_only_its_pipeline(project, tmp_path):
    diff = project.read_logged_diff("imputer", tmp_path)
    assert [change["name"] for change in diff["changes"]["config"]] == ["imputers.knn.k"]
    assert list(diff["pipelines"]) == [f"knn/none/{project.linear_model}"]


def test_a_custom_model_adds_code_and_pipelines(project, tmp_path):
    diff = project.read_logged_diff("custom", tmp_path)
    assert [change["name"] for change in diff["changes"]["code"]] == ["my_models.py"]
    assert sorted(diff["added_pipelines"]) == ["knn/none/tree", "mean/none/tree"]
    assert diff["pipelines"] == {}


def test_tuning_changes_only_the_tuned_model(project, tmp_path):
    diff = project.read_logged_diff("tuned", tmp_path)
    assert [change["name"] for change in diff["changes"]["config"]] == ["tune"]
    assert not any(name.endswith("/tree") for name in diff["pipelines"])


def test_a_retraining_is_compared_on_the_shared_rows_after_cleaning(project):
    diff = project.run_diff()
    assert (diff["a"]["name"], diff["b"]["name"]) == ("tuned", "retrained")
    assert [change["name"] for change in diff["changes"]["data"]] == ["train.csv", "labelled rows"]
    assert diff["final"]["row_count"] == ROW_COUNT
    assert diff["final"]["outcome"] in ("same", "unknown")


def test_any_two_runs_are_compared_by_their_estimates(project):
    diff = project.run_diff("@champion", "dropped")
    runs = project.get_summary_runs()
    estimates = [runs[name].data.metrics[f"estimate_{diff['final']['metric']}"] for name in ("first", "dropped")]
    assert [diff["final"]["score_a"], diff["final"]["score_b"]] == pytest.approx(estimates)
    assert diff["final"]["outcome"] == "worse"
    assert diff["pipelines"][f"mean/none/{project.linear_model}"]["outcome"] == "worse"


def test_a_study_gives_the_same_comparison(project):
    diff = foldwise.Study(project.directory).diff("dropped")
    assert diff == project.run_diff("dropped")
    assert "Final model better" in repr(diff)


def test_notes_and_tags_survive(project):
    tags = project.get_summary_runs()["first"].data.tags
    assert (tags["reviewed"], tags["mlflow.note.content"]) == ("yes", "edited in the UI")


def test_no_id_or_key_is_sent_to_mlflow(project, tmp_path):
    secrets = [ID_PREFIX, *(project.results / ".row_keys").read_text().split()]
    directory = project.download_artifacts("retrained", "", tmp_path)
    contents = [path.read_bytes() for path in directory.rglob("*") if path.is_file()]
    with zipfile.ZipFile(directory / "snapshot.zip") as archive:
        contents += map(archive.read, archive.namelist())
    assert not [secret for secret in secrets for content in contents if secret.encode() in content]


def test_without_the_key_the_runs_are_listed_but_not_paired(project):
    key_file = project.results / ".row_keys"
    moved_file = key_file.rename(key_file.with_name("moved"))
    try:
        final = project.run_diff()["final"]
    finally:
        moved_file.rename(key_file)
    assert (final["outcome"], final["low"], final["row_count"]) == ("unknown", None, 0)
    assert final["score_b"] == pytest.approx(project.estimate)
    assert ".row_keys" in final["reason"]


def test_an_undo_and_another_project_are_compared_from_python(tmp_path):
    table = make_classification_table(300).drop(columns=["id", "b"])
    config = {"target": "y", "imputers": ["mean"], "resamplers": ["none"], "models": ["logistic"], "progress": False}
    first = foldwise.compare(table, folder=tmp_path / "one", **config)
    with pytest.raises(InputError, match="no earlier run"):
        first.diff()
    edited = foldwise.compare(table.drop(columns="a"), folder=tmp_path / "one", **config)
    assert edited.diff(first)["final"]["outcome"] == "worse"

    undone = foldwise.compare(table, folder=tmp_path / "one", **config)
    diff = undone.diff()
    assert (diff["a"]["model_version"], diff["b"]["model_version"], diff["final"]["outcome"]) == ("2", "1", "better")
    assert 'features: added "a"' in repr(diff)

    shuffled = foldwise.compare(table.sample(250, random_state=0), folder=tmp_path / "other", **config)
    assert shuffled.diff(undone)["final"]["row_count"] == 250
