import copy

import numpy as np
import pytest
from sklearn import metrics

from foldwise.diff.pairing import compare_snapshots
from foldwise.diff.row_matching import IncomparableRunsError
from foldwise.diff.snapshot import FINAL_MODEL
from foldwise.postprocessing.predictions import Predictions
from tests.support.snapshots import LABELS, VALUES, make_snapshot

GROUPED = {"scheme": "grouped", "group_column": "site"}
TIME_ORDERED = {"scheme": "time", "time_column": "day"}


def compare_final(snapshot_a, snapshot_b):
    return compare_snapshots(snapshot_a, snapshot_b).final


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize(("noise_a", "noise_b", "expected"), [(2, 0, "better"), (0, 2, "worse"), (1, 1, "same")])
def test_the_outcome_is_that_of_b_against_a(task, noise_a, noise_b, expected):
    result = compare_final(make_snapshot(task=task, noise=noise_a), make_snapshot(task=task, noise=noise_b))
    assert result.outcome == expected
    assert result.low <= result.difference <= result.high
    assert result.row_count == 1_000


def test_a_difference_within_the_margin_is_the_same():
    assert (
        compare_final(make_snapshot(task="regression", noise=0), make_snapshot(task="regression", noise=0.01)).outcome
        == "same"
    )


def test_few_rows_are_inconclusive():
    assert compare_final(make_snapshot(range(40)), make_snapshot(range(40), seed=1)).outcome == "unknown"


def test_other_folds_widen_the_interval():
    snapshot_a = make_snapshot(noise=0)
    snapshot_b = make_snapshot(noise=1)
    other_rows = copy.replace(snapshot_b.rows, fold_assignments=(snapshot_b.rows.fold_assignments + 1) % 5)
    same_folds = compare_final(snapshot_a, snapshot_b)
    other_folds = compare_final(snapshot_a, copy.replace(snapshot_b, rows=other_rows))
    assert other_folds.high - other_folds.low == pytest.approx(1.265 * (same_folds.high - same_folds.low), rel=1e-3)


def test_swapping_the_runs_mirrors_the_interval():
    snapshot_a = make_snapshot(range(800), repeat_count=3)
    snapshot_b = make_snapshot(range(200, 1_000), noise=1, seed=5)
    forward = compare_final(snapshot_a, snapshot_b)
    backward = compare_final(snapshot_b, snapshot_a)
    assert (forward.low, forward.high) == pytest.approx((-backward.high, -backward.low))


def test_scores_are_scikit_learns_on_the_shared_rows():
    snapshot_a = make_snapshot(range(600), noise=1)
    snapshot_b = make_snapshot(range(999, 199, -1), seed=1)
    result = compare_final(snapshot_a, snapshot_b)
    y_pred_a = snapshot_a.predictions[FINAL_MODEL][0].y_pred[200:]
    y_pred_b = snapshot_b.predictions[FINAL_MODEL][0].y_pred[::-1][:400]
    expected = [metrics.f1_score(LABELS[200:600], y_pred, average="macro") for y_pred in (y_pred_a, y_pred_b)]
    assert result.row_count == 400
    assert [result.score_a, result.score_b] == pytest.approx(expected)


def test_a_loss_has_a_negative_difference_if_it_improves():
    snapshot_a = make_snapshot(task="regression", noise=2)
    snapshot_b = make_snapshot(task="regression", noise=0)
    errors = [
        metrics.root_mean_squared_error(VALUES[:1_000], snapshot.predictions[FINAL_MODEL][0].y_pred)
        for snapshot in (snapshot_a, snapshot_b)
    ]
    result = compare_final(snapshot_a, snapshot_b)
    assert result.difference == pytest.approx(errors[1] - errors[0])
    assert result.high < 0


def test_both_runs_are_scored_by_the_metric_of_b():
    snapshot_a = make_snapshot()
    paired_runs = compare_snapshots(snapshot_a, make_snapshot(metric="roc_auc", seed=1))
    expected = metrics.roc_auc_score(LABELS[:1_000], snapshot_a.predictions[FINAL_MODEL][0].y_score[:, 1])
    assert paired_runs.final.score_a == pytest.approx(expected)
    assert "run B's metric" in paired_runs.notes[0]


