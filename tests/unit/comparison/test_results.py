"""The results of a grid."""

import pandas as pd

from foldwise.comparison.results import ComparisonResults
from foldwise.utils.serialization import save_pickle


def test_results_are_loaded_from_files(study, tmp_path):
    result_paths = [tmp_path / f"{index}.json" for index in range(len(study.results))]
    for result, path in zip(study.results, result_paths, strict=True):
        result.write(path)
    save_pickle(tmp_path / "folds.pkl", study.data.folds)
    save_pickle(tmp_path / "comparison.pkl", study.comparison_results.comparison)

    loaded = ComparisonResults.from_paths(
        result_paths=result_paths,
        folds_path=tmp_path / "folds.pkl",
        comparison_path=tmp_path / "comparison.pkl",
        objective=study.config.objective,
    )

    pd.testing.assert_frame_equal(loaded.leaderboard, study.comparison_results.leaderboard)


def test_components_are_those_of_scored_pipelines_in_grid_order(study):
    assert study.comparison_results.components_by_axis == {
        "feature_set": ["all"],
        "imputer": ["complete_case", "mean", "knn"],
        "resampler": ["none"],
        "model": ["logistic"],
    }


def test_fold_scores_are_indexed_by_components(study):
    fold_scores = study.comparison_results.get_fold_scores()
    expected = study.comparison_results.pipeline_results["knn/none/logistic"].fold_scores["roc_auc"]
    assert fold_scores.shape == (3, 3)
    assert fold_scores.loc["all", "knn", "none", "logistic"].tolist() == expected
