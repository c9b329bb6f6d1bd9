import copy

import numpy as np

from foldwise.pipeline.grid import SearchSpec
from tests.support.training import make_trainer


def test_result_has_a_score_for_each_test_row_and_class(fold_results):
    assert fold_results[0].y_score.shape == (50, 2)


def test_result_counts_the_training_rows(fold_results):
    assert fold_results[0].row_counts["rows_kept"] == 100


def test_earlier_best_params_replace_the_search(preprocessed_folds):
    trainer = make_trainer(search=SearchSpec(trials=5, folds=2, metric="log_loss"))
    model, _ = trainer.fit(preprocessed_folds[0], {"C": 7})
    assert model.estimator_.C == 7


def test_with_preprocessing_takes_the_properties_of_the_other_imputer(preprocessed_folds, fold_results):
    other_fold = copy.replace(preprocessed_folds[0], imputation_seconds=9.0, imputer_stores_rows=True)
    result = fold_results[0].with_preprocessing(other_fold.summary)
    assert result.seconds["impute"] == 9.0
    assert result.imputer_stores_rows
    np.testing.assert_array_equal(result.y_score, fold_results[0].y_score)


def test_only_the_first_model_is_kept(fold_results):
    assert [result.model is not None for result in fold_results] == [True, False, False]
