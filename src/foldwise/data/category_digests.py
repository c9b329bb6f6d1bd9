"""Recognition of the categories of a high-cardinality column without their names."""

import hashlib
import re
from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from foldwise.utils.text import normalize_category

DIGEST_BYTE_COUNT = 8
DIGEST_PATTERN = re.compile(r"\(hash [0-9a-f]{16}\)")


def _normalize_code(text: str) -> str:
    """Also ignore a trailing period and leading zeros, as `ColumnSchema.get_category` does for a category it knows."""
    return re.sub(r"^0+(?=\d+$)", "", normalize_category(text).removesuffix("."))


def _normalize_cased_category(text: str) -> str:
    return normalize_category(text, keep_case=True)


# From the most tolerant to the strictest.
_NORMALIZERS = (_normalize_code, normalize_category, _normalize_cased_category, str)


class CategoryDigests:
    """An ordered set of categories that stores only a hash of each.

    A schema without the category's label parses it to its normalized text, so that text is hashed.

    Parameters
    ----------
    categories : collection of hashable
        The members of the set.
    all_categories : collection of hashable
        All categories of the column, which the normalization must keep distinct.
    """

    def __init__(self, categories: Collection[Hashable], all_categories: Collection[Hashable]) -> None:
        texts = set(map(str, all_categories))
        self.normalize = next(normalize for normalize in _NORMALIZERS if len(set(map(normalize, texts))) == len(texts))
        self.indices = {self.compute_digest(category): index for index, category in enumerate(categories)}

    def __len__(self) -> int:
        return len(self.indices)

    def compute_digest(self, category: Hashable) -> str:
        """Return the hash of `category`. It denotes the same category, so that synthetic rows can use it."""
        text = str(category)
        if DIGEST_PATTERN.fullmatch(text):
            return text
        content = self.normalize(text).encode(errors="surrogatepass")
        return f"(hash {hashlib.blake2b(content, digest_size=DIGEST_BYTE_COUNT).hexdigest()})"

    def get_codes(self, values: pd.Series) -> np.ndarray:
        """Return the index of each value in the set, or -1 for a missing value or another category."""
        value_codes, distinct_values = pd.factorize(values)
        codes = [self.indices.get(self.compute_digest(value), -1) for value in distinct_values.tolist()]
        # The code -1 of a missing value selects the appended -1.
        return np.array([*codes, -1])[value_codes]
