"""MLflow's history is the user's data: it survives edits, cleaning, moves and outages."""

import shutil
from pathlib import Path

import pytest

from tests.support.processes import find_free_port
from tests.support.projects import Project, get_modification_times
from tests.support.servers import run_mlflow_server

pytestmark = pytest.mark.slow

TRACKING_RULES = {"open_store", "log_scores", "log_cells", "log_levels", "publish", "log_diff"}
# MLflow disables its telemetry if any of these is set, which would hide a missing opt-out in foldwise.
TELEMETRY_VARIABLES = ("CI", "PYTEST_CURRENT_TEST", "GITHUB_ACTIONS", "MLFLOW_DISABLE_TELEMETRY", "DO_NOT_TRACK")
NETWORK_AUDIT_HOOK = """
import sys

def log_network_event(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        with open({log_path!r}, "a") as log:
            log.write(f"{{event}} {{arguments}}\\n")

sys.addaudithook(log_network_event)
open({log_path!r}, "a").close()
"""


@pytest.fixture(scope="module")
def network_log_path(tmp_path_factory):
    """The log of a sitecustomize.py beside it, which records the network use of each process that imports it."""
    log_path = tmp_path_factory.mktemp("audit") / "network.log"
    log_path.with_name("sitecustomize.py").write_text(NETWORK_AUDIT_HOOK.format(log_path=str(log_path)))
    return log_path


@pytest.fixture(scope="module")
def original_project(tmp_path_factory, network_log_path):
    project = Project.create(tmp_path_factory.mktemp("original"))
    with pytest.MonkeyPatch.context() as patch:
        for name in TELEMETRY_VARIABLES:
            patch.delenv(name, raising=False)
        project.run_snakemake(env={"PYTHONPATH": str(network_log_path.parent)})
    return project


@pytest.fixture
def copied_project(original_project, tmp_path):
    return Project(shutil.copytree(original_project.directory, tmp_path / "a copy"))


def list_confusion_plot_paths(project):
    return [Path.from_uri(run.info.artifact_uri) / "confusion.png" for run in project.search_runs()]


def test_a_default_run_opens_no_network_connection(original_project, network_log_path):
    assert network_log_path.read_text() == ""


def test_history_survives_edits_and_cleaning_and_a_copy_leaves_its_original_unchanged(original_project, copied_project):
    original_times = get_modification_times(original_project.directory)
    annotated_run_id = copied_project.search_runs()[0].info.run_id
    copied_project.create_mlflow_client().set_tag(annotated_run_id, "mlflow.note.content", "my note")
    copied_project.update_config(models=[{"method": "logistic", "C": 3}])
    copied_project.run_snakemake()
    copied_project.run_command("foldwise", "clean")
    remaining_names = {path.name for path in copied_project.results.iterdir()}
    assert remaining_names == {"mlflow.db", "mlartifacts", ".project", ".published", ".row_keys", ".rows", ".sources"}

    copied_project.run_snakemake()

    assert [status for _, status in copied_project.get_run_statuses()] == ["current", "superseded"] * 2
    client = copied_project.create_mlflow_client()
    assert client.get_run(annotated_run_id).data.tags["mlflow.note.content"] == "my note"
    versions = client.search_model_versions("name = 'foldwise'")
    assert len(versions) == 2
    assert int(client.get_model_version_by_alias("foldwise", "current").version) == 2
    model_paths = [Path.from_uri(version.source) / "MLmodel" for version in versions]
    for path in model_paths + list_confusion_plot_paths(copied_project):
        assert path.is_file()
        assert path.is_relative_to(copied_project.directory)
    assert get_modification_times(original_project.directory) == original_times


def test_a_moved_project_is_up_to_date_and_finds_its_artifacts(copied_project):
    copied_project.run_snakemake()
    moved_project = Project(copied_project.directory.rename(copied_project.directory.with_name("moved é")))
    assert "Nothing to be done" in moved_project.run_snakemake().stderr
    for run in moved_project.search_runs():
        assert len(moved_project.create_mlflow_client().list_artifacts(run.info.run_id)) == 7


@pytest.mark.parametrize("deleted_part", ["store", "artifacts"])
def test_deleted_files_are_restored_without_training(copied_project, deleted_part):
    if deleted_part == "store":
        (copied_project.results / "mlflow.db").unlink()
    else:
        shutil.rmtree(copied_project.results / "mlartifacts")

    copied_project.run_snakemake()

    assert copied_project.get_completed_rules() == TRACKING_RULES
    assert copied_project.get_run_statuses() == copied_project.get_expected_statuses()
    assert all(path.is_file() for path in list_confusion_plot_paths(copied_project))
    version = copied_project.create_mlflow_client().get_model_version_by_alias("foldwise", "current")
    assert (Path.from_uri(version.source) / "MLmodel").is_file()


def test_logging_resumes_after_a_server_outage_and_never_reveals_the_password(project, tmp_path):
    port = find_free_port()
    public_url = f"http://127.0.0.1:{port}"
    secret_url = f"http://someone:hunter2@127.0.0.1:{port}"
    output = project.run_snakemake("--config", f"tracking_uri={secret_url}", expect_success=False).stderr
    assert output.index(f"MLflow at {public_url} cannot be used") < output.index("The run is not complete")
    assert (project.results / "report.html").exists()

    with run_mlflow_server("sqlite:///server.db", tmp_path, port):
        output += project.run_snakemake("--config", f"tracking_uri={secret_url}").stderr
        assert project.get_completed_rules() == TRACKING_RULES
        output += project.run_snakemake("track", env={"MLFLOW_TRACKING_URI": secret_url}).stderr
        assert project.get_run_statuses(public_url) == project.get_expected_statuses()
        assert len(project.create_mlflow_client(public_url).search_model_versions()) == 1
        output += project.run_command("foldwise", "ui").stdout

    assert len(list(tmp_path.glob("mlartifacts/**/shap_beeswarm.png"))) == 2
    assert f"{public_url}/#/experiments/" in output
    assert not (project.results / "mlflow.db").exists()
    assert "hunter2" not in output
    assert [path for path in get_modification_times(tmp_path) if b"hunter2" in path.read_bytes()] == []
