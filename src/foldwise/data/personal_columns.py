"""Recognition of the columns that identify a person, by their names and values."""

from collections.abc import Sequence

import pandas as pd

from foldwise.data.key_names import (
    AMBIGUOUS_NAME_PATTERN,
    CATEGORY_NAME_PATTERN,
    CATEGORY_PREFIX_PATTERN,
    PERSONAL_NAME_PATTERN,
)

EMAIL_PATTERN = r"[^@\s]+@[^@\s]+\.\w+"
PHONE_PATTERN = r"\+\d[\d ()./-]{7,}|\(?\d{3}\)?[ .-]?\d{3}[ .-]\d{4}"
SAMPLED_VALUE_COUNT = 100
MIN_CONTACT_FRACTION = 0.8
# A smaller number in a column such as `phone` is a count or a duration.
MIN_PERSONAL_NUMBER = 1_000_000


def has_contact_values(values: pd.Series) -> bool:
    """Return whether most of the first distinct `values` are e-mail addresses or phone numbers."""
    if values.dtype == float or CATEGORY_PREFIX_PATTERN.fullmatch(str(values.name)):
        return False
    texts = values.dropna().drop_duplicates().head(SAMPLED_VALUE_COUNT).astype("str")
    return bool(texts.str.fullmatch(f"{EMAIL_PATTERN}|{PHONE_PATTERN}").mean() >= MIN_CONTACT_FRACTION)


def has_personal_name(values: pd.Series, *, describes_category: bool = False) -> bool:
    """Return whether the column is named like a person's identifier, such as `full_name` or `iban`.

    With `describes_category`, a plain `name` or `address` is taken to be that of a product or a site.
    """
    name = str(values.name)
    is_ambiguous = AMBIGUOUS_NAME_PATTERN.fullmatch(name) and not describes_category
    if not (is_ambiguous or PERSONAL_NAME_PATTERN.fullmatch(name)) or CATEGORY_PREFIX_PATTERN.fullmatch(name):
        return False
    if values.dtype == float:
        return bool(values.min() >= MIN_PERSONAL_NUMBER)
    is_flag = values.nunique() <= 2
    return not is_flag


def has_personal_columns(table: pd.DataFrame, key_names: Sequence[str]) -> bool:
    """Return whether a lookup `table`, indexed by the columns `key_names`, identifies persons."""
    describes_category = any(map(CATEGORY_NAME_PATTERN.fullmatch, key_names))
    keys = table.index.to_frame().set_axis(list(key_names), axis=1)
    return any(
        has_contact_values(values) or has_personal_name(values, describes_category=describes_category)
        for _, values in [*keys.items(), *table.items()]
    )
