"""The tracking steps and the commands that follow them, against a real embedded store in the test process."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from mlflow.cli import gc as collect_garbage

from foldwise import paths
from foldwise.comparison.marginal_means import compute_marginal_means
from foldwise.comparison.outcomes import RelativeOutcome
from foldwise.diagnostics.verdict import ImputerComparison
from foldwise.errors import InputError
from foldwise.metrics.estimate import Estimate
from foldwise.restore.project import restore_project
from foldwise.serving.results import EvaluationResult, ModelComparison, ModelReference
from foldwise.tracking import markers, sync
from foldwise.tracking.best_imputers import annotate_imputer_runs
from foldwise.tracking.deployment import download_model, log_evaluation, promote_version
from foldwise.tracking.embedded import EMBEDDED_STORE_URI, get_sync_token
from foldwise.tracking.history import find_summary_run, format_run, search_history
from foldwise.tracking.model_comparisons import log_comparison
from foldwise.tracking.project import open_project_store
from foldwise.tracking.provenance import Provenance, read_run_provenance
from foldwise.tracking.runs import RunSpec, RunWriter, search_runs
from foldwise.tracking.tags import MODEL_VERSION_TAG, STATUS_TAG, RunKind
from foldwise.utils.files import write_bytes
from foldwise.utils.versions import get_dependency_versions
from tests.support.projects import close_mlflow_connections
from tests.support.studies import build_study

FILE_HASHES = {"train.csv": "hash"}
REPORT_FILE = Path("report.html")


def make_context(study, previous_marker_path, marker_path, server_uri=None):
    config = study.config.model_dump(mode="json", exclude_none=True)
    return sync.SyncContext(
        provenance=Provenance(config=config, data_sha256=FILE_HASHES, versions=get_dependency_versions()),
        data_summary=study.data.dataset.summary,
        is_generated=False,
        server_uri=server_uri,
        previous_marker_path=previous_marker_path,
        marker_path=marker_path,
    )


def log_pipelines(study):
    result_paths = [Path(result.pipeline_name, "metrics.json") for result in study.results]
    for result, path in zip(study.results, result_paths, strict=True):
        result.write(path)
    context = make_context(study, markers.STORE_MARKER_FILE, markers.SCORES_MARKER_FILE)
    sync.log_pipeline_scores(context, result_paths)
    context = make_context(study, markers.SCORES_MARKER_FILE, markers.PIPELINES_MARKER_FILE)
    sync.log_pipeline_artifacts(context, result_paths, artifact_paths=[])


def open_store(server_uri=None):
    sync.open_store(
        server_uri=server_uri,
        experiment_name="churn",
        project_name=None,
        file_hashes=FILE_HASHES,
        sync_token="token",
        marker_path=markers.STORE_MARKER_FILE,
    )


def publish_version(study, run_name, server_uri=None):
    write_bytes(paths.MODEL_DIRECTORY / "MLmodel", run_name.encode())
    study.model_summary.model_copy(update={"model_id": run_name}).write(Path("final.json"))
    study.verdict.write(Path("verdict.json"))
    write_bytes(paths.MODEL_CARD_FILE, run_name.encode())
    return sync.publish_model(
        make_context(study, markers.STORE_MARKER_FILE, markers.SUMMARY_MARKER_FILE, server_uri),
        model_directory=paths.MODEL_DIRECTORY,
        model_summary_path=Path("final.json"),
        model_card_path=paths.MODEL_CARD_FILE,
        verdict_path=Path("verdict.json"),
        report_paths=[REPORT_FILE],
        evaluation_directory=paths.EVALUATION_DIRECTORY,
        report_key=run_name,
        run_name=run_name,
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return build_study(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def publish_messages(study, tmp_path_factory):
    """Log the study and publish two versions, in a project that stays the working directory of this module."""
    close_mlflow_connections()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("project"))
        paths.RESULTS_DIRECTORY.mkdir()
        REPORT_FILE.write_text("The report")
        open_store()
        log_pipelines(study)
        sync.log_comparison(
            make_context(study, markers.PIPELINES_MARKER_FILE, markers.COMPONENTS_MARKER_FILE),
            compute_marginal_means(study.comparison_results),
            page_paths={"imputer": REPORT_FILE},
            recommended="mean/none/logistic",
            contenders=["mean/none/logistic"],
        )
        yield [publish_version(study, run_name) for run_name in ("first", "second")]
    close_mlflow_connections()


@pytest.fixture
def store(publish_messages):
    with open_project_store() as project_store:
        yield project_store


def get_statuses(client, experiment_id, kind):
    return sorted((run.info.run_name, run.data.tags[STATUS_TAG]) for run in search_runs(client, experiment_id, kind))


def test_a_complete_sync_needs_no_repetition(store):
    assert get_sync_token(is_remote=False) == "token"


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (RunKind.PIPELINE, [("mean/none/logistic", "current"), ("median/none/logistic", "current")]),
        (RunKind.COMPONENT, [("mean", "current"), ("median", "current")]),
        (RunKind.MODEL, [("final model", "current"), ("final model", "registered")]),
        (RunKind.SUMMARY, [("first", "superseded"), ("second", "current")]),
    ],
)
def test_every_result_has_one_run(store, kind, expected):
    assert get_statuses(store.client, store.experiment_id, kind) == expected


def get_imputer_tags(store, tag):
    runs = search_runs(store.client, store.experiment_id, RunKind.COMPONENT)
    return {run.info.run_name: run.data.tags[tag] for run in runs if tag in run.data.tags}


def test_imputer_runs_follow_the_latest_verdict(store, study):
    imputers = ImputerComparison(tied_predicting=[], tied_restoring=[], relative_errors={}, summary="Other text.")
    other_verdict = study.verdict.model_copy(
        update={"best_predicting_imputer": "mean", "best_restoring_imputer": "median", "imputers": imputers}
    )
    annotate_imputer_runs(store.client, store.experiment_id, other_verdict)
    assert get_imputer_tags(store, "foldwise.predicts") == {"mean": "best"}
    assert get_imputer_tags(store, "foldwise.restores") == {"median": "best"}
    assert "Other text." in get_imputer_tags(store, "mlflow.note.content")["median"]

    annotate_imputer_runs(store.client, store.experiment_id, study.verdict)
    assert get_imputer_tags(store, "foldwise.predicts") == {"mean": "tied for best", "median": "tied for best"}
    assert get_imputer_tags(store, "foldwise.restores") == {}
    assert "Other text." not in get_imputer_tags(store, "mlflow.note.content")["median"]


def test_history_omits_the_generated_description(store):
    run = find_summary_run(store, "second")
    assert "For prediction" in run.data.tags["mlflow.note.content"]
    assert "For prediction" not in format_run(run)


def test_publishing_reports_the_move_of_the_current_alias(publish_messages):
    [first_message, _], [second_message, _] = publish_messages
    assert first_message == "Registered as models:/churn@current."
    assert second_message.startswith("models:/churn@current has moved from version 1 (first)")


def test_a_superseded_run_becomes_current_again(store):
    experiment_id = store.client.create_experiment("scratch", Path("scratch").absolute().as_uri())
    writer = RunWriter(store.client, experiment_id, project_id="project")
    for name in ("a", "b", "a"):
        writer.sync_runs(RunKind.PIPELINE, [RunSpec(name=name, key=name)])
    assert get_statuses(store.client, experiment_id, RunKind.PIPELINE) == [("a", "current"), ("b", "superseded")]


def test_promotion_moves_the_champion_alias(store, tmp_path):
    assert promote_version(store, "1")[0] == "Was: no version"
    assert (download_model(store, "champion", tmp_path) / "MLmodel").read_text() == "first"
    assert promote_version(store, None)[-1].endswith("`foldwise promote 1` undoes this.")
    assert promote_version(store, "@current")[0].endswith("already.")


def test_an_unknown_version_is_rejected(store):
    with pytest.raises(InputError, match=r"has no version '9'\. Its versions are 2, 1"):
        promote_version(store, "9")


def test_history_lists_the_latest_run_first(store):
    latest_line, earlier_line = map(format_run, search_history(store, ""))
    assert latest_line.endswith("version 2  (current)")
    assert earlier_line.endswith("version 1")


@pytest.mark.parametrize(
    ("reference", "expected_name"),
    [("first", "first"), ("1", "first"), ("@1", "first"), ("v2", "second"), ("@current", "second")],
)
def test_a_reference_resolves_to_a_summary_run(store, reference, expected_name):
    assert find_summary_run(store, reference).info.run_name == expected_name


def test_a_prefix_of_its_id_resolves_to_a_run_with_provenance(store):
    run_id = find_summary_run(store, "first").info.run_id
    assert find_summary_run(store, run_id[:8]).info.run_id == run_id
    assert read_run_provenance(store.client, run_id).data_sha256 == FILE_HASHES


def test_a_version_whose_summary_run_is_deleted_is_told_from_an_unknown_one(store):
    run_id = find_summary_run(store, "1").info.run_id
    store.client.delete_run(run_id)
    try:
        with pytest.raises(InputError, match="summary run of version 1 has been deleted"):
            find_summary_run(store, "1")
    finally:
        store.client.restore_run(run_id)


def test_an_unknown_reference_gets_a_suggestion(store):
    with pytest.raises(InputError, match="Did you mean 'first'"):
        find_summary_run(store, "frist")


def test_history_copies_the_artifacts_of_a_named_run_to_an_empty_directory(store, tmp_path):
    [run] = search_history(store, "first")
    restore_project(store, run, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} >= {"provenance.yaml", "report.html", "verdict.json"}
    with pytest.raises(InputError, match="is not empty"):
        restore_project(store, run, tmp_path)


def test_an_evaluation_is_logged_once_for_the_version_of_its_model(store, tmp_path):
    estimate = Estimate(score=0.8, low=0.7, high=0.9, row_count=50)
    result = EvaluationResult(
        source="new.csv",
        model_id="second",
        row_count=50,
        metric="macro_f1",
        summary="A summary.",
        metrics={"macro_f1": estimate},
        estimate=estimate,
        calibration={},
        subgroups=[],
        weighted_drift=0.1,
        drift_alerts=["An alert."],
        notes=[],
        is_generated=False,
    )
    result.write(tmp_path / "metrics.json")
    (tmp_path / "drift.csv").touch()
    (tmp_path / "report.html").touch()
    for _ in range(2):
        assert log_evaluation(store, tmp_path) == "Logged to MLflow, for version 2 of 'churn'."
    [run] = search_runs(store.client, store.experiment_id, RunKind.EVALUATION)
    assert run.data.metrics["macro_f1_low"] == 0.7
    assert run.data.params["alarm.1"] == "An alert."


@pytest.fixture
def copied_store(publish_messages, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path.cwd(), tmp_path / "copy"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", EMBEDDED_STORE_URI)
    close_mlflow_connections()
    with open_project_store() as project_store:
        yield project_store
    close_mlflow_connections()


def remove_runs(store, run_ids):
    for run_id in run_ids:
        store.client.delete_run(run_id)
    result = CliRunner().invoke(collect_garbage, ["--backend-store-uri", EMBEDDED_STORE_URI])
    assert result.exit_code == 0, result.output


def test_deleting_superseded_runs_keeps_a_version_whose_alias_was_set_in_mlflow(copied_store, tmp_path):
    client = copied_store.client
    client.set_registered_model_alias("churn", "staging", "1")
    superseded_runs = client.search_runs([copied_store.experiment_id], f"tags.`{STATUS_TAG}` = 'superseded'")
    assert superseded_runs
    remove_runs(copied_store, [run.info.run_id for run in superseded_runs])
    assert (download_model(copied_store, "staging", tmp_path) / "MLmodel").read_text() == "first"


def log_model_comparison(store):
    """Log that version 2 is better than version 1."""
    comparison = ModelComparison(
        metric="macro_f1",
        metric_title="macro F1",
        higher_is_better=True,
        score_a=0.7,
        score_b=0.8,
        outcome=RelativeOutcome.BETTER,
        model=ModelReference(name="version 2", model_id="second"),
        against=ModelReference(name="version 1", model_id="first"),
        training_row_count=0,
        unscored_row_count=0,
        notes=[],
        warnings=[],
    )
    spec = RunSpec(name="version 2", key="key", params={"source": "later.csv"}, tags={MODEL_VERSION_TAG: "2"})
    writer = RunWriter(store.client, store.experiment_id, project_id=store.project_id)
    log_comparison(writer, spec, comparison, against_version="1")


def test_promotion_in_a_copied_project_finds_the_comparisons_of_its_original(copied_store, study):
    log_model_comparison(copied_store)
    open_store()
    publish_version(study, "second")
    with open_project_store() as store:
        assert store.project_id != copied_store.project_id
        promote_version(store, "1")
        _, _, comparison_line, _ = promote_version(store, "2")
    assert comparison_line.startswith("Compared with version 1 on later.csv, the result of version 2 is better")


def test_promotion_replaces_but_never_chooses_a_version_without_a_run(copied_store):
    promote_version(copied_store, "1")
    remove_runs(copied_store, [copied_store.client.get_model_version("churn", "1").run_id])
    assert promote_version(copied_store, "2")[0].endswith("whose run was deleted")
    with pytest.raises(InputError, match="Version 1 of 'churn' has no files"):
        promote_version(copied_store, "1")


def test_promotion_restores_a_deleted_run_that_an_earlier_release_superseded(copied_store):
    client = copied_store.client
    run_id = client.get_model_version("churn", "1").run_id
    client.set_tag(run_id, STATUS_TAG, "superseded")
    client.delete_run(run_id)
    promote_version(copied_store, "1")
    run = client.get_run(run_id)
    assert (run.info.lifecycle_stage, run.data.tags[STATUS_TAG]) == ("active", "registered")


def test_artifacts_of_a_database_are_in_the_project_and_follow_its_move(publish_messages, study, tmp_path, monkeypatch):
    database_path = shutil.copy(paths.STORE_FILE, tmp_path / "shared.db")  # another project's experiment is in it
    server_uri = f"sqlite:///{database_path}"
    monkeypatch.chdir(tmp_path)
    write_bytes("old name" / REPORT_FILE, b"The report")
    monkeypatch.chdir("old name")
    open_store(server_uri)
    publish_version(study, "first", server_uri)
    new_directory = Path.cwd().rename(tmp_path / "new name")

    open_store(server_uri)
    publish_version(study, "second", server_uri)

    assert not (tmp_path / "old name").exists()
    assert not Path("mlruns").exists()
    new_root = (new_directory / paths.ARTIFACTS_DIRECTORY).as_uri()
    with open_project_store() as store:
        assert (download_model(store, "1", tmp_path) / "MLmodel").read_text() == "first"
        for version in ("1", "2"):
            assert store.client.get_model_version_download_uri(store.model_name, version).startswith(new_root)
        assert not store.client.get_model_version_download_uri("churn", "1").startswith(new_root)