def test_only_changed_pipelines_of_both_runs_are_compared():
    snapshot_a = make_snapshot(pipeline_noises={"kept/x": 1, "edited/x": 0, "removed/x": 1})
    snapshot_b = make_snapshot(pipeline_noises={"kept/x": 1, "edited/x": 2, "added/x": 1})
    pipelines = compare_snapshots(snapshot_a, snapshot_b).pipelines
    assert {name: result.outcome for name, result in pipelines.items()} == {"edited/x": "worse"}


def test_pipelines_share_one_error_rate():
    def get_width(count):
        snapshots = [make_snapshot(pipeline_noises={f"m/{i}": noise for i in range(count)}) for noise in (0, 1)]
        result = compare_snapshots(*snapshots).pipelines["m/0"]
        return result.high - result.low

    assert get_width(20) > 1.3 * get_width(1)


def test_another_class_order_changes_nothing():
    snapshot = make_snapshot()
    [predictions] = snapshot.predictions[FINAL_MODEL]
    reordered = make_snapshot(target={"classes": ["yes", "no"]}, rows={"y": 1 - snapshot.rows.y})
    reordered.predictions[FINAL_MODEL] = [Predictions(predictions.y_score[:, ::-1], 1 - predictions.y_pred)]
    result = compare_final(reordered, snapshot)
    assert (result.outcome, result.difference, result.row_count) == ("same", 0, 1_000)


def test_a_renamed_target_with_the_same_labels_is_compared():
    assert compare_final(make_snapshot(target={"name": "old"}), make_snapshot()).outcome == "same"


def test_duplicated_rows_of_a_group_add_no_evidence():
    def get_width(repetition_count, groups):
        row_numbers = np.arange(200).repeat(repetition_count)
        rows = {"groups": row_numbers if groups else None, "fold_assignments": row_numbers[None] % 5}
        result = compare_final(*(make_snapshot(row_numbers, seed=seed, rows=rows) for seed in (0, 1)))
        return result.high - result.low

    assert get_width(5, groups=True) == pytest.approx(get_width(1, groups=False))


@pytest.mark.parametrize("column_names", [["a", "b", "c"], ["c", "a"], ["a", "b", "c", "new"]])
def test_rows_without_ids_are_matched_by_their_values_after_an_insertion(column_names):
    positions = {"id_hashes": np.arange(1_000)}
    snapshot_a = make_snapshot(range(100, 1_100), rows=positions, id_column=None)
    result = compare_final(snapshot_a, make_snapshot(rows=positions, id_column=None, column_names=column_names))
    assert (result.row_count, result.difference) == (900, 0)


def test_rows_without_ids_are_matched_by_position_after_renaming_the_columns():
    snapshot_b = make_snapshot(rows={"column_names": np.array(["x", "y", "z"])}, id_column=None)
    assert compare_final(make_snapshot(id_column=None), snapshot_b).row_count == 1_000


def test_rows_without_ids_are_not_matched_by_a_shifted_position():
    snapshot_a = make_snapshot(id_column=None)
    rows = {"id_hashes": np.arange(1_000)}
    with pytest.raises(IncomparableRunsError, match="Set `id`"):
        compare_snapshots(
            snapshot_a, make_snapshot(range(1, 1_001), rows=rows, column_names=["a", "x", "y"], id_column=None)
        )


def test_unrelated_tables_that_are_sorted_by_label_are_not_matched_by_position():
    rows = {"id_hashes": np.arange(1_000), "y": np.sort(LABELS[:1_000])}
    snapshots = [make_snapshot(range(start, start + 1_000), rows=rows, id_column=None) for start in (0, 1_000)]
    with pytest.raises(IncomparableRunsError, match="share 0 scored rows"):
        compare_snapshots(*snapshots)


def test_equal_ids_without_an_equal_column_are_noted():
    [note] = compare_snapshots(make_snapshot(), make_snapshot(column_names=["x"])).notes
    assert note.startswith("No column has the same values")


