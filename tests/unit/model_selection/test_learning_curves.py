import pandas as pd
import pytest

from foldwise.metrics.classification import MACRO_F1
from foldwise.model_selection import learning_curves
from foldwise.model_selection.learning_curves import compute_learning_curve, describe_learning_curve
from foldwise.model_selection.scoring import score_pipeline


def test_curve_grows_to_the_cross_validated_scores(spec, fold_results, training_data):
    result, _ = score_pipeline(
        spec, [fold_results], training_data.folds, MACRO_F1, tune_decisions=False, is_generated=False
    )
    curve = compute_learning_curve(result, training_data, MACRO_F1)
    assert list(curve) == ["fold", "share", "rows", "training", "held_out", "error", "cell"]
    assert curve["rows"].tolist() == pytest.approx([12.5, 25, 50, 100] * 3, abs=1)
    assert curve.query("share == 1")["held_out"].tolist() == result.fold_scores["macro_f1_plain"]


@pytest.mark.parametrize("shard_count", [2, 4])
def test_concatenated_shards_equal_the_whole_curve(spec, fold_results, training_data, shard_count):
    result, _ = score_pipeline(
        spec, [fold_results], training_data.folds, MACRO_F1, tune_decisions=False, is_generated=False
    )
    shards = [
        compute_learning_curve(result, training_data, MACRO_F1, shard_index=index, shard_count=shard_count)
        for index in range(shard_count)
    ]
    expected_curve = compute_learning_curve(result, training_data, MACRO_F1)
    pd.testing.assert_frame_equal(pd.concat(shards, ignore_index=True), expected_curve)


def test_curve_of_a_wide_table_uses_one_fold(spec, fold_results, training_data, monkeypatch):
    monkeypatch.setattr(learning_curves, "MAX_NARROW_COLUMN_COUNT", 1)
    result, _ = score_pipeline(
        spec, [fold_results], training_data.folds, MACRO_F1, tune_decisions=False, is_generated=False
    )
    assert compute_learning_curve(result, training_data, MACRO_F1)["fold"].tolist() == [0] * 4


def test_curve_of_many_classes_uses_one_fold(spec, fold_results, training_data, monkeypatch):
    result, _ = score_pipeline(
        spec, [fold_results], training_data.folds, MACRO_F1, tune_decisions=False, is_generated=False
    )
    monkeypatch.setattr("foldwise.utils.class_count.MAX_ORDINARY_CLASS_COUNT", 0.5)
    assert compute_learning_curve(result, training_data, MACRO_F1)["fold"].tolist() == [0] * 4


@pytest.mark.parametrize(
    ("training_score", "test_scores", "expected_phrases"),
    [
        (0.99, [0.5, 0.6, 0.7], ["Overfitting", "More data would help"]),
        (0.99, [0.59, 0.6, 0.7], ["Overfitting", "not shown to help"]),  # the last score selected the pipeline
        (0.61, [0.6, 0.6, 0.6], ["Underfitting", "not shown to help"]),
        (0.99, [0.9, 0.98, 0.98], ["Good fit"]),
    ],
)
def test_describe_learning_curve(training_score, test_scores, expected_phrases):
    points = pd.DataFrame(
        {"share": [0.125, 0.5, 1.0], "training": training_score, "held_out": test_scores, "error": 0.02}
    )
    curve = pd.concat([points.assign(fold=index) for index in range(3)])
    description = describe_learning_curve(curve, MACRO_F1, score_range=0.55, perfect_score=1)
    for phrase in expected_phrases:
        assert phrase in description
