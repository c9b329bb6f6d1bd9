import numpy as np
import pytest
import statsmodels.formula.api as smf

from foldwise.pipeline.coefficients import summarize_odds_ratios
from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_classification_table
from tests.support.training import make_trainer, preprocess_fold


def test_coefficients_match_statsmodels(tmp_path):
    table = make_classification_table(600, missing_rate=0)
    all_indices = np.arange(600)
    _, fold = preprocess_fold(build_dataset_from_tables(tmp_path, table, id="id"), split=(all_indices, all_indices))
    _, result = make_trainer({"method": "logistic", "C": 1e6, "tol": 1e-8}).fit_and_predict(fold)

    formula = "event ~ a + b + count + C(colour, Treatment('green')) + member"
    expected = smf.logit(formula, table.assign(event=(table["y"] == "yes").astype(int))).fit(disp=False).params
    statsmodels_names = {
        "(baseline)": "Intercept",
        "a": "a",
        "b": "b",
        "member = yes": "member[T.yes]",
        "colour = red": "C(colour, Treatment('green'))[T.red]",
    }
    for term, statsmodels_name in statsmodels_names.items():
        assert result.coefficients["yes"][term] == pytest.approx(expected[statsmodels_name], abs=2e-3)


def test_odds_ratio_is_the_geometric_mean_over_the_folds_with_the_term():
    [odds_ratio] = summarize_odds_ratios([{"yes": {"a": np.log(2)}}, None, {"yes": {"a": np.log(8)}}])
    assert odds_ratio == pytest.approx(
        {"class": "yes", "term": "a", "odds_ratio": 4, "lowest": 2, "highest": 8, "folds": 2}
    )


def test_model_without_coefficients_has_no_odds_ratios():
    assert summarize_odds_ratios([None, None]) == []
