"""Every score of a study with `sample_weight`, recomputed from its predictions with scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from foldwise.diff.snapshot import select_scored_rows
from foldwise.ensemble.holdout import predict_holdout
from foldwise.execution.run_summary import VERDICT_FILE, summarize_run
from foldwise.model_selection.out_of_fold import make_out_of_fold_table
from foldwise.report.evaluation_report import write_evaluation
from foldwise.report.pipeline_files import write_error_files
from foldwise.serving.batch import BatchSource
from foldwise.serving.evaluation import evaluate_model
from tests.support.studies import build_study
from tests.support.tables import make_classification_table, make_regression_table


def add_weights(table):
    return table.assign(w=np.random.default_rng(5).lognormal(5, 0.8, len(table)).round(1))


def get_held_out(study):
    return study.selection.to_frame(study.data.dataset.labelled.ids, study.data.folds)


def evaluate_table(model, table, directory):
    table.to_csv(directory / "later.csv", index=False)
    rows = BatchSource(directory / "later.csv").read(model.data_preprocessor, labelled=True)
    return evaluate_model(model, rows, model.predict(rows.to_pipeline_input()), source_name="later.csv")


@pytest.fixture(scope="module")
def classification_study(tmp_path_factory):
    return build_study(
        tmp_path_factory.mktemp("classification"),
        add_weights(make_classification_table()),
        pipeline_names=["mean/none/logistic"],
        sample_weight="w",
        metric="accuracy",
        min_recall=0.8,
        positive="yes",
        repeats=1,
    )


@pytest.fixture(scope="module")
def regression_study(tmp_path_factory):
    return build_study(
        tmp_path_factory.mktemp("regression"),
        add_weights(make_regression_table()),
        pipeline_names=["mean/none/linear"],
        task="regression",
        sample_weight="w",
        subgroups=["member"],
        holdout=0.2,
        repeats=1,
    )


def test_the_estimate_baseline_and_operating_point_follow_from_held_out(classification_study):
    table = get_held_out(classification_study)
    y = table["label"] == "yes"
    y_pred = table["prediction"] == "yes"
    weights = table["weight"]
    summary = classification_study.model_summary
    assert summary.estimate.score == pytest.approx(metrics.accuracy_score(y, y_pred, sample_weight=weights))
    assert summary.baseline.score == pytest.approx(np.average(~y, weights=weights))
    assert summary.operating_point.recall == pytest.approx(metrics.recall_score(y, y_pred, sample_weight=weights))
    assert summary.operating_point.flag_share == pytest.approx(np.average(y_pred, weights=weights))


def test_a_pipelines_scores_and_confusion_matrix_are_weighted(classification_study):
    data = classification_study.data
    [result] = classification_study.results
    table = make_out_of_fold_table(classification_study.out_of_fold[0], data.folds, data.dataset.labelled.ids)
    is_correct = table["label"] == table["predicted"]
    expected_fold_scores = (is_correct * table["weight"]).groupby(table["fold"]).sum()
    expected_fold_scores /= table.groupby("fold")["weight"].sum()
    assert result.fold_scores["accuracy"] == pytest.approx(expected_fold_scores.tolist())
    expected_score = np.average(is_correct, weights=table["weight"])
    assert result.overall_scores["accuracy"] == pytest.approx(expected_score)
    assert np.trace(result.confusion) == pytest.approx(expected_score * len(table))
    contributions = classification_study.comparison_results.comparison.contributions[result.pipeline_name]
    assert contributions["accuracy"].signed_score == pytest.approx(expected_score)


def test_the_verdict_names_the_weights_and_its_margin_is_weighted(regression_study):
    table = get_held_out(regression_study)
    effective_count = table["weight"].sum() ** 2 / (table["weight"] ** 2).sum()
    verdict = regression_study.verdict
    assert f"weighted by 'w', with an effective sample size of {effective_count:.0f} of 160 rows" in verdict.headline
    standard_deviation = np.sqrt(np.cov(table["label"], aweights=table["weight"], ddof=0))
    min_error = regression_study.comparison_results.leaderboard["rmse"].min()
    assert verdict.margins["rmse"] == pytest.approx(min(0.02 * standard_deviation, 0.03 * min_error))


def test_the_closing_lines_name_the_weights(regression_study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    regression_study.verdict.write(VERDICT_FILE)
    lines = summarize_run([str(VERDICT_FILE)], metric_name="rmse", uses_sample_data=False)
    effective_count = regression_study.model_summary.estimate.effective_row_count
    assert f"weighted by 'w', with an effective sample size of {effective_count:.0f}" in " ".join(map(str.strip, lines))


def test_the_snapshot_has_the_weights_of_the_scored_rows(regression_study):
    data = regression_study.data
    expected_weights = data.dataset.sample_weight[data.folds.scored_indices]
    np.testing.assert_array_equal(select_scored_rows(data.dataset, data.folds).sample_weight, expected_weights)


def test_the_holdout_score_is_weighted(regression_study):
    data = regression_study.data
    [pipeline] = regression_study.selection.pipelines
    predictions = regression_study.selection.ensemble.predict({pipeline.name: predict_holdout(pipeline, data)})
    indices = data.folds.holdout_indices
    expected_score = metrics.root_mean_squared_error(
        data.folds.y[indices], predictions.y_pred, sample_weight=data.dataset.sample_weight[indices]
    )
    assert regression_study.model_summary.holdout.score == pytest.approx(expected_score)


def test_a_pipelines_residuals_have_their_weights(regression_study, tmp_path):
    write_error_files(regression_study.results[0], figure_path=tmp_path / "a.png", table_path=tmp_path / "a.csv")
    weights = get_held_out(regression_study)["weight"]
    np.testing.assert_allclose(pd.read_csv(tmp_path / "a.csv")["weight"], weights / weights.mean(), rtol=1e-3)


def test_evaluation_uses_the_weights_and_excludes_rows_without_one(regression_study, tmp_path):
    table = add_weights(make_regression_table(100, missing_rate=0, seed=1))
    table.loc[:2, "w"] = [0, -1, np.nan]
    evaluation = evaluate_table(regression_study.model, table, tmp_path)
    scored = table[3:].assign(y_pred=evaluation.predictions.y_pred)

    def compute_rmse(rows):
        return metrics.root_mean_squared_error(rows["y"], rows["y_pred"], sample_weight=rows["w"])

    assert evaluation.result.metrics["rmse"].score == pytest.approx(compute_rmse(scored))
    expected_scores = scored.groupby("member").apply(compute_rmse).to_dict()
    assert evaluation.subgroups.set_index("level")["rmse"].to_dict() == pytest.approx(expected_scores)
    assert "weighted by 'w'" in evaluation.result.summary
    assert "Excluded 3 rows with a zero, negative or missing weight" in evaluation.result.summary


@pytest.mark.parametrize("weights", [None, np.nan, "heavy"], ids=["absent", "empty", "text"])
def test_evaluation_without_weights_says_so_and_is_not_tested(regression_study, tmp_path, weights):
    table = make_regression_table(100, seed=1)
    evaluation = evaluate_table(regression_study.model, table if weights is None else table.assign(w=weights), tmp_path)
    expected_score = metrics.root_mean_squared_error(table["y"], evaluation.predictions.y_pred)
    assert evaluation.result.metrics["rmse"].score == pytest.approx(expected_score)
    assert "Warning: The scores are unweighted" in evaluation.result.summary
    assert "not testable against" in evaluation.result.summary


def test_the_tables_of_a_report_are_weighted(classification_study, tmp_path):
    table = add_weights(make_classification_table(100, seed=1))
    evaluation = evaluate_table(classification_study.model, table, tmp_path)
    write_evaluation(evaluation, tmp_path / "evaluation")
    y = evaluation.y
    predictions = evaluation.predictions
    classes, calibration = [pd.read_csv(next(tmp_path.rglob(f"{name}.csv"))) for name in ("classes", "calibration")]
    expected_f1 = metrics.f1_score(y, predictions.y_pred, average=None, sample_weight=table["w"])
    assert classes["f1"].tolist() == pytest.approx(sorted(expected_f1), abs=1e-3)
    expected_brier_score = metrics.brier_score_loss(y, predictions.y_score[:, 1], sample_weight=table["w"])
    assert calibration["brier_score"].item() == pytest.approx(expected_brier_score, abs=1e-3)