def test_corrected_labels_are_left_out():
    y = LABELS[:1_000].copy()
    y[:7] = 1 - y[:7]
    paired_runs = compare_snapshots(make_snapshot(), make_snapshot(rows={"y": y}))
    assert paired_runs.final.row_count == 993
    assert "7 rows" in paired_runs.notes[0]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"target": {"name": "other"}, "rows": {"y": LABELS[1_000:2_000]}}, "target changed from 'y' to 'other'"),
        ({"rows": {"y": LABELS[1_000:2_000]}}, r"label differs in \d+ of the 1,000 rows"),
        ({"task": "regression"}, "task changed from classification to regression"),
        ({"target": {"classes": ["no", "yes", "new"]}}, "classes changed from 'no', 'yes' to 'no', 'yes', 'new'"),
        ({"row_numbers": range(995, 2_000)}, "share 5 scored rows"),
    ],
)
def test_runs_that_cannot_be_paired_have_a_reason(options, reason):
    with pytest.raises(IncomparableRunsError, match=reason):
        compare_snapshots(make_snapshot(), make_snapshot(**options))


def test_new_labels_of_a_rare_class_are_not_taken_for_corrections():
    """Only 4% of the labels differ, but they are all the positive ones."""
    labels = [(np.arange(1_000) % 50 == offset).astype(int) for offset in (0, 1)]
    with pytest.raises(IncomparableRunsError, match="label differs in 40 of"):
        compare_snapshots(*(make_snapshot(rows={"y": y}) for y in labels))


@pytest.mark.parametrize(
    ("easy", "hard"),
    [
        ({}, GROUPED),
        ({}, {"scheme": "grouped"}),
        ({}, TIME_ORDERED),
        (GROUPED | {"group_column": "patient"}, GROUPED),
        ({"training_fraction": 0.9}, {}),
    ],
)
def test_an_outcome_that_easier_folds_may_explain_is_withheld(easy, hard):
    easy_run = make_snapshot(noise=0, validation=easy)
    hard_run = make_snapshot(noise=2, validation=hard)
    for result in (compare_final(easy_run, hard_run), compare_final(hard_run, easy_run)):
        assert (result.outcome, result.decided_by) == ("unknown", None)
        assert "by itself" in result.reason


def test_an_outcome_despite_harder_folds_stands():
    assert compare_final(make_snapshot(noise=2), make_snapshot(noise=0, validation=GROUPED)).outcome == "better"


def test_time_ordered_runs_are_judged_only_on_the_same_folds():
    rows = {"times": np.arange(1_000), "fold_assignments": np.arange(1_000)[None] // 200}
    snapshot_a = make_snapshot(noise=2, validation=TIME_ORDERED, rows=rows)
    snapshot_b = make_snapshot(noise=0, validation=TIME_ORDERED, rows=rows)
    shifted_rows = copy.replace(snapshot_b.rows, fold_assignments=np.arange(1_000)[None] // 240)
    assert compare_final(snapshot_a, snapshot_b).outcome == "better"
    assert "--against" in compare_final(snapshot_a, copy.replace(snapshot_b, rows=shifted_rows)).reason


def test_a_dropped_leakage_candidate_is_named():
    snapshot_a = make_snapshot(leakage_candidates=["refund"], feature_hashes={"refund": "0"})
    assert compare_snapshots(snapshot_a, make_snapshot()).notes == [
        "Only run A uses 'refund', which may leak the target."
    ]


@pytest.mark.parametrize(("unit_a", "note_count"), [(1000, 0), (None, 1)], ids=["other unit", "unweighted"])
def test_both_runs_are_scored_with_the_weights_of_b(unit_a, note_count):
    weights = np.random.default_rng(0).lognormal(size=1_000)
    snapshot_a = make_snapshot(task="regression", noise=2, rows={"sample_weight": unit_a and unit_a * weights})
    snapshot_b = make_snapshot(task="regression", rows={"sample_weight": weights}, weight_column="w")
    paired_runs = compare_snapshots(snapshot_a, snapshot_b)
    [predictions_a] = snapshot_a.predictions[FINAL_MODEL]
    expected_score = metrics.root_mean_squared_error(VALUES[:1_000], predictions_a.y_pred, sample_weight=weights)
    assert paired_runs.final.score_a == pytest.approx(expected_score)
    assert ["scored as in run B, with the weights 'w'" in note for note in paired_runs.notes] == [True] * note_count
