import copy

import pytest

from foldwise.config.schema import load_config
from foldwise.diff.archive import write_snapshot
from foldwise.diff.records import RunInfo
from foldwise.diff.runs import compare_runs
from foldwise.diff.stored_runs import StoredRun
from foldwise.tracking.provenance import Provenance
from tests.support.snapshots import make_snapshot

KEY = "ab" * 64
PIPELINE = "mean/none/logistic"


@pytest.fixture
def make_run(tmp_path):
    def create_run(name, snapshot=None, *, score=0.5, data_hash="0", **config):
        snapshot = snapshot or make_snapshot()
        write_snapshot(tmp_path / name, snapshot.header, snapshot.rows, snapshot.predictions.items(), key=KEY)
        config = load_config({"train": "train.csv", "target": "y", **config}).model_dump(mode="json")
        return StoredRun(
            info=RunInfo(run_id="0123456789", name=name, model_version="1", started="", is_generated=False),
            provenance=Provenance(config=config, data_sha256={"train.csv": data_hash}, versions={"foldwise": "0.3.0"}),
            metrics={"estimate_macro_f1": score},
            leaderboard={PIPELINE: {"macro_f1": str(score)}},
            failures={},
            stopped_names=[],
            snapshot_path=tmp_path / name,
            key=KEY,
        )

    return create_run


def test_a_pipeline_that_now_fails_is_not_called_removed(make_run):
    diff = compare_runs(make_run("a"), copy.replace(make_run("b"), leaderboard={}, failures={PIPELINE: "ValueError"}))
    assert (diff.failed_pipelines, diff.removed_pipelines) == ({PIPELINE: "ValueError"}, [])
    assert diff.describe_pipelines() == "Pipelines: 1 failed."


def test_a_pipeline_that_racing_now_stops_is_not_called_removed(make_run):
    diff = compare_runs(make_run("a"), copy.replace(make_run("b"), leaderboard={}, stopped_names=[PIPELINE]))
    assert diff.removed_pipelines == []
    assert "Not compared: 1 pipeline that racing stopped in either run." in diff.notes


def test_the_answer_has_the_caveats(make_run):
    snapshot = make_snapshot(noise=0, leakage_candidates=["refund"], feature_hashes={"refund": "0"})
    first_line, second_line = compare_runs(make_run("summary"), make_run("b", snapshot)).format_answer()
    assert first_line.startswith("Since the previous run (A), 01234567, version 1:")
    assert "Only run B uses 'refund'" in second_line


@pytest.mark.parametrize(("config", "note_count"), [({"seed": 5}, 1), ({"holdout": 0.3}, 1), ({"drop": ["a"]}, 0)])
def test_a_redrawn_holdout_set_is_noted(make_run, config, note_count):
    assert len(compare_runs(make_run("a", holdout=0.2), make_run("b", **{"holdout": 0.2} | config)).notes) == note_count


def test_a_changed_file_is_described_by_its_columns(make_run):
    run_a = make_run("a", make_snapshot(feature_hashes={"kept": "1", "edited": "1", "old": "1"}))
    run_b = make_run("b", make_snapshot(feature_hashes={"kept": "1", "edited": "2"}), data_hash="1")
    expected = """train.csv changed; features: removed "old"; feature 'edited' changed"""
    assert compare_runs(run_a, run_b).changes.describe() == expected


@pytest.mark.parametrize(("options", "expected"), [({}, 0.25), ({"data_hash": "1"}, None), ({"target": "z"}, None)])
def test_scores_without_a_snapshot_are_subtracted_only_for_the_same_data(make_run, options, expected):
    diff = compare_runs(copy.replace(make_run("a"), snapshot_path=None), make_run("b", score=0.75, **options))
    for result in (diff.final, diff.pipelines[PIPELINE]):
        assert (result.outcome, result.score_a, result.score_b) == ("unknown", 0.5, 0.75)
        assert (result.difference, result.low) == (expected, None)


def test_a_run_of_another_task_is_listed_with_its_own_estimate(make_run):
    run_b = copy.replace(
        make_run("b", make_snapshot(task="regression"), task="regression"), metrics={"estimate_rmse": 2}
    )
    diff = compare_runs(make_run("a"), run_b)
    assert (diff.final.score_a, diff.final.score_b, diff.final.difference) == (None, 2, None)
    assert diff.notes == ["Run A has `metric: macro_f1`, with an estimate of 0.500."]


def test_unpaired_scores_with_other_weights_are_not_subtracted(make_run):
    diff = compare_runs(copy.replace(make_run("a"), snapshot_path=None), make_run("b", score=0.9, sample_weight="w"))
    assert diff.final.difference is None
    assert "run A's without weights, and run B's with the weights 'w'" in diff.notes[0]
