import numpy as np

from foldwise.metrics.classification import MACRO_F1
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions, make_out_of_fold_table


def test_table_has_the_labels_and_uncalibrated_scores(training_data, fold_results):
    dataset = training_data.dataset
    y_scores = [result.y_score for result in fold_results]
    out_of_fold = OutOfFoldPredictions.from_scores(y_scores, training_data.folds, MACRO_F1)
    table = make_out_of_fold_table(out_of_fold, training_data.folds, dataset.labelled.ids)

    assert list(table) == ["id", "fold", "label", "predicted", "p_no", "p_yes"]
    assert table.set_index("id")["label"].to_dict() == dataset.to_frame().set_index("id")["y"].to_dict()
    np.testing.assert_array_equal(table[["p_no", "p_yes"]], np.concatenate(y_scores))


def test_table_of_a_failed_pipeline_is_empty(training_data):
    assert make_out_of_fold_table(None, training_data.folds, training_data.dataset.labelled.ids).empty
