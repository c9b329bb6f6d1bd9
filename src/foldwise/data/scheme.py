"""The kinds of folds. This module imports no numpy, since every run reads the verdict, even with nothing to do."""

from enum import StrEnum, auto


class Scheme(StrEnum):
    """The kind of folds. Time-ordered folds may keep groups together as well."""

    RANDOM = auto()
    GROUPED = auto()
    TIME = auto()
