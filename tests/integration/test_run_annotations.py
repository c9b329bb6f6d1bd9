"""Descriptions, parents, standings and datasets, against a real embedded store in the test process."""

import copy
import json
from pathlib import Path

import pytest
from mlflow.types import Schema

from foldwise import paths
from foldwise.config.axes import parse_pipeline_name
from foldwise.tracking import lineage
from foldwise.tracking.connection import create_client
from foldwise.tracking.datasets import build_dataset_input
from foldwise.tracking.descriptions import format_version_description, update_descriptions
from foldwise.tracking.embedded import RUN_ARTIFACTS_DIRECTORY, relocate_artifacts
from foldwise.tracking.provenance import Provenance
from foldwise.tracking.runs import RunSpec, RunWriter
from foldwise.tracking.standings import tag_pipelines
from foldwise.tracking.tags import (
    CHANGES_TAG,
    MODEL_VERSION_TAG,
    PARENT_TAG,
    STANDING_TAG,
    RunKind,
)
from foldwise.utils.hashing import hash_values
from tests.support.projects import close_mlflow_connections
from tests.support.snippets import extract_load_snippet
from tests.support.studies import build_study

PIPELINE_NAMES = ["mean/none/logistic", "median/none/logistic", "knn/none/logistic"]
CONFIG = {"train": "train.csv", "target": "y", "folds": 5, "models": ["logistic", "lightgbm"]}
EDITED_MODEL = {"method": "lightgbm", "num_leaves": 3}
PROVENANCE = Provenance(config=CONFIG, data_sha256={"train.csv": "old"}, versions={"pandas": "3.0"}, code_sha256={})
FORMAT_2_MODEL_DESCRIPTION = """\
Made by foldwise. Each version's description has its score. `current` follows the project's last run, and `champion` \
moves only by `foldwise promote`, so deployments load that:

    mlflow.pyfunc.load_model("models:/churn@champion").predict(frame)
"""
FORMAT_2_VERSION_DESCRIPTION = """\
Use it.

Once promoted, load it with `mlflow.pyfunc.load_model("models:/churn@champion")`. It expects these columns:

- age: a number"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    close_mlflow_connections()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("project"))
        paths.RESULTS_DIRECTORY.mkdir()
        yield create_client(None)
    close_mlflow_connections()


@pytest.fixture
def experiment_id(client, request):
    return client.create_experiment(request.node.name, RUN_ARTIFACTS_DIRECTORY.absolute().as_uri())


@pytest.fixture
def log_pipelines(client, experiment_id):
    """Return a function that makes a run of each pipeline current, and returns the run ids."""

    def log_runs(key, *, names=PIPELINE_NAMES[:1], params=frozendict({"model.C": 1}), **provenance_fields):
        provenance = PROVENANCE.model_copy(update=provenance_fields)
        text = provenance.to_yaml()
        tags = {lineage.PROVENANCE_HASH_TAG: hash_values(text)}
        writer = RunWriter(client, experiment_id, project_id="project", tags=tags, provenance=text)
        specs = [RunSpec(name=name, key=name + key, params={**parse_pipeline_name(name), **params}) for name in names]
        build_tags = lineage.PipelineLineage(client, experiment_id, provenance).build_tags
        writer.prepare_runs(RunKind.PIPELINE, specs, build_tags=build_tags)
        return writer.sync_runs(RunKind.PIPELINE, specs)

    return log_runs


def get_tag(client, run_id, tag):
    return client.get_run(run_id).data.tags.get(tag)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"params": {"model.C": 3, "searched.fold0": "a result"}}, "model.C: 1 -> 3"),
        ({"params": {"model.C": 3}, "data_sha256": {"train.csv": "new"}}, "model.C: 1 -> 3; train.csv changed"),
        (
            {"config": CONFIG | {"folds": 3, "models": ["logistic", {"method": "lightgbm", "num_leaves": 3}]}},
            "folds: 5 -> 3",
        ),
        ({"code_sha256": {"custom.py": "new"}}, "custom.py added"),
        ({"versions": {"pandas": "3.1"}}, "pandas 3.0 -> 3.1"),
        ({}, "same config, data, custom code and versions"),
    ],
)
def test_a_pipeline_run_names_its_parent_and_what_changed(client, log_pipelines, edit, expected):
    [parent_id] = log_pipelines("first")
    [run_id] = log_pipelines("second", **edit)
    assert get_tag(client, parent_id, PARENT_TAG) is None
    assert get_tag(client, run_id, PARENT_TAG) == parent_id
    assert get_tag(client, run_id, CHANGES_TAG) == expected


def test_the_parent_is_the_run_that_an_undo_restored_even_if_renamed(client, log_pipelines):
    [first_id] = log_pipelines("first")
    log_pipelines("second")
    assert log_pipelines("first") == [first_id]
    client.update_run(first_id, name="my favourite")
    [run_id] = log_pipelines("third")
    assert get_tag(client, run_id, PARENT_TAG) == first_id


def test_a_pipeline_that_returns_to_the_grid_has_its_last_run_as_parent(client, log_pipelines):
    log_pipelines("first")
    [parent_id] = log_pipelines("second")
    [other_id] = log_pipelines("third", names=["pairs/mean/none/logistic"])
    [run_id] = log_pipelines("fourth")
    assert get_tag(client, other_id, PARENT_TAG) is None
    assert get_tag(client, run_id, PARENT_TAG) == parent_id


def test_the_parents_provenance_is_downloaded_once(log_pipelines, monkeypatch):
    log_pipelines("first", names=PIPELINE_NAMES)
    run_ids = []
    monkeypatch.setattr(lineage, "read_run_provenance", lambda client, run_id: run_ids.append(run_id))
    log_pipelines("second", names=PIPELINE_NAMES)
    assert len(run_ids) == 1


def test_the_marks_follow_each_rerun_and_keep_the_users_tags(client, experiment_id, log_pipelines):
    first, second, third = PIPELINE_NAMES
    run_ids = log_pipelines("first", names=PIPELINE_NAMES)
    client.set_tag(run_ids[0], "mine", "kept")

    def mark_runs(recommended, contenders):
        tag_pipelines(client, experiment_id, recommended=recommended, contenders=contenders)
        return [get_tag(client, run_id, STANDING_TAG) for run_id in run_ids]

    assert mark_runs(first, [first, second]) == ["recommended", "contender: may be best", None]
    assert mark_runs(second, [second]) == [None, "recommended", None]
    assert mark_runs(third, [second, third]) == [None, "contender: may be best", "recommended"]
    run_ids += log_pipelines("second", names=[third])
    assert mark_runs(third, [third]) == [None, None, None, "recommended"]
    assert get_tag(client, run_ids[0], "mine") == "kept"


def test_a_dataset_has_the_schema_and_the_row_count(tmp_path):
    summary = build_study(tmp_path, pipeline_names=PIPELINE_NAMES[:1]).data.dataset.summary
    dataset = build_dataset_input(PROVENANCE, summary).dataset
    schema = Schema.from_json(json.dumps(json.loads(dataset.schema)["mlflow_colspec"]))
    types = {column.name: column.type.name for column in schema.inputs}
    expected = {"a": "double", "colour": "string", "member": "boolean", "y": "string"}
    assert {name: types[name] for name in expected} == expected
    assert json.loads(dataset.profile)["num_rows"] == len((tmp_path / "train.csv").read_text().splitlines()) - 1


@pytest.fixture
def describe_model(client, experiment_id):
    """Return a function that sets the descriptions of a model and its version, updates them and returns them."""
    client.create_registered_model("churn")
    client.create_model_version("churn", "model")
    client.set_registered_model_alias("churn", "current", "1")

    def describe(model_description, version_description):
        client.update_registered_model("churn", model_description)
        client.update_model_version("churn", "1", version_description)
        update_descriptions(client, experiment_id, "churn")
        return client.get_registered_model("churn").description, client.get_model_version("churn", "1").description

    yield describe
    client.delete_registered_model("churn")


@pytest.fixture
def descriptions(describe_model):
    return describe_model("", format_version_description("Use it.", {"age": "a number"}))


def test_descriptions_of_format_2_are_updated(describe_model, descriptions):
    model_description, version_description = describe_model(FORMAT_2_MODEL_DESCRIPTION, FORMAT_2_VERSION_DESCRIPTION)
    assert (model_description.strip(), version_description) == descriptions


def test_a_truncated_description_of_format_2_is_updated(describe_model):
    _, description = describe_model("", (FORMAT_2_VERSION_DESCRIPTION + "\n- age: a number" * 400)[:5000])
    assert len(description) == 5000
    assert '"models:/churn/1"' in extract_load_snippet(description)


def test_text_around_the_generated_section_is_kept(client, describe_model, descriptions):
    client.set_registered_model_alias("churn", "champion", "1")
    description, _ = describe_model(f"Before.\n{descriptions[0]}\nAfter.", "")
    assert description.startswith("Before.\n")
    assert description.endswith("\nAfter.")
    assert '"models:/churn@champion"' in extract_load_snippet(description)


def test_edited_descriptions_are_kept(client, describe_model, descriptions):
    client.set_registered_model_alias("churn", "champion", "1")
    edited_descriptions = (descriptions[0].replace("sqlite:///", "sqlite:////mnt"), "My own text.")
    assert describe_model(*edited_descriptions) == edited_descriptions
    edited_descriptions = (FORMAT_2_MODEL_DESCRIPTION.replace("load that", "use that"), "")
    assert describe_model(*edited_descriptions) == edited_descriptions


def test_each_version_links_to_its_own_report(client, experiment_id, describe_model, descriptions):
    writer = RunWriter(client, experiment_id, project_id="project")
    spec = RunSpec(name="summary", key="first", tags={MODEL_VERSION_TAG: "1"})
    [first_id] = writer.sync_runs(RunKind.SUMMARY, [spec])
    [second_id] = writer.sync_runs(RunKind.SUMMARY, [copy.replace(spec, key="second", tags={MODEL_VERSION_TAG: "2"})])
    client.set_registered_model_alias("churn", "current", client.create_model_version("churn", "model").version)
    model_description, version_description = describe_model(*descriptions)
    assert f"/runs/{second_id}/artifacts/report.html" in model_description
    assert f"/runs/{first_id}/artifacts/report.html" in version_description


def test_the_snippets_follow_a_move_without_a_sync(client, descriptions, tmp_path, monkeypatch):
    store_path = paths.STORE_FILE.absolute()
    monkeypatch.chdir(tmp_path)
    paths.RESULTS_DIRECTORY.mkdir()
    store_path.copy(paths.STORE_FILE)
    relocate_artifacts()
    moved_client = create_client(f"sqlite:///{paths.STORE_FILE.absolute()}")
    for entity in (moved_client.get_registered_model("churn"), moved_client.get_model_version("churn", "1")):
        assert f'"sqlite:///{Path.cwd()}/results/mlflow.db"' in extract_load_snippet(entity.description)
