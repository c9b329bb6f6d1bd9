"""The objective: the part of the config that determines how pipelines are ranked and how classes are predicted."""

import operator

from pydantic import Field

from foldwise.utils.records import Record

OPERATING_POINT_KEYS = ("min_recall", "min_precision", "flag_share")


class Objective(Record):
    """The primary metric, with its cost matrix or operating point. The serialized form omits the unset fields.

    Attributes
    ----------
    metric : str
        The name of the primary metric.
    costs : dict of str to dict of str to float
        For `metric: cost`, the cost by true class and predicted class.
    min_recall, min_precision, flag_share : float or None
        The operating point for the positive class. At most one is set.
    """

    metric: str
    costs: dict[str, dict[str, float]] = Field(default={}, exclude_if=operator.not_)
    min_recall: float | None = Field(default=None, exclude_if=operator.not_)
    min_precision: float | None = Field(default=None, exclude_if=operator.not_)
    flag_share: float | None = Field(default=None, exclude_if=operator.not_)

    @property
    def operating_point(self) -> tuple[str, float] | None:
        """The config key and the value of the operating point, or None if there is none."""
        for key in OPERATING_POINT_KEYS:
            value = getattr(self, key)
            if value:
                return key, value
        return None
