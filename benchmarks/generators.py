"""Synthetic tables of independent rows, for the speed benchmarks and the comparison with AutoGluon.

The figures in the docs depend on the order of the random draws.
"""

import numpy as np
import pandas as pd

MISSING_RATE = 0.1
FEATURE_COUNT = 8
START_DATE = pd.Timestamp("2022-01-01")
DAYS_PER_YEAR = 365


def draw_labels(rng: np.random.Generator, log_odds: np.ndarray) -> np.ndarray:
    """Draw "yes" or "no" for each row."""
    noise = rng.logistic(size=len(log_odds))
    return np.where(log_odds + noise > 0, "yes", "no")


def _mask_values(rng: np.random.Generator, values: np.ndarray, missing_rate: float) -> np.ndarray:
    missing_mask = rng.random(values.shape) < missing_rate
    return np.where(missing_mask, np.nan, values)


def make_incomplete_table(rng: np.random.Generator, X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    """Return the columns x0, x1, ... with `MISSING_RATE` of their values masked, and the target y."""
    features = pd.DataFrame(_mask_values(rng, X.round(3), MISSING_RATE))
    return features.add_prefix("x").assign(y=y)


def compute_signal(X: np.ndarray) -> np.ndarray:
    """Return a function of the first four features, with one interaction."""
    return 1.3 * X[:, 0] - 0.9 * X[:, 1] + 0.6 * X[:, 2] * X[:, 3]


def generate_iid_table(
    rng: np.random.Generator, row_count: int, *, feature_count: int = FEATURE_COUNT, intercept: float = -1.3
) -> pd.DataFrame:
    """Generate independent rows whose label depends on the first four features. `intercept` is in log odds."""
    X = rng.normal(size=(row_count, feature_count))
    y = draw_labels(rng, compute_signal(X) + intercept)
    return make_incomplete_table(rng, X, y)


def generate_financial_ratios(rng: np.random.Generator, row_count: int = 4_000) -> pd.DataFrame:
    """Generate 40 skewed amounts that are proportional to a company's size. The label depends on three ratios."""
    feature_count = 40
    company_sizes = rng.lognormal(0, 1, (row_count, 1))
    log_means = rng.normal(5, 1, feature_count)
    amounts = company_sizes * rng.lognormal(log_means, 0.7, (row_count, feature_count))

    log_ratios = np.log(amounts[:, [0, 2, 4]] / amounts[:, [1, 3, 5]])
    centered_log_ratios = log_ratios - log_ratios.mean(axis=0)
    log_odds = 8 * centered_log_ratios @ [1.3, -1, 0.8] - 12

    observed_amounts = _mask_values(rng, amounts.round(2), missing_rate=0.01)
    column_order = rng.permutation(feature_count)
    features = pd.DataFrame(observed_amounts[:, column_order]).add_prefix("x")
    return features.assign(y=draw_labels(rng, log_odds)).rename_axis("row")


def _draw_categories(
    rng: np.random.Generator, prefix: str, row_count: int, *, category_count: int, effect_std: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return a column with a few frequent categories and many rare ones, and each row's effect on the log scale."""
    frequencies = 1 / np.arange(3, category_count + 3)
    codes = rng.choice(category_count, row_count, p=frequencies / frequencies.sum())
    category_effects = rng.normal(0, effect_std, category_count)
    return np.char.add(prefix, codes.astype(str)), category_effects[codes]


def generate_house_prices(rng: np.random.Generator, row_count: int = 5_000) -> pd.DataFrame:
    """Generate prices that rise over eight years, in 150 suburbs."""
    suburbs, suburb_effects = _draw_categories(rng, "suburb ", row_count, category_count=150, effect_std=0.35)
    elapsed_years = 8 * rng.random(row_count)
    areas = rng.lognormal(4.8, 0.4, row_count).round()
    construction_years = rng.integers(1900, 2015, row_count)
    property_types = rng.choice(["house", "flat", "terrace"], row_count, p=[0.6, 0.3, 0.1])
    agents, _ = _draw_categories(rng, "agent ", row_count, category_count=120, effect_std=0)

    type_effects = np.where(property_types == "flat", -0.25, 0)
    age_effects = ((construction_years - 1965) / 150) ** 2
    log_prices = 9.5 + suburb_effects + 0.06 * elapsed_years + 0.7 * np.log(areas) + type_effects + age_effects
    elapsed_days = (DAYS_PER_YEAR * elapsed_years).astype(int)
    columns = {
        "sold": pd.Timestamp("2015-01-01") + pd.to_timedelta(elapsed_days, "D"),
        "suburb": suburbs,
        "agent": agents,
        "kind": property_types,
        "area": _mask_values(rng, areas, missing_rate=0.25),
        "rooms": (areas / 40 + rng.normal(0, 0.6, row_count)).round().clip(1),
        "built": _mask_values(rng, construction_years, missing_rate=0.4),
        "y": np.exp(log_prices + rng.normal(0, 0.15, row_count)).round(-3),
    }
    return pd.DataFrame(columns).rename_axis("id")


def generate_hospital_stays(rng: np.random.Generator, row_count: int = 5_000) -> pd.DataFrame:
    """Generate the skewed costs of hospital stays, with 200 diagnoses and 60 hospitals."""
    diagnoses, diagnosis_effects = _draw_categories(rng, "D", row_count, category_count=200, effect_std=0.5)
    hospitals, hospital_effects = _draw_categories(rng, "H", row_count, category_count=60, effect_std=0.3)
    severities = rng.choice(4, row_count, p=[0.35, 0.35, 0.22, 0.08])
    surgery_rate = 0.3
    has_surgery = rng.random(row_count) < surgery_rate
    night_counts = np.ceil(rng.lognormal(0.6 + 0.4 * severities, 0.7))
    observed_severities = _mask_values(rng, severities, missing_rate=0.15)
    is_age_missing = rng.random(row_count) < MISSING_RATE
    ages = rng.integers(18, 95, row_count)

    log_base_costs = 7.5 + diagnosis_effects + hospital_effects
    surgery_effects = np.where(has_surgery, 0.7, 0)
    log_costs = log_base_costs + 0.7 * np.log(night_counts) + 0.1 * severities + surgery_effects
    columns = {
        "diagnosis": diagnoses,
        "hospital": hospitals,
        "severity": observed_severities,
        "operated": np.where(has_surgery, "yes", "no"),
        "nights": night_counts,
        "age": np.where(is_age_missing, np.nan, ages),
        "y": np.exp(log_costs + rng.normal(0, 0.35, row_count)).round(2),
    }
    return pd.DataFrame(columns).rename_axis("id")


def generate_orders(rng: np.random.Generator, row_count: int = 100_000) -> pd.DataFrame:
    """Generate orders with 16 numeric and 4 nominal columns. The label has smooth, stepwise and interaction effects."""
    X = rng.normal(size=(row_count, 16))
    X[:, 8:] += 0.7 * X[:, :8]
    category_counts = (4, 12, 25, 300)
    codes = np.column_stack([rng.zipf(1.3, row_count) % count for count in category_counts])
    effects = np.column_stack([rng.normal(size=count)[codes[:, index]] for index, count in enumerate(category_counts)])
    log_odds = (
        compute_signal(X)
        + np.sin(2 * X[:, 4])
        + 0.8 * (np.abs(X[:, 5]) > 1) * np.sign(X[:, 6])
        + 0.5 * effects.sum(axis=1)
        + 0.6 * effects[:, 1] * X[:, 7]
    )
    table = make_incomplete_table(rng, X, draw_labels(rng, log_odds - log_odds.mean() - 1.5))
    categories = pd.DataFrame(codes).add_prefix("category").map("c{}".format)
    return pd.concat([categories, table], axis=1).rename_axis("row")
