import numpy as np
import pandas as pd
import pytest

from foldwise.inspection.overlap import TrainingRowFilter


def make_features(row_count, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "amount": np.where(rng.random(row_count) < 0.1, np.nan, rng.normal(size=row_count)),
            "day": pd.to_datetime(rng.integers(19_000, 20_000, row_count), unit="D"),
            "colour": pd.Categorical(rng.choice(["red", "green", None], row_count)),
        }
    )


@pytest.mark.parametrize("overlap", [0, 0.3, 1])
def test_the_overlap_is_the_fraction_of_training_rows(overlap):
    training_rows = make_features(8000, seed=0)
    shared_count = int(4000 * overlap)
    batch = pd.concat([training_rows[:shared_count], make_features(4000 - shared_count, seed=1)])
    assert TrainingRowFilter.from_features(training_rows).estimate_overlap(batch) == pytest.approx(overlap, abs=0.08)


def test_the_last_digits_and_the_order_of_categories_do_not_matter():
    rows = make_features(200, seed=0)
    colours = rows["colour"].cat.set_categories(["blue", "red", "green"])
    batch = rows.assign(amount=np.nextafter(rows["amount"], np.inf), colour=colours)
    assert TrainingRowFilter.from_features(rows).estimate_overlap(batch) == 1


@pytest.mark.parametrize("value_count", [2, 6, 12, 30])
def test_new_rows_that_equal_training_rows_by_coincidence_are_no_overlap(value_count):
    rows = pd.DataFrame(np.random.default_rng(0).integers(value_count, size=(4000, 3)), columns=[*"abc"], dtype=float)
    assert TrainingRowFilter.from_features(rows[:1000]).estimate_overlap(rows[1000:]) == 0


def test_duplicate_training_rows_are_detected():
    rows = make_features(200, seed=0)
    row_filter = TrainingRowFilter.from_features(pd.concat([rows, rows]), groups=np.tile(np.arange(200), 2))
    assert row_filter.estimate_overlap(rows) == 1


def test_a_match_says_little_about_one_row():
    training_rows = make_features(5000, seed=0)
    row_filter = TrainingRowFilter.from_features(training_rows)
    training_match_rate = row_filter.match_rows(training_rows).is_match.mean()
    other_match_rate = row_filter.match_rows(make_features(5000, seed=1)).is_match.mean()
    assert training_match_rate < 2 * other_match_rate
    assert 1 - other_match_rate < 2 * (1 - training_match_rate)


@pytest.mark.parametrize("seed", range(5))
def test_a_hundred_training_rows_are_detected(seed):
    rows = make_features(1000, seed)
    assert TrainingRowFilter.from_features(rows).estimate_overlap(rows[:100]) > 0.5
