"""Synthetic tables that mislead cross-validation, each with a large sample of the rows that the model will meet.

The figures in the docs depend on the order of the random draws.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from generators import (
    DAYS_PER_YEAR,
    FEATURE_COUNT,
    START_DATE,
    compute_signal,
    draw_labels,
    generate_iid_table,
    make_incomplete_table,
)
from imblearn.over_sampling import SMOTE

TEST_ROW_COUNT = 10_000
VISITS_PER_PATIENT = 4
REGRESSION = frozendict(task="regression")
# The training directory's copy of some test rows, without their labels.
PREDICT_FILE = "new.feather"
PREDICT_ROW_COUNT = 500


@dataclass
class Scenario:
    """Training data, and a large sample of new rows on which the true score is measured.

    Attributes
    ----------
    training_tables, test_tables : dict of str to DataFrame
        By file stem. In both, the table "train" has the target `y`.
    config : dict
        The config keys that the tables need.
    """

    training_tables: dict[str, pd.DataFrame]
    test_tables: dict[str, pd.DataFrame]
    config: dict[str, object] = field(default_factory=dict)


def _make_single_table_scenario(training_table: pd.DataFrame, test_table: pd.DataFrame, **config: object) -> Scenario:
    return Scenario(training_tables={"train": training_table}, test_tables={"train": test_table}, config=config)


def generate_iid_scenario(rng: np.random.Generator) -> Scenario:
    """Generate independent rows, for which cross-validation is unbiased."""
    training_table = generate_iid_table(rng, 600)
    test_table = generate_iid_table(rng, TEST_ROW_COUNT)
    return _make_single_table_scenario(training_table, test_table)


def generate_duplicate_scenario(rng: np.random.Generator) -> Scenario:
    """Generate a training table in which every row occurs twice."""
    unique_rows = generate_iid_table(rng, 400)
    training_table = pd.concat([unique_rows, unique_rows]).sample(frac=1, random_state=rng)
    test_table = generate_iid_table(rng, TEST_ROW_COUNT)
    return _make_single_table_scenario(training_table, test_table)


def _generate_visits(rng: np.random.Generator, patient_count: int) -> pd.DataFrame:
    patient_features = rng.normal(size=(patient_count, FEATURE_COUNT))
    visit_noise = rng.normal(0, 0.3, (VISITS_PER_PATIENT * patient_count, FEATURE_COUNT))
    X = patient_features.repeat(VISITS_PER_PATIENT, axis=0) + visit_noise
    patient_labels = draw_labels(rng, compute_signal(patient_features) - 1)
    table = make_incomplete_table(rng, X, patient_labels.repeat(VISITS_PER_PATIENT))
    return table.assign(patient_id=np.arange(patient_count).repeat(VISITS_PER_PATIENT))


def generate_grouped_scenario(rng: np.random.Generator) -> Scenario:
    """Generate several similar rows per patient, all with the same label. The test rows are of new patients."""
    training_table = _generate_visits(rng, 200)
    test_table = _generate_visits(rng, TEST_ROW_COUNT // 2)
    return _make_single_table_scenario(training_table, test_table)


def _generate_period(rng: np.random.Generator, row_count: int, *, start: float, end: float) -> pd.DataFrame:
    """Generate the rows between the times `start` and `end`, which are in units of two years."""
    X = rng.normal(size=(row_count, FEATURE_COUNT))
    times = rng.uniform(start, end, row_count)
    angles = 1.6 * times
    log_odds = 2.5 * (np.cos(angles) * X[:, 0] + np.sin(angles) * X[:, 1]) - 1
    y = draw_labels(rng, log_odds)
    day_offsets = (2 * DAYS_PER_YEAR * times).round()
    return make_incomplete_table(rng, X, y).assign(day=START_DATE + pd.to_timedelta(day_offsets, "D"))


def generate_drift_scenario(rng: np.random.Generator) -> Scenario:
    """Generate a signal that moves gradually from one feature to another. The test rows are the next fifth in time."""
    training_table = _generate_period(rng, 1_000, start=0, end=1)
    test_table = _generate_period(rng, TEST_ROW_COUNT, start=1, end=1.2)
    return _make_single_table_scenario(training_table, test_table)


def _generate_customers(rng: np.random.Generator, row_count: int, *, future_day_count: int) -> dict[str, pd.DataFrame]:
    """Generate customers, with their orders from a year before each row's date to `future_day_count` days after it."""
    customer_ids = np.arange(row_count)
    X = rng.normal(size=(row_count, 4))
    dates = START_DATE + pd.to_timedelta(rng.integers(DAYS_PER_YEAR, 2 * DAYS_PER_YEAR, row_count), "D")
    y = draw_labels(rng, X[:, 0] - X[:, 1] - 1)

    past_order_counts = rng.poisson(4 * np.exp(0.4 * X[:, 1]))
    future_order_counts = rng.poisson(np.where(y == "no", future_day_count / 60, 0))
    past_offsets = -rng.integers(1, DAYS_PER_YEAR, past_order_counts.sum())
    future_offsets = rng.integers(0, future_day_count + 1, future_order_counts.sum())
    order_customer_ids = np.append(customer_ids.repeat(past_order_counts), customer_ids.repeat(future_order_counts))
    order_dates = dates[order_customer_ids] + pd.to_timedelta(np.append(past_offsets, future_offsets), "D")

    # Feature 1 is omitted, so it can be inferred only from the number of past orders.
    customers = make_incomplete_table(rng, X[:, [0, 2, 3]], y).assign(id=customer_ids, day=dates)
    amounts = rng.gamma(2, 20, len(order_customer_ids)).round(2)
    orders = pd.DataFrame({"id": order_customer_ids, "ordered": order_dates, "amount": amounts})
    return {"train": customers, "orders": orders}


