import pytest

from foldwise.tracking.markers import (
    STORE_MARKER_FILE,
    SUMMARY_MARKER_FILE,
    StoreMarker,
    SyncMarker,
    read_sync_markers,
    start_sync,
)
from foldwise.utils.files import write_json


def test_the_stored_keys_of_a_store_marker():
    marker = StoreMarker(experiment_id="1")
    assert list(marker.to_dict()) == ["experiment_id", "runs", "server", "experiment", "project", "round"]


def test_the_report_key_is_stored_only_if_it_is_set():
    keys = ["experiment_id", "experiment", "project", "server", "model", "runs"]
    assert list(SyncMarker(experiment_id="1").to_dict()) == keys
    assert list(SyncMarker(experiment_id="1", report_run_id="a").to_dict()) == [*keys, "report"]


def test_markers_of_format_1_are_read_and_partial_files_are_ignored():
    write_json(STORE_MARKER_FILE, {"experiment_id": "1", "runs": ["a"], "server": None})
    STORE_MARKER_FILE.with_name(".part.cells.json").write_text("{")
    assert read_sync_markers() == [SyncMarker(experiment_id="1", run_ids=["a"])]


@pytest.mark.parametrize(
    ("marker_class", "step_values"),
    [
        (StoreMarker, {"runs": [], "round": "0a1b2c3d"}),
        (SyncMarker, {"runs": ["a", "b"], "model": None}),
        (SyncMarker, {"runs": ["a", "b"], "model": "churn", "report": "b"}),
    ],
    ids=["store", "cells", "summary"],
)
def test_markers_of_format_2_keep_every_value(marker_class, step_values):
    stored_values = {"experiment_id": "1", "experiment": "churn", "project": "abcd1234", "server": ""} | step_values
    assert marker_class.from_dict(stored_values).to_dict() == stored_values


def test_a_new_sync_deletes_the_markers_of_the_previous_one():
    SyncMarker(experiment_id="1").write(SUMMARY_MARKER_FILE)
    start_sync(StoreMarker(experiment_id="2"), STORE_MARKER_FILE)
    assert [marker.experiment_id for marker in read_sync_markers()] == ["2"]
