from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from foldwise.tracking.experiment import open_experiment
from foldwise.tracking.markers import PIPELINES_MARKER_FILE
from foldwise.utils.files import write_json


@pytest.mark.parametrize(
    ("logged_run_id", "data_hash", "is_reused"),
    [("run", "other hash", True), ("other run", "hash", True), ("other run", "other hash", False)],
    ids=["same marker", "same data", "another project"],
)
def test_a_remote_experiment_of_format_1_is_reused_only_by_its_project(logged_run_id, data_hash, is_reused):
    write_json(PIPELINES_MARKER_FILE, {"experiment_id": "1", "runs": [logged_run_id]})
    untagged_experiment = SimpleNamespace(experiment_id="1", lifecycle_stage="active", tags={})
    run = SimpleNamespace(info=SimpleNamespace(run_id="run"), data=SimpleNamespace(tags={"foldwise.data_hash": "hash"}))
    client = Mock()
    client.get_experiment_by_name = {"churn": untagged_experiment}.get
    client.search_runs.return_value = [run]

    experiment = open_experiment(
        client, "churn", project_id="abcd1234", data_hash=data_hash, server_uri="http://127.0.0.1"
    )

    assert (experiment is untagged_experiment) is is_reused
