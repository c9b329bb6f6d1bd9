"""Missing-value codes are found by being frequent and far from the other values."""

import numpy as np
import pandas as pd
import pytest

from foldwise.data.sentinels import find_sentinels
from foldwise.errors import AmbiguousInputError
from tests.support.datasets import build_dataset_from_tables, join_notes

ROW_COUNT = 400
REGULAR_COLUMNS = {
    "zero-inflated": lambda rng, size: rng.normal(5000, 300, size) * (rng.random(size) < 0.3),
    "top-coded": lambda rng, size: np.minimum(rng.lognormal(10, 1, size), 99_999).round(),
    "clipped": lambda rng, size: rng.normal(0, 1, size).clip(-1, 1),
    "counts": lambda rng, size: rng.negative_binomial(1, 0.2, size),
    "signs": lambda rng, size: rng.integers(-1, 3, size),
    "ratings": lambda rng, size: rng.choice([1, 2, 3, 4, 5, 9], size),
    "price list": lambda rng, size: rng.choice([5, 10, 20, 50, 100, 500], size),
    "binary": lambda rng, size: rng.choice([-1, 999], size),
    "heavy tail": lambda rng, size: rng.pareto(1.5, size).round(),
    "temperatures": lambda rng, size: rng.normal(12, 5, size).round(),
}
CODED_COLUMNS = {
    "concentration": (lambda rng, size: rng.gamma(2, 120, size).round(), [-200]),
    "age": (lambda rng, size: rng.integers(18, 90, size), [777]),
    "rating": (lambda rng, size: rng.integers(1, 6, size), [-9, -8, 98, 99]),
    "temperature": (lambda rng, size: rng.normal(5, 8, size).round(1), [-99.9]),
    "days": (lambda rng, size: rng.integers(1, 400, size), [-1]),
}


def insert_codes(values, codes):
    values = values.astype(float)
    values[: 20 * len(codes)] = np.repeat(codes, 20)
    return values


@pytest.mark.parametrize("kind", REGULAR_COLUMNS)
def test_regular_column_has_no_sentinel(kind):
    for seed in range(20):
        assert find_sentinels(REGULAR_COLUMNS[kind](np.random.default_rng(seed), ROW_COUNT).astype(float)) == []


@pytest.mark.parametrize("kind", CODED_COLUMNS)
def test_codes_are_found_whatever_their_digits(kind):
    draw_values, codes = CODED_COLUMNS[kind]
    assert find_sentinels(insert_codes(draw_values(np.random.default_rng(0), ROW_COUNT), codes)) == codes


@pytest.fixture
def coded_table():
    values = np.random.default_rng(0).normal(10, 2, (ROW_COUNT, 2)).round(1)
    return pd.DataFrame({"x": insert_codes(values[:, 0], [-200])[::-1], "y": insert_codes(values[:, 1], [-200])})


def test_sentinel_in_the_target_stops_the_run(tmp_path, coded_table):
    with pytest.raises(AmbiguousInputError, match=r"20 rows.*\{y: \{missing: \[-200\]\}\}.*valid_values: \[-200\]"):
        build_dataset_from_tables(tmp_path, coded_table, task="regression")


@pytest.mark.parametrize(("key", "expected_count"), [("missing", ROW_COUNT - 20), ("valid_values", ROW_COUNT)])
def test_either_key_resolves_the_target_and_the_feature_is_named(tmp_path, coded_table, key, expected_count):
    dataset = build_dataset_from_tables(tmp_path, coded_table, task="regression", columns={"y": {key: [-200]}})
    assert len(dataset.y) == expected_count
    assert "`columns: {x: {missing: [-200]}}`" in join_notes(dataset)
