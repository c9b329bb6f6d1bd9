"""MLflow agrees with the result files, in the embedded store and on a server that two projects share."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.projects import REPOSITORY_ROOT, Project, get_modification_times
from tests.support.servers import run_delaying_proxy, run_mlflow_server, run_postgresql
from tests.support.snippets import get_model_uuid, run_load_snippet
from tests.support.tables import make_classification_table

pytestmark = pytest.mark.slow

TRACKING_RULES = {"open_store", "log_scores", "log_cells", "log_levels", "publish", "log_diff"}
FAULTY_PIPELINE = "mean/none/FaultyClassifier"


class TrackedProject(Project):
    """A project that knows the store and the experiment that it logs to."""

    tracking_uri = None
    experiment_name = "churn"

    def create_mlflow_client(self, uri=None):
        return super().create_mlflow_client(uri or self.tracking_uri)

    def get_current_runs(self, kind):
        runs = self.search_runs(kind, experiment=self.experiment_name)
        return [run for run in runs if run.data.tags["foldwise.status"] == "current"]

    def get_current_run_ids(self):
        runs = [*self.get_current_runs(kind) for kind in ("cell", "model", "summary")]
        return {run.info.run_id for run in runs}

    def assert_store_matches_results(self):
        logged_scores = {run.info.run_name: run.data.metrics["macro_f1"] for run in self.get_current_runs("cell")}
        assert logged_scores == pytest.approx(self.read_leaderboard()["macro_f1"].to_dict(), abs=1e-6)

        [model_run] = self.get_current_runs("model")
        [summary_run] = self.get_current_runs("summary")
        expected_score = self.read_json("final.json")["estimate"]["score"]
        assert model_run.data.metrics["estimate_macro_f1"] == pytest.approx(expected_score)
        assert summary_run.data.metrics["estimate_macro_f1"] == pytest.approx(expected_score)

        client = self.create_mlflow_client()
        model_run_id = model_run.info.run_id
        assert client.get_model_version_by_alias(self.experiment_name, "current").run_id == model_run_id
        assert "model/MLmodel" in [artifact.path for artifact in client.list_artifacts(model_run_id, "model")]


def run_tracked_project(directory, tracking_uri, seed=0):
    project = TrackedProject.create(
        directory,
        make_classification_table(seed=seed),
        experiment="churn",
        resamplers=["none"],
        models=["logistic", "custom_methods.FaultyClassifier"],
        folds=2,
        tracking_uri=tracking_uri,
    )
    shutil.copy(REPOSITORY_ROOT / "tests/support/custom_methods.py", directory)
    project.tracking_uri = tracking_uri
    project.output = project.run_snakemake().stderr
    return project


def execute_sql(database_path, statement):
    with closing(sqlite3.connect(database_path)) as database, database:
        database.execute(statement)


def get_state_modification_times(project):
    work_times = get_modification_times(project.results / "work")
    return work_times | get_modification_times(project.directory / ".snakemake/foldwise")


@pytest.fixture(scope="module")
def database_uri():
    with run_postgresql() as uri:
        yield uri


@pytest.fixture(scope="module")
def server_url(database_uri, tmp_path_factory):
    with run_mlflow_server(database_uri, tmp_path_factory.mktemp("server")) as url:
        yield url


@pytest.fixture(scope="module")
def embedded_project(tmp_path_factory):
    return run_tracked_project(tmp_path_factory.mktemp("embedded"), tracking_uri=None)


@pytest.fixture(scope="module")
def remote_project(tmp_path_factory, server_url):
    return run_tracked_project(tmp_path_factory.mktemp("remote"), server_url)


@pytest.fixture(params=["embedded_project", "remote_project"])
def tracked_project(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def copied_project(embedded_project, tmp_path):
    return TrackedProject(shutil.copytree(embedded_project.directory, tmp_path / "copy"))


def test_the_store_matches_the_results(tracked_project):
    tracked_project.assert_store_matches_results()


def test_read_only_commands_modify_no_state(tracked_project):
    tracked_project.run_snakemake("leaderboard")
    times_before = get_state_modification_times(tracked_project)
    for argument in ("--rulegraph", "--dry-run", "--summary", "leaderboard"):
        tracked_project.run_snakemake(argument)
    times_after = get_state_modification_times(tracked_project)

    modified_names = {path.name for path, _ in times_before.items() ^ times_after.items()}
    assert modified_names <= {"lock", "holder"}
    assert len(list(tracked_project.results.glob("work/mlflow/*.json"))) == 5


def test_a_forced_rerun_with_other_scores_supersedes_the_runs_and_keeps_notes(tracked_project):
    [old_run] = [run for run in tracked_project.get_current_runs("cell") if run.info.run_name == FAULTY_PIPELINE]
    tracked_project.create_mlflow_client().set_tag(old_run.info.run_id, "mlflow.note.content", "my note")
    (tracked_project.directory / "fault").write_text("shifted_labels")

    tracked_project.run_snakemake("--forcerun", "train")

    new_score = tracked_project.read_leaderboard().loc[FAULTY_PIPELINE, "macro_f1"]
    assert new_score < old_run.data.metrics["macro_f1"] - 0.1
    tracked_project.assert_store_matches_results()
    tags = tracked_project.create_mlflow_client().get_run(old_run.info.run_id).data.tags
    assert tags["foldwise.status"] == "superseded"
    assert tags["mlflow.note.content"] == "my note"


@pytest.mark.parametrize("entity", ["experiment", "run", "registered model"])
def test_a_deleted_entity_is_restored_without_training(tracked_project, entity):
    run_info = tracked_project.get_current_runs("cell")[0].info
    client = tracked_project.create_mlflow_client()
    if entity == "experiment":
        client.delete_experiment(run_info.experiment_id)
    elif entity == "run":
        client.delete_run(run_info.run_id)
    else:
        client.delete_registered_model("churn")

    tracked_project.run_snakemake()

    assert tracked_project.get_completed_rules() == TRACKING_RULES
    tracked_project.assert_store_matches_results()


def test_the_load_snippet_of_a_server_runs_as_pasted_before_and_after_promote(remote_project, tmp_path):
    client = remote_project.create_mlflow_client()
    expected_run_id = client.get_model_version_by_alias("churn", "current").run_id
    for alias in ("current", "champion"):
        description = client.get_registered_model("churn").description
        assert f'"models:/churn@{alias}"' in description
        assert run_load_snippet(description, tmp_path) == get_model_uuid(client, expected_run_id, tmp_path)
        remote_project.run_command("foldwise", "promote")


def test_two_projects_with_one_experiment_name_do_not_interfere(remote_project, tmp_path):
    original_run_ids = remote_project.get_current_run_ids()
    second_project = run_tracked_project(tmp_path / "second", remote_project.tracking_uri, seed=1)
    second_name = second_project.read_json("work/mlflow/store.json")["experiment"]
    second_project.experiment_name = second_name
    assert second_name.startswith("churn-")
    assert f"logs to {second_name!r}" in second_project.output
    assert f"models:/{second_name}@current" in second_project.output
    remote_project.assert_store_matches_results()

    remote_project.run_snakemake()

    second_project.assert_store_matches_results()
    assert remote_project.get_current_run_ids() == original_run_ids


def test_the_request_timeout_is_configurable_and_suits_a_slow_server_by_default(remote_project):
    short_timeout = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "1", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}
    with run_delaying_proxy(remote_project.tracking_uri, delay_seconds=5) as proxy_url:
        arguments = ["open_store", "--config", f"tracking_uri={proxy_url}"]
        process = remote_project.run_snakemake(*arguments, env=short_timeout, expect_success=False)
        assert "cannot be used" in process.stderr
        remote_project.run_snakemake(*arguments)
    remote_project.run_snakemake()
    remote_project.assert_store_matches_results()


def test_a_separate_registry_with_an_absolute_experiment_name(copied_project, database_uri, server_url):
    copied_project.update_config(experiment="/Users/someone/lapse")
    copied_project.run_snakemake(env={"MLFLOW_REGISTRY_URI": database_uri})

    [run] = copied_project.search_runs("model", experiment="/Users/someone/lapse")
    version = copied_project.create_mlflow_client(server_url).get_model_version_by_alias("lapse", "current")
    assert version.run_id == run.info.run_id
    assert [model.name for model in copied_project.create_mlflow_client().search_registered_models()] == ["churn"]


def test_a_password_in_the_query_is_redacted(copied_project, database_uri, server_url):
    copied_project.update_config(experiment="direct")
    process = copied_project.run_snakemake("track", "--config", f"tracking_uri={database_uri}?password=hunter2")

    assert len(copied_project.search_runs(uri=server_url, experiment="direct")) == 2
    assert "hunter2" not in process.stderr
    assert [path for path in get_modification_times(copied_project.directory) if b"hunter2" in path.read_bytes()] == []


def test_the_default_experiment_may_be_deleted(copied_project):
    execute_sql(copied_project.results / "mlflow.db", "DELETE FROM experiments WHERE experiment_id = 0")
    copied_project.update_config(seed=5)
    copied_project.run_snakemake()
    copied_project.assert_store_matches_results()


def test_a_database_of_an_older_mlflow_is_not_migrated(copied_project, tmp_path):
    database_path = shutil.copy(copied_project.results / "mlflow.db", tmp_path / "older.db")
    execute_sql(database_path, "UPDATE alembic_version SET version_num = '0584bdc529eb'")  # the schema of MLflow 2.22
    original_content = database_path.read_bytes()

    arguments = ["track", "--config", f"tracking_uri=sqlite:///{database_path}"]
    process = copied_project.run_snakemake(*arguments, expect_success=False)

    assert "mlflow db upgrade" in process.stderr
    assert database_path.read_bytes() == original_content
