import io

import pandas as pd
import pytest

from foldwise.errors import AmbiguousInputError
from tests.support.columns import parse_by_training_schema

COMPLETE_VALUES = ["None", "DSL", "Fiber", "Cable"] * 50
INCOMPLETE_VALUES = [*COMPLETE_VALUES, None, None]


def read_with_pandas(values):
    return pd.read_csv(io.StringIO(pd.DataFrame({"a": 1, "v": values}).to_csv()))["v"]


@pytest.mark.parametrize("row_count", [1, 200])
def test_category_is_restored_if_training_had_no_missing_value(row_count):
    values, [note] = parse_by_training_schema(COMPLETE_VALUES, read_with_pandas(COMPLETE_VALUES[:row_count]))
    assert values.tolist() == COMPLETE_VALUES[:row_count]
    assert "the category 'None'" in note


def test_batch_that_has_lost_the_category_is_refused_if_training_had_missing_values():
    with pytest.raises(AmbiguousInputError, match=r"never the category 'None'.*keep_default_na=False"):
        parse_by_training_schema(INCOMPLETE_VALUES, read_with_pandas(INCOMPLETE_VALUES))


@pytest.mark.parametrize(
    ("training_values", "new_values"),
    [(INCOMPLETE_VALUES, [None]), (INCOMPLETE_VALUES, [None, *["DSL"] * 99]), (COMPLETE_VALUES, [None] * 100)],
)
def test_plausible_missing_values_stay_missing_with_a_note(training_values, new_values):
    values, [note] = parse_by_training_schema(training_values, new_values)
    assert values.isna().sum() == new_values.count(None)
    assert "keep_default_na=False" in note


@pytest.mark.parametrize("new_values", [[None, "None"], ["", "DSL"]])
def test_unambiguous_missing_value_has_no_note(new_values):
    values, notes = parse_by_training_schema(COMPLETE_VALUES, new_values)
    assert values.isna().tolist() == [True, False]
    assert notes == []
