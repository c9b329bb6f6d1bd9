"""`draw_imputations` on tables whose conditional distributions are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.special import expit

from foldwise.features.schema import FeatureSchema
from foldwise.imputation.draws.sampler import draw_imputations
from foldwise.imputation.panel import PanelIndex


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def draw_matrices(frame, count=10, **options):
    """Return an array of shape (count, n_samples, n_features)."""
    schema = FeatureSchema.from_frame(frame)
    return np.array(list(draw_imputations(schema.to_matrix(frame), schema, count, **{"random_state": 0} | options)))


def mask_randomly(frame, rng, fraction=0.3):
    return frame.mask(rng.random(frame.shape) < fraction)


def mask_column(frame, name, missing_mask):
    return frame.assign(**{name: frame[name].mask(missing_mask)})


def fit_coefficients(y, *terms):
    return np.linalg.lstsq(np.column_stack([*terms, np.ones(len(y))]), y)[0]


def test_observed_values_are_kept_and_missing_values_vary(rng):
    frame = mask_randomly(pd.DataFrame(rng.normal(size=(100, 3))), rng)
    original = frame.to_numpy(copy=True)
    draws = draw_matrices(frame)
    assert (draws[:, frame.notna()] == original[frame.notna()]).all()
    assert (draws[:, frame.isna()].std(axis=0) > 0).all()


def test_the_seed_determines_the_draws(rng):
    frame = mask_randomly(pd.DataFrame(rng.normal(size=(100, 3))), rng)
    np.testing.assert_array_equal(draw_matrices(frame, 2), draw_matrices(frame, 2))
    assert (draw_matrices(frame, 2) != draw_matrices(frame, 2, random_state=1)).any()


@pytest.mark.parametrize("is_binary", [False, True])
def test_the_variance_between_draws_includes_the_uncertainty_of_the_parameters(rng, is_binary):
    observed = np.arange(40) % 2 if is_binary else rng.normal(size=40)
    frame = pd.DataFrame({"x": np.append(observed, np.full(2000, np.nan))})
    imputed_means = draw_matrices(frame, 200)[:, 40:, 0].mean(axis=1)
    assert imputed_means.std() == pytest.approx(observed.std() * (1 / 40 + 1 / 2000) ** 0.5, rel=0.2)


def test_collinear_values_of_one_row_are_drawn_jointly_and_vary_between_draws(rng):
    x = rng.normal(size=1000)
    frame = mask_randomly(pd.DataFrame({"x": x, "z": x + 0.05 * rng.normal(size=1000)}), rng, 0.5)
    draws = draw_matrices(frame)[:, frame.isna().all(axis=1)]
    assert (draws[..., 0] - draws[..., 1]).std() == pytest.approx(0.05, rel=0.2)
    assert draws[..., 0].var(axis=0, ddof=1).mean() == pytest.approx(1, rel=0.2)


@pytest.mark.parametrize("category_count", [2, 5, 60])
def test_categories_are_drawn_with_their_conditional_probabilities(rng, category_count):
    codes = rng.integers(category_count, size=3000)
    means = 1.5 * rng.normal(size=(category_count, 2))
    X = means[codes] + rng.normal(size=(3000, 2))
    likelihoods = np.exp(-np.square(X[:1000, None] - means).sum(axis=2) / 2)
    expected_accuracy = np.mean(likelihoods[np.arange(1000), codes[:1000]] / likelihoods.sum(axis=1))
    frame = pd.DataFrame({"category": pd.Categorical(codes), "x": X[:, 0], "z": X[:, 1]})
    draws = draw_matrices(mask_column(frame, "category", frame.index < 1000))
    assert np.mean(draws[:, :1000, 0] == codes[:1000]) == pytest.approx(expected_accuracy, abs=0.015)


def test_a_predictor_with_many_categories_is_used(rng):
    codes = rng.integers(100, size=2000)
    effects = 3 * rng.normal(size=100)[codes]
    frame = pd.DataFrame({"x": effects + rng.normal(size=2000), "category": pd.Categorical(codes)})
    draws = draw_matrices(mask_column(frame, "x", frame.index < 500))
    assert (draws[:, :500, 0] - effects[:500]).std() == pytest.approx(1, rel=0.15)


def test_bounded_integer_and_zero_inflated_columns_keep_their_support(rng):
    latent = rng.normal(size=(1000, 1)) + rng.normal(size=(1000, 4))
    columns = {
        "proportion": expit(2 * latent[:, 0]),
        "count": np.exp(3 + latent[:, 1] / 2).round(),
        "rating": np.digitize(latent[:, 2], [-2, -1, 1, 2]) + 1,
        "amount": latent[:, 3].clip(0),
    }
    frame = mask_randomly(pd.DataFrame(columns), rng)
    proportion, count, rating, amount = draw_matrices(frame, 5).T
    assert ((proportion >= 0) & (proportion <= 1)).all()
    assert ((count >= 0) & (count == count.round())).all()
    assert set(rating.ravel()) == {1, 2, 3, 4, 5}
    assert amount.min() == 0
    assert np.mean(amount[frame["amount"].isna()] == 0) == pytest.approx(0.5, abs=0.06)


def test_draws_extrapolate_where_all_large_values_are_missing(rng):
    z = rng.normal(size=2000)
    frame = pd.DataFrame({"x": z + 0.3 * rng.normal(size=2000), "z": z})
    draws = draw_matrices(mask_column(frame, "x", z > 0.5))
    assert draws[:, z > 1.5, 0].mean() == pytest.approx(z[z > 1.5].mean(), abs=0.15)


@pytest.mark.parametrize("factor_index", [0, 1], ids=["square", "product"])
def test_a_nonlinear_term_of_an_incomplete_predictor_is_not_attenuated(rng, factor_index):
    X = rng.normal(size=(3000, 2))
    y = X.sum(axis=1) + X[:, 0] * X[:, factor_index] + rng.normal(size=3000)
    frame = pd.DataFrame({"x": X[:, 0], "z": X[:, 1], "y": y})
    draws = draw_matrices(mask_column(frame, "x", rng.random(3000) < 0.4), 3)
    estimates = [fit_coefficients(y, draw[:, 0] * draw[:, factor_index], *draw.T[:2])[0] for draw in draws]
    assert np.mean(estimates) == pytest.approx(1, abs=0.07)


def test_a_sum_holds_in_every_draw_and_determined_values_do_not_vary(rng):
    frame = pd.DataFrame(rng.gamma(4, 10, size=(600, 2)).round(2), columns=["rent", "fees"])
    frame["total"] = frame["rent"] + frame["fees"]
    frame = mask_randomly(frame, rng, 0.25)
    draws = draw_matrices(frame, 4)
    np.testing.assert_allclose(draws[..., 0] + draws[..., 1], draws[..., 2], atol=0.011)
    assert np.ptp(draws[:, frame.isna().sum(axis=1) == 1], axis=0).max() == 0
    assert draws.min() >= 0


def test_a_drawn_key_agrees_with_the_observed_value_that_it_determines(rng):
    districts = rng.integers(90, size=2000)
    frame = pd.DataFrame({"district": districts, "city": districts // 3}).astype("category")
    draws = draw_matrices(mask_randomly(frame, rng, 0.2), 3)
    np.testing.assert_array_equal(draws[..., 0] // 3, draws[..., 1])


def test_the_draws_of_a_group_share_its_effect(rng):
    groups = np.arange(2000) // 10
    effects = 2 * rng.normal(size=200)[groups]
    frame = pd.DataFrame({"x": effects + rng.normal(size=2000)})
    missing_mask = (groups < 40) | (rng.random(2000) < 0.3)
    draws = draw_matrices(mask_column(frame, "x", missing_mask), panel=PanelIndex(groups, None))[..., 0]
    assert (draws - effects)[:, missing_mask & (groups >= 40)].std() == pytest.approx(1.07, rel=0.1)
    unobserved_groups = draws[:, :400].reshape(-1, 10)
    assert unobserved_groups.var(axis=1, ddof=1).mean() == pytest.approx(1, rel=0.15)
    assert unobserved_groups.mean(axis=1).std() == pytest.approx(2, rel=0.2)


def test_a_column_that_is_constant_within_groups_is_drawn_once_per_group(rng):
    groups = np.arange(500) // 5
    frame = pd.DataFrame({"x": rng.normal(size=100)[groups], "z": rng.normal(size=500)})
    frame = mask_column(frame, "x", (groups < 20) | (rng.random(500) < 0.3))
    draws = draw_matrices(frame, panel=PanelIndex(groups, None))[..., 0]
    assert np.ptp(draws.reshape(-1, 5), axis=1).max() == 0
    assert (draws[:, :100].std(axis=0) > 0).all()


def test_the_draws_keep_the_autocorrelation_of_shuffled_rows(rng):
    series = lfilter([1], [1, -0.9], rng.normal(size=(50, 40)))
    order = rng.permutation(2000)
    frame = mask_randomly(pd.DataFrame({"x": series.ravel()[order]}), rng, 0.5)
    draws = draw_matrices(frame, 5, panel=PanelIndex(order // 40, (order % 40).astype(float)))
    drawn_series = draws[:, np.argsort(order), 0].reshape(5, 50, 40)
    assert np.diff(drawn_series).std() == pytest.approx(np.diff(series).std(), rel=0.1)


DEGENERATE_TABLES = {
    "one column": lambda rng: rng.normal(size=(60, 1)),
    "three rows": lambda rng: rng.normal(size=(3, 4)),
    "constant": lambda rng: np.column_stack([np.ones(60), rng.normal(size=60)]),
    "wide": lambda rng: rng.normal(size=(6, 9)),
    "collinear": lambda rng: rng.normal(size=(200, 1)) * [1, 2, -3.7],
    "scales": lambda rng: rng.normal(size=(100, 3)) * [1e-150, 1e150, 1e-3] + [0, 0, 1e9],
    "outlier": lambda rng: np.vstack([rng.normal(size=(100, 3)), np.full((2, 3), 1e12)]),
    "heavy tails": lambda rng: rng.standard_cauchy(size=(200, 3)) ** 3,
    "separated": lambda rng: np.column_stack([np.arange(100), np.arange(100) > 50, np.arange(100) // 20]),
    "identifiers": lambda rng: {"id": [f"id{index}" for index in range(40)], "x": rng.normal(size=40)},
    "ordinal": lambda rng: {"rank": pd.Categorical(rng.integers(90, size=300), ordered=True), "x": rng.random(300)},
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("has_panel", [False, True])
@pytest.mark.parametrize("name", DEGENERATE_TABLES)
def test_a_degenerate_table_is_completed(rng, name, has_panel):
    frame = mask_randomly(pd.DataFrame(DEGENERATE_TABLES[name](rng)), rng)
    times = rng.choice([0, 1, 2, np.nan], len(frame))
    panel = PanelIndex(rng.integers(-1, 4, size=len(frame)), times) if has_panel else None
    draws = draw_matrices(frame, 2, panel=panel)
    assert np.isfinite(draws[:, :, frame.notna().any()]).all()


def test_an_empty_column_stays_missing_and_an_infinite_value_is_kept():
    frame = pd.DataFrame({"empty": np.nan, "x": [np.inf, 1, 2, 4, np.nan]})
    [draw] = draw_matrices(frame, 1)
    assert np.isnan(draw[:, 0]).all()
    assert draw[0, 1] == np.inf
    assert np.isfinite(draw[4, 1])


def test_a_table_without_rows_gives_empty_draws():
    assert draw_matrices(pd.DataFrame({"x": np.empty(0)}), 2).shape == (2, 0, 1)


def test_a_category_without_an_observed_value_gets_values_of_the_usual_scale(rng):
    frame = pd.DataFrame({"x": rng.normal(size=600), "category": pd.Categorical(np.arange(600) % 3)})
    draws = draw_matrices(mask_column(frame, "x", frame["category"] == 2), 40)
    assert 1 < draws[:, 2::3, 0].std() < 5
