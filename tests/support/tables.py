"""Synthetic tables for tests."""

import numpy as np
import pandas as pd

# Names that HTML, Matplotlib, the boosters and spreadsheets would each interpret.
SPECIAL_COLUMN_NAMES = {"a": "<script>alert(1)</script>", "b": "$x$", "count": '年龄 [{"岁"}]:,', "member": "=1+1"}


def make_classification_table(row_count=200, classes=("no", "yes"), missing_rate=0.15, seed=0):
    """Make a table of imbalanced classes, which the columns `a` and `colour` separate fairly well."""
    rng = np.random.default_rng(seed)
    class_weights = 0.5 ** np.arange(len(classes)) + 0.05
    y = rng.choice(len(classes), row_count, p=class_weights / class_weights.sum())
    a = rng.normal(2 * y, 1).round(3)
    b = (10 * a + rng.normal(100, 12, row_count)).round(1)
    count = rng.poisson(3, row_count)
    colour_codes = np.where(rng.random(row_count) < 0.5, y % 3, rng.integers(3, size=row_count))
    colour = np.array(["red", "green", "None"])[colour_codes]
    member = rng.choice(["yes", "no"], row_count)
    table = pd.DataFrame({"a": a, "b": b, "count": count, "colour": colour, "member": member})
    table = table.mask(rng.random(table.shape) < missing_rate)
    table.insert(0, "id", [f"{number:05d}" for number in rng.permutation(row_count)])
    return table.assign(y=np.array(classes)[y])


def make_regression_table(row_count=200, missing_rate=0.15, seed=0):
    """Make a table of the same columns, with a skewed target that grows with `a`."""
    table = make_classification_table(row_count, missing_rate=0, seed=seed)
    rng = np.random.default_rng([seed, 1])
    price = 1000 * np.exp(0.5 * table["a"] + 0.2 * (table["colour"] == "red") + rng.normal(0, 0.2, row_count))
    missing_mask = (rng.random(table.shape) < missing_rate) & (table.columns != "id")
    return table.mask(missing_mask).assign(y=price.round(2))


def make_reversed_table(task="classification", row_count=300):
    """Make a table whose target falls with `x` in most rows, and rises with it in the rows that have most weight."""
    rng = np.random.default_rng(0)
    x, z, noise = rng.normal(size=(3, row_count)).round(3)
    is_heavy = rng.random(row_count) < 0.3
    signal = np.where(is_heavy, x, -x) + 0.2 * noise
    y = signal.round(3) if task == "regression" else (signal > 0).astype(int)
    return pd.DataFrame({"x": x, "z": z, "w": np.where(is_heavy, 40.0, 1) * rng.integers(1, 4, row_count), "y": y})


def read_csv_as_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def assert_same_predictions(actual, expected):
    """Assert equal labels, and probabilities that are equal to the six decimals that are written."""
    assert actual["y"].tolist() == expected["y"].tolist()
    actual_probabilities = actual.filter(like="p_").astype(float)
    expected_probabilities = expected.filter(like="p_").astype(float)
    np.testing.assert_allclose(actual_probabilities, expected_probabilities, atol=1.01e-6)
