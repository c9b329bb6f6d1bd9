"""Synthetic tables whose rows depend on each other, through clusters, keys or time."""

import numpy as np
import pandas as pd


def make_frame(X, y, **columns):
    return pd.DataFrame(np.round(X, 3)).add_prefix("x").assign(**columns, y=y)


def make_clustered_table(cluster_count=200, cluster_size=3, *, spread=0.05, column_count=6, seed=0):
    """Make clusters of consecutive, similar rows. Each cluster has one label, which no feature predicts."""
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(cluster_count, column_count)).repeat(cluster_size, axis=0)
    return make_frame(rng.normal(centers, spread), rng.choice(["no", "yes"], cluster_count).repeat(cluster_size))


def make_independent_table(row_count=600, *, intercept=0.0, seed=0):
    """Make independent rows whose label depends on the first two of six features."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(row_count, 6))
    return make_frame(X, np.where(X[:, 0] - X[:, 1] + intercept + rng.logistic(size=row_count) > 0, "yes", "no"))


def make_sales_table(row_count=1200, *, name="shop", shop_numbers=range(40), seed=0):
    """Make a numeric target with an effect of the column `name`, whose deviation is 10, and noise of deviation 1."""
    rng = np.random.default_rng(seed)
    shops = rng.choice(shop_numbers, row_count)
    X = rng.normal(size=(row_count, 3))
    shop_effects = np.random.default_rng(99).normal(0, 10, 1000)
    y = rng.normal(shop_effects[shops] + 3 * X[:, 0]).round(2)
    return make_frame(X, y, **{name: [f"S{shop}" for shop in shops]})


def make_dated_table(row_count=800, *, years=(0, 4), yearly_increase=0.0, seasonal_amplitude=0.0, seed=0):
    """Make a numeric target with noise of deviation 1, and the date `day` within `years` from the start of 2018."""
    rng = np.random.default_rng(seed)
    times = rng.uniform(*years, row_count)
    X = rng.normal(size=(row_count, 3))
    y = rng.normal(3 * X[:, 0] + yearly_increase * times + seasonal_amplitude * np.sin(2 * np.pi * times + 1))
    return make_frame(X, y.round(2), day=pd.Timestamp("2018-01-01") + pd.to_timedelta(np.floor(365.25 * times), "D"))


def make_panel_table(country_count=50, year_count=12, *, yearly_increase=0.0):
    """Make one row per country and year. The features tell the countries apart, and do not predict their effects."""
    rng = np.random.default_rng(0)
    countries = np.arange(country_count).repeat(year_count)
    years = np.tile(np.arange(year_count), country_count)
    X = rng.normal(rng.normal(size=(country_count, 5))[countries], 0.1)
    y = rng.normal(rng.normal(0, 5, country_count)[countries] + yearly_increase * years).round(2)
    return make_frame(X, y, country=[f"C{country}" for country in countries], year=2005 + years)
