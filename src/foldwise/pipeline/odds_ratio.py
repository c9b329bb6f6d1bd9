"""The stored form of an odds ratio, in a module that imports no numerical library."""

from typing import TypedDict

# One term's odds ratio for one class: the geometric mean, minimum and maximum over the `folds` that have the term.
OddsRatio = TypedDict(
    "OddsRatio",
    {"class": str, "term": str, "odds_ratio": float, "lowest": float, "highest": float, "folds": int},
)