def generate_future_event_scenario(rng: np.random.Generator) -> Scenario:
    """Generate customers who stop ordering when they churn. Only the training data has orders after a row's date."""
    training_tables = _generate_customers(rng, 600, future_day_count=300)
    test_tables = _generate_customers(rng, TEST_ROW_COUNT, future_day_count=0)
    orders_config = {"file": "orders.feather", "aggregate": {"amount": ["sum"]}, "order_by": "ordered"}
    return Scenario(training_tables, test_tables, config={"id": "id", "tables": [orders_config]})


def generate_imbalanced_scenario(rng: np.random.Generator) -> Scenario:
    """Generate a minority class with about 2% of the rows."""
    intercept = -5.1
    training_table = generate_iid_table(rng, 1_000, intercept=intercept)
    test_table = generate_iid_table(rng, 4 * TEST_ROW_COUNT, intercept=intercept)
    return _make_single_table_scenario(training_table, test_table)


def generate_small_scenario(rng: np.random.Generator) -> Scenario:
    """Generate only 100 training rows."""
    training_table = generate_iid_table(rng, 100)
    test_table = generate_iid_table(rng, TEST_ROW_COUNT)
    return _make_single_table_scenario(training_table, test_table)


def generate_wide_scenario(rng: np.random.Generator) -> Scenario:
    """Generate more features than training rows."""
    feature_count = 120
    training_table = generate_iid_table(rng, 100, feature_count=feature_count)
    test_table = generate_iid_table(rng, TEST_ROW_COUNT // 2, feature_count=feature_count)
    return _make_single_table_scenario(training_table, test_table)


def _make_table(X: np.ndarray, y: np.ndarray, **columns: object) -> pd.DataFrame:
    return pd.DataFrame(X.round(3)).add_prefix("x").assign(**columns, y=y)


def _generate_complete_table(rng: np.random.Generator, row_count: int, *, intercept: float) -> pd.DataFrame:
    X = rng.normal(size=(row_count, FEATURE_COUNT))
    return _make_table(X, draw_labels(rng, compute_signal(X) + intercept))


def generate_jittered_scenario(rng: np.random.Generator) -> Scenario:
    """Generate three copies of each row, with a little noise in every feature."""
    X = rng.normal(size=(500, FEATURE_COUNT))
    y = draw_labels(rng, compute_signal(X) - 1.5)
    copies = X.repeat(3, axis=0)
    training_table = _make_table(copies + rng.normal(0, 0.02, copies.shape), y.repeat(3))
    return _make_single_table_scenario(training_table, _generate_complete_table(rng, TEST_ROW_COUNT, intercept=-1.5))


def generate_oversampled_scenario(rng: np.random.Generator) -> Scenario:
    """Generate a table that SMOTE balanced before it was saved. The test rows have the original class proportions."""
    original = _generate_complete_table(rng, 1_000, intercept=-3.2)
    X, y = SMOTE(random_state=0).fit_resample(original.drop(columns="y"), original["y"])
    return _make_single_table_scenario(X.assign(y=y), _generate_complete_table(rng, TEST_ROW_COUNT, intercept=-3.2))


def _generate_anonymous_visits(rng: np.random.Generator, person_count: int, visit_count: int) -> pd.DataFrame:
    people = np.arange(person_count).repeat(visit_count)
    person_features = rng.normal(size=(person_count, 6))
    log_odds = 1.5 * person_features[:, 0] - 1.5 + rng.normal(0, 2.5, person_count)
    return _make_table(rng.normal(person_features[people], 0.15), draw_labels(rng, log_odds[people]))


def generate_anonymous_visit_scenario(rng: np.random.Generator) -> Scenario:
    """Generate five similar rows per person, with a risk of that person's own, and no id."""
    training_table = _generate_anonymous_visits(rng, 300, visit_count=5)
    return _make_single_table_scenario(training_table, _generate_anonymous_visits(rng, TEST_ROW_COUNT, visit_count=1))


def _split_first_rows(table: pd.DataFrame, row_count: int, **config: object) -> Scenario:
    return _make_single_table_scenario(table.iloc[:row_count], table.iloc[row_count:], **config)


def generate_shop_scenario(rng: np.random.Generator) -> Scenario:
    """Generate sales that depend mostly on which of 60 shops made them. The test rows are of the same shops."""
    shops = rng.integers(60, size=1_500 + TEST_ROW_COUNT)
    shop_attributes = rng.integers(3, size=(60, 3))[shops]
    X = np.column_stack([shop_attributes, rng.normal(size=(len(shops), 2))])
    sales = rng.normal(1_000, 300, 60)[shops] + X @ [100, 0, 0, 40, 25] + rng.normal(0, 50, len(shops))
    return _split_first_rows(
        _make_table(X, sales.round(), shop=np.char.add("S", shops.astype(str))), 1_500, **REGRESSION
    )


def generate_product_scenario(rng: np.random.Generator) -> Scenario:
    """Generate a label that only the product, one of 100, predicts. The test rows are of the same products."""
    products = rng.integers(100, size=1_500 + TEST_ROW_COUNT)
    log_odds = np.where(rng.random(100) < 0.3, 3.5, -3.5)[products]
    X = rng.normal(size=(len(products), 5))
    table = _make_table(X, draw_labels(rng, log_odds), product=np.char.add("P", products.astype(str)))
    return _split_first_rows(table, 1_500)


def generate_dated_scenario(
    rng: np.random.Generator,
    *,
    year_count: int = 4,
    yearly_increase: float = 0,
    seasonal_amplitude: float = 0,
    has_integer_dates: bool = False,
) -> Scenario:
    """Generate `year_count` years of a numeric target. The test rows are of the next year."""
    row_count = 1_500
    years = np.append(rng.uniform(0, year_count, row_count), year_count + rng.random(TEST_ROW_COUNT))
    X = rng.normal(size=(len(years), 5))
    time_effect = yearly_increase * years + seasonal_amplitude * np.cos(2 * np.pi * years)
    y = rng.normal(100 + 10 * X[:, 0] + 3 * X[:, 1] * X[:, 2] + time_effect, 5).round(2)
    dates = START_DATE + pd.to_timedelta(np.floor(365.25 * years), "D")
    sold = dates.strftime("%Y%m%d").astype(int) if has_integer_dates else dates
    return _split_first_rows(_make_table(X, y, sold=sold), row_count, **REGRESSION)


def generate_zero_inflated_scenario(rng: np.random.Generator) -> Scenario:
    """Generate amounts that are 0 in about nine rows of ten, and log-normal in the others."""
    X = rng.normal(size=(2_000 + 5 * TEST_ROW_COUNT, 5))
    is_positive = draw_labels(rng, X[:, 0] - 2.5) == "yes"
    y = np.where(is_positive, rng.lognormal(7 + 0.4 * X[:, 1]), 0)
    return _split_first_rows(_make_table(X, y.round(2)), 2_000, **REGRESSION)


def generate_lognormal_scenario(rng: np.random.Generator) -> Scenario:
    """Generate amounts with a heavy tail, so that a few rows dominate the squared error."""
    X = rng.normal(size=(1_000 + 5 * TEST_ROW_COUNT, 5))
    y = rng.lognormal(7 + 0.6 * X[:, 0] + 0.3 * X[:, 1], 1.2)
    return _split_first_rows(_make_table(X, y.round(2)), 1_000, **REGRESSION)


def generate_site_scenario(rng: np.random.Generator, *, site_count: int, task: str) -> Scenario:
    """Generate sites that differ in their features and their target. The rows to predict are of other sites."""
    row_count = 900
    sites = np.append(np.arange(row_count) % site_count, site_count + np.arange(TEST_ROW_COUNT) // 5)
    X = rng.normal(rng.normal(0, 0.5, (sites.max() + 1, 5))[sites])
    signal = compute_signal(X) + rng.normal(0, 1.2, sites.max() + 1)[sites]
    y = rng.normal(signal).round(3) if task == "regression" else draw_labels(rng, signal - 1)
    table = _make_table(X, y, site=np.char.add("S", sites.astype(str)))
    scenario = _split_first_rows(table, row_count, task=task, predict=PREDICT_FILE)
    scenario.training_tables["new"] = scenario.test_tables["train"].head(PREDICT_ROW_COUNT).drop(columns="y")
    return scenario


# The keys are the command-line arguments of honesty.py.
SCENARIO_GENERATORS: dict[str, Callable[[np.random.Generator], Scenario]] = {
    "plain": generate_iid_scenario,
    "2% minority": generate_imbalanced_scenario,
    "100 rows": generate_small_scenario,
    "100 rows, 120 columns": generate_wide_scenario,
    "later events": generate_future_event_scenario,
    "duplicate rows": generate_duplicate_scenario,
    "jittered": generate_jittered_scenario,
    "presampled": generate_oversampled_scenario,
    "visits": generate_anonymous_visit_scenario,
    "patient ids": generate_grouped_scenario,
    "products": generate_product_scenario,
    "drift": generate_drift_scenario,
    "shops": generate_shop_scenario,
    "stationary": generate_dated_scenario,
    "seasonal": functools.partial(generate_dated_scenario, year_count=1, seasonal_amplitude=20),
    "trend": functools.partial(generate_dated_scenario, yearly_increase=11),
    "trend, integer dates": functools.partial(generate_dated_scenario, yearly_increase=11, has_integer_dates=True),
    "zero-inflated": generate_zero_inflated_scenario,
    "lognormal": generate_lognormal_scenario,
    **{
        f"{site_count} sites, {task}": functools.partial(generate_site_scenario, site_count=site_count, task=task)
        for task in ("classification", "regression")
        for site_count in (6, 10, 30)
    },
}
