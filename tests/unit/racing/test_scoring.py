"""The scores of a stopped pipeline are those of the folds that it was fitted on."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from foldwise.model_selection.folds import keep_first_fits
from foldwise.model_selection.scoring import score_pipeline
from foldwise.racing.scoring import align_fit_results, make_stopped_table, select_first_folds
from tests.support.studies import build_study, train_pipeline


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return build_study(tmp_path_factory.mktemp("study"), pipeline_names=["mean/none/logistic"], folds=7, repeats=2)


@pytest.mark.parametrize("fit_count", [1, 2, 6])
def test_scores_are_those_of_the_first_folds(study, fit_count):
    folds = study.data.folds
    spec = study.results[0].spec
    fits = train_pipeline(spec, study.data)[:fit_count]
    first_folds = select_first_folds(folds, fit_count, seed=0)

    result, out_of_fold = score_pipeline(
        spec,
        [align_fit_results(fits, folds, first_folds)],
        first_folds,
        study.metric,
        tune_decisions=False,
        is_generated=False,
        pool_splits_by_fit=True,
    )
    table = make_stopped_table(out_of_fold, first_folds, folds, pd.Series(range(len(folds.y))))

    expected_scores = [
        f1_score(folds.get_y_test(index), fit.y_score.argmax(axis=1), average="macro") for index, fit in enumerate(fits)
    ]
    assert result.fold_scores["macro_f1"] == pytest.approx(expected_scores)
    assert np.sum(result.confusion) == len(folds.get_test_indices(range(fit_count)))
    assert [sorted(ids) for _, ids in table.groupby("fold")["id"]] == [
        sorted(split.test_indices) for split in folds.splits[:fit_count]
    ]


def test_first_folds_of_a_large_table_keep_its_fits(study):
    large_folds = keep_first_fits(study.data.folds, 2, min_split_count=7, seed=0)
    first_folds = select_first_folds(large_folds, 1, seed=0)
    assert sorted(first_folds.scored_indices) == sorted(large_folds.fit_splits[0].test_indices)
    assert (first_folds.fits_per_repeat, first_folds.fold_count) == (1, 7)
