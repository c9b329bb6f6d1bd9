import pytest

from foldwise.errors import InputError
from foldwise.utils.limits import LIMITS, Limit, check_limit, check_table_size


@pytest.mark.parametrize("limit", Limit)
def test_count_at_the_limit_is_accepted(limit):
    check_limit(limit, LIMITS[limit], "t.csv")


def test_message_marks_a_lower_bound():
    with pytest.raises(InputError, match=r"^t\.csv has at least 2,001 columns; the limit is 2,000\.$"):
        check_limit(Limit.COLUMNS, 2001, "t.csv", is_lower_bound=True)


def test_product_of_rows_and_columns_is_limited():
    with pytest.raises(InputError, match="1,000,000,000 values"):
        check_table_size(1_000_000, 1000, "t.csv")
