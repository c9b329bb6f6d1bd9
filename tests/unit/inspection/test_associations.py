import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from foldwise.inspection.associations import (
    adjust_holm,
    compute_feature_associations,
    compute_missingness_associations,
    pool_identifying_categories,
    pool_rare_categories,
    sample_independent_rows,
)
from tests.support.associations import make_associated_features, make_irregular_noise


@pytest.fixture(scope="module")
def multiclass_data():
    return make_associated_features()


@pytest.fixture(scope="module")
def binary_data(multiclass_data):
    features, y = multiclass_data
    return features, np.minimum(y, 1)


@pytest.fixture(scope="module")
def binary_tests(binary_data):
    return compute_feature_associations(*binary_data).set_index("test")


@pytest.fixture(scope="module")
def rare_class_data():
    """Noise, except that `zeros0` and the missingness of `missing0` are associated with a class of 20 rows."""
    features = make_irregular_noise(np.random.default_rng(0), row_count=1000)
    features.loc[:7, "zeros0"] = 1.0
    features.loc[:9, "missing0"] = np.nan
    return features, (np.arange(1000) < 20).astype(int)


@settings(max_examples=10)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_adjust_holm_matches_statsmodels(p_values):
    _, expected, *_ = multipletests(p_values, method="holm")
    assert adjust_holm(p_values) == pytest.approx(expected)


def test_sample_independent_rows_selects_one_row_per_group():
    groups = np.arange(30) // 3
    indices = sample_independent_rows(np.arange(3, 30), groups, random_state=0)
    assert groups[indices].tolist() == list(range(1, 10))


def test_rare_categories_of_a_high_cardinality_column_are_pooled():
    values = pd.Series(["frequent"] * 10 + [f"rare{number}" for number in range(40)] + [None], dtype="category")
    assert pool_rare_categories(values).value_counts().to_dict() == {"(other levels)": 40, "frequent": 10}


def test_categories_of_few_entities_are_pooled():
    features = pd.DataFrame({"job": pd.Categorical(["clerk"] * 5 + ["mayor"] * 12 + [None])})
    entities = np.array([*range(5), *[5] * 12, 6])
    pooled_values = pool_identifying_categories(features, features, entities)["job"]
    assert pooled_values.value_counts().to_dict() == {"(other levels)": 12, "clerk": 5}


def test_welch_test_matches_statsmodels(binary_data, binary_tests):
    features, y = binary_data
    _, expected, _ = sm.stats.ttest_ind(features["number"][y == 0], features["number"][y == 1], usevar="unequal")
    assert binary_tests.loc["Welch's t", "p"] == pytest.approx(expected)


def test_mann_whitney_test_matches_scipy(binary_data, binary_tests):
    features, y = binary_data
    expected = stats.mannwhitneyu(features["number"][y == 0], features["number"][y == 1]).pvalue
    assert binary_tests.loc["Mann-Whitney U", "p"] == pytest.approx(expected)


def test_chi_square_test_matches_statsmodels(binary_data, binary_tests):
    features, y = binary_data
    expected = sm.stats.Table(pd.crosstab(features["category"], y)).test_nominal_association().pvalue
    assert binary_tests.loc["chi-square", "p"] == pytest.approx(expected)


def test_p_values_are_adjusted_over_all_tests(binary_tests):
    _, expected, *_ = multipletests(binary_tests["p"], method="holm")
    assert binary_tests["p_holm"].to_numpy() == pytest.approx(expected)


def test_anova_matches_statsmodels(multiclass_data):
    features, y = multiclass_data
    tests = compute_feature_associations(features, y).set_index("test")
    expected = sm.stats.anova_oneway(features["number"].to_numpy(), y, use_var="equal").pvalue
    assert tests.loc["one-way ANOVA", "p"] == pytest.approx(expected)


def test_only_informative_missingness_is_significant(multiclass_data):
    _, y = multiclass_data
    missing_mask = pd.DataFrame({"informative": y == 0, "random": np.random.default_rng(1).random(len(y)) < 0.2})
    p_values = compute_missingness_associations(missing_mask, y).set_index("column")["p_holm"]
    assert (p_values < 0.05).to_dict() == {"informative": True, "random": False}


def test_sparse_column_associated_with_a_rare_class_is_significant(rare_class_data):
    tests = compute_feature_associations(*rare_class_data)
    assert tests.query("p_holm < 0.05")["column"].tolist() == ["zeros0"]


def test_rare_missingness_uses_fishers_exact_test(rare_class_data):
    features, y = rare_class_data
    strongest = compute_missingness_associations(features.isna(), y).iloc[0]
    one_sided = stats.fisher_exact(pd.crosstab(features["missing0"].isna(), y), alternative="greater").pvalue
    assert strongest["column"] == "missing0"
    assert strongest["p"] == pytest.approx(2 * one_sided, rel=1e-6, abs=0)
