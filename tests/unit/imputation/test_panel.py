import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.imputation.panel import PanelIndex, PanelStatistics, compute_panel_statistics, convert_to_times


def compute_average(values, is_categorical):
    if len(values) == 0:
        return np.nan
    return np.bincount(values.astype(int)).argmax() if is_categorical else values.mean()


def compute_row_statistics(row, values, index, is_categorical, causal):
    """Follow the definition for one row."""
    groups = index.groups
    times = index.times
    is_other = (groups == groups[row]) & (groups >= 0) & ~np.isnan(values) & (np.arange(len(values)) != row)
    is_earlier = is_other & (times < times[row])
    is_later = is_other & (times > times[row]) & (not causal)
    previous_time = max(times[is_earlier], default=np.nan)
    following_time = min(times[is_later], default=np.nan)
    previous = compute_average(values[is_earlier & (times == previous_time)], is_categorical)
    following = compute_average(values[is_later & (times == following_time)], is_categorical)
    distances = [times[row] - previous_time, following_time - times[row]]
    is_simultaneous = is_other & (times == times[row]) & (not causal)
    if is_simultaneous.any():
        interpolated = compute_average(values[is_simultaneous], is_categorical)
    elif np.isnan(previous + following):
        interpolated = following if np.isnan(previous) else previous
    elif is_categorical:
        interpolated = previous if distances[0] <= distances[1] else following
    else:
        interpolated = np.interp(times[row], [previous_time, following_time], [previous, following])
    group_mean = compute_average(values[is_earlier if causal else is_other], is_categorical)
    return PanelStatistics(group_mean, previous, following, interpolated, *distances)


@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("is_categorical", [True, False])
@pytest.mark.parametrize("row_count", [1, 5, 300])
def test_statistics_follow_their_definition(row_count, is_categorical, causal):
    rng = np.random.default_rng(row_count)
    values = np.where(rng.random(row_count) < 0.3, np.nan, rng.integers(4, size=row_count))
    times = np.where(rng.random(row_count) < 0.1, np.nan, rng.integers(8, size=row_count) ** 2)
    index = PanelIndex(rng.integers(-1, 1 + row_count // 12, size=row_count), times)
    statistics = compute_panel_statistics(values, index, is_categorical=is_categorical, causal=causal)
    expected = [compute_row_statistics(row, values, index, is_categorical, causal) for row in range(row_count)]
    np.testing.assert_allclose(np.column_stack(statistics), expected, atol=1e-12)


@pytest.mark.parametrize("causal", [True, False])
def test_row_order_is_not_a_time(causal):
    index = PanelIndex(np.array([0, 0, 0, 1]))
    statistics = compute_panel_statistics(np.array([1, np.nan, 5, 7]), index, is_categorical=False, causal=causal)
    np.testing.assert_array_equal(statistics.group_mean, [5, 3, 1, np.nan])
    assert np.isnan(statistics[1:]).all()


@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("is_categorical", [True, False])
@pytest.mark.parametrize("row_count", [0, 3])
def test_column_without_values_has_no_statistics(row_count, is_categorical, causal):
    index = PanelIndex(np.zeros(row_count, int), np.arange(row_count, dtype=float))
    values = np.full(row_count, np.nan)
    assert np.isnan(compute_panel_statistics(values, index, is_categorical=is_categorical, causal=causal)).all()


def test_times_without_groups_are_one_series():
    index = PanelIndex.from_columns(None, pd.Series(pd.to_datetime(["1970-01-03", "1970-01-02"])))
    assert index.groups.tolist() == [0, 0]
    assert index.times.tolist() == [2, 1]


def test_text_is_not_a_time():
    with pytest.raises(InputError, match="'visit' must hold numbers"):
        convert_to_times(pd.Series(["first", "second"], name="visit"))
