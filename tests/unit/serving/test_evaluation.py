import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from foldwise.errors import InputError
from foldwise.serving.batch import BatchSource
from foldwise.serving.evaluation import MIN_SWAP_COUNT, compute_permutation_importance, evaluate_model
from tests.support.structured_tables import make_sales_table
from tests.support.studies import build_study
from tests.support.tables import make_classification_table


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return build_study(tmp_path_factory.mktemp("study")).model


def evaluate_table(model, table, directory):
    table.to_csv(directory / "later.csv", index=False)
    rows = BatchSource(directory / "later.csv").read(model.data_preprocessor, labelled=True)
    return evaluate_model(model, rows, model.predict(rows.to_pipeline_input()), source_name="later.csv")


def test_rows_with_an_unknown_label_are_named_and_not_scored(model, tmp_path):
    table = make_classification_table(100, seed=1)
    table.loc[:9, "y"] = "maybe"
    evaluation = evaluate_table(model, table, tmp_path)
    expected_score = f1_score(table["y"][10:] == "yes", evaluation.predictions.y_pred == 1, average="macro")
    assert evaluation.result.row_count == 90
    assert evaluation.result.metrics["macro_f1"].score == pytest.approx(expected_score)
    assert "Rows labelled 'maybe' are left out" in evaluation.result.summary


def test_batch_without_the_target_column_is_refused(model, tmp_path):
    with pytest.raises(InputError, match="has no target column 'y'"):
        evaluate_table(model, make_classification_table(20).drop(columns="y"), tmp_path)


@pytest.mark.parametrize(("label", "message"), [(None, "is empty"), ("maybe", "that the model knows: 'y' has 'maybe'")])
def test_batch_without_a_known_label_is_refused(model, tmp_path, label, message):
    with pytest.raises(InputError, match=message):
        evaluate_table(model, make_classification_table(20).assign(y=label), tmp_path)


def test_training_rows_raise_a_warning_and_are_not_tested_against_the_estimate(model, tmp_path):
    table = make_classification_table().sample(frac=1, random_state=0).drop(columns="id")
    summary = evaluate_table(model, table, tmp_path).result.summary
    assert "about 100% of these rows are training rows" in summary
    assert "not testable against" in summary


def test_new_rows_raise_no_warning(model, tmp_path):
    assert "Warning" not in evaluate_table(model, make_classification_table(seed=1), tmp_path).result.summary


def make_site_table(site_count, seed):
    rng = np.random.default_rng(seed)
    sites = np.arange(site_count).repeat(60)
    x = rng.normal(size=len(sites))
    y = 50 + 5 * x + rng.normal(0, 5, site_count)[sites] + rng.normal(size=len(sites))
    shifts = rng.choice(["day", "night"], len(sites))
    return pd.DataFrame({"site": np.char.add("site ", sites.astype(str)), "shift": shifts, "x": x, "y": y})


@pytest.fixture(scope="module")
def site_study(tmp_path_factory):
    return build_study(
        tmp_path_factory.mktemp("sites"),
        make_site_table(7, seed=0),
        pipeline_names=["mean/none/linear"],
        task="regression",
        group_by="site",
        drop=["site"],
        subgroups=["shift"],
        holdout=0.2,
    )


def test_a_holdout_set_of_one_group_has_no_interval(site_study):
    assert "no interval: it is based on 1 group(s)" in site_study.model_summary.holdout.format()


def test_a_batch_of_one_group_has_no_interval_and_no_significant_difference(site_study, tmp_path):
    result = evaluate_table(site_study.model, make_site_table(1, seed=1), tmp_path).result
    assert not result.metrics["rmse"].has_interval
    assert "not testable against" in result.summary
    assert [subgroup["low"] for subgroup in result.subgroups] == [None, None]


def test_rows_without_a_group_are_independent_and_raise_a_warning(site_study, tmp_path):
    table = make_site_table(5, seed=1)
    blank_result = evaluate_table(site_study.model, table.assign(site=None), tmp_path).result
    absent_result = evaluate_table(site_study.model, table.drop(columns="site"), tmp_path).result
    assert blank_result.metrics["rmse"].get_bounds() == pytest.approx(absent_result.metrics["rmse"].get_bounds())
    assert "'site' is missing in most rows" in blank_result.summary
    assert "'site' is missing in most rows" in absent_result.summary


def test_subgroup_intervals_resample_groups(site_study, tmp_path):
    table = make_site_table(10, seed=1)
    grouped = evaluate_table(site_study.model, table, tmp_path).subgroups
    ungrouped = evaluate_table(site_study.model, table.drop(columns="site"), tmp_path).subgroups
    assert (grouped["high"] - grouped["low"] > 2 * (ungrouped["high"] - ungrouped["low"])).all()


def make_claim_table(row_count, rng):
    X = pd.DataFrame(rng.normal(size=(row_count, 3)), columns=["a", "b", "c"])
    has_claim = X["a"] + rng.logistic(size=row_count) > 2.5
    return X.assign(y=has_claim * rng.lognormal(6 + 0.4 * X["b"]))


@pytest.mark.parametrize("seed", range(4))
def test_a_zero_inflated_target_raises_a_drift_alert_only_for_a_shifted_batch(tmp_path, seed):
    rng = np.random.default_rng(seed)
    table = make_claim_table(1000, rng)
    model = build_study(tmp_path, table, pipeline_names=["mean/none/linear"], task="regression").model
    batch = make_claim_table(2000, rng)
    assert evaluate_table(model, batch, tmp_path).result.drift_alerts == []
    assert "In 'a'" in evaluate_table(model, batch.assign(a=batch["a"] + 1), tmp_path).result.drift_alerts[0]


def test_informative_column_has_the_largest_importance(model):
    importance = compute_permutation_importance(model)
    assert importance.idxmax() == "a"
    assert importance.sum() == pytest.approx(1)


def test_importance_predicts_a_bounded_number_of_rows_per_column(model, monkeypatch):
    row_counts = []
    predict = model.predict

    def count_and_predict(rows):
        row_counts.append(len(rows))
        return predict(rows)

    monkeypatch.setattr("foldwise.serving.evaluation.MAX_PERMUTED_VALUES", 1)
    monkeypatch.setattr(model, "predict", count_and_predict)
    importance = compute_permutation_importance(model)
    assert importance.idxmax() == "a"
    assert sum(row_counts) <= len(model.synthetic_rows) + MIN_SWAP_COUNT * len(importance)


def test_unparsable_target_is_refused_with_its_cause(tmp_path):
    table = make_sales_table(200).drop(columns="shop")
    model = build_study(tmp_path, table, pipeline_names=["mean/none/linear"], task="regression").model
    with pytest.raises(InputError, match=r"cannot be evaluated.*'unknown' in 'y' is not a number"):
        evaluate_table(model, table.assign(y="unknown"), tmp_path)
